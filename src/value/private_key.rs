//! Recognises private keys and passwords that no script has declared as secrets.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// Each has one group, for the part to hide. Text that only mentions a key's first line has no body after it,
/// and a sample has words or dots.
const TEXT_KEYS: [&str; 6] = [
    r"BEGIN [A-Z0-9 ]*(?:PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?-{4,5}(?:\s|\\[nr])+((?:[A-Za-z0-9+/]{16}|[A-Za-z0-9+/]{4,15}(?:[^ .A-Za-z0-9+/]|\z)).*?)\s*(?:-{4,5} ?END |\z)",
    r"(AGE-SECRET-KEY-[A-Z0-9-]{50,})",
    r"PuTTY-User-Key-File-\d: (.*?)\s*(?:Private-MAC:|\z)",
    r"Private-key-format: v\d(.*)",
    r"(?i:Private|Preshared)(?i:Key)[ \t]*=[ \t]*([A-Za-z0-9+/]{43}=)",
    r#"client-key-data"?:[ \t]*"?([A-Za-z0-9+/=]{40,})"#,
];
/// How PKCS #1, PKCS #8, SEC 1 and PKCS #12 begin in DER.
const BINARY_KEY: &str = r"\A\x30(?:[\x00-\x80]|\x81.|\x82..)\x02\x01(?:\x00[\x02\x30]|\x01\x04|\x03\x30)";
/// A value that starts like a path, a variable or a placeholder only says where the password is.
const PASSWORD: &str = r#"(?im)^[^#;\n]*?(?:password|passphrase|[_.-]pass|secret|token|(?:api|access|secret)[_.-]?key)["']?[ \t]*(?:=>?|:)[ \t]*["']?[^\s"'/$%<{\[(~][^\s"']{5}|://[^\s/:@]+:[^\s/@$]+@"#;

static TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!("(?s-u){}", TEXT_KEYS.join("|"))).ok());
static BINARY: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!("(?s-u){BINARY_KEY}")).ok());
static SETTING: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!("(?-u){PASSWORD}")).ok());

fn finds(pattern: &Option<Regex>, bytes: &[u8]) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(bytes))
}

/// A program may have a key among its test data, so binary content counts only if it is a key as a whole.
pub fn holds_private_key(bytes: &[u8]) -> bool {
    finds(&BINARY, bytes) || (!bytes.contains(&0) && finds(&TEXT, bytes))
}

/// Whether a line looks like `db_password = hunter22`. It is a guess, good only for showing less.
pub fn sets_password(text: &[u8]) -> bool {
    finds(&SETTING, text)
}

/// `text` with a label in the place of each key.
pub fn without_private_keys(text: &str) -> Cow<'_, str> {
    let Some(pattern) = TEXT.as_ref().filter(|pattern| pattern.is_match(text.as_bytes())) else { return text.into() };
    let hidden = pattern.replace_all(text.as_bytes(), |found: &Captures| {
        let whole = found.get_match();
        let key = found.iter().skip(1).flatten().next().unwrap_or(whole);
        let bytes = text.as_bytes();
        [&bytes[whole.start()..key.start()], b"(private key)", &bytes[key.end()..whole.end()]].concat()
    });
    String::from_utf8_lossy(&hidden).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_and_hidden_and_what_surrounds_them_is_not() {
        let body = "Qk9EWQ".repeat(12);
        let keys = [
            format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{body}\n{body}\n-----END OPENSSH PRIVATE KEY-----"),
            format!("-----BEGIN PGP PRIVATE KEY BLOCK-----\r\n\r\n{body}\r\n-----END PGP PRIVATE KEY BLOCK-----"),
            format!(r#""key": "-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n""#),
            format!("-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{body}\n-----END RSA PRIVATE KEY-----"),
            format!("AGE-SECRET-KEY-1{}", body.to_uppercase()),
            format!("PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n{body}\nPrivate-MAC: 00"),
            format!("PrivateKey = {}=", &body[..43]),
            format!("client-key-data: {body}"),
        ];
        for text in keys.map(|key| format!("above\n{key}\nbelow\n")) {
            let shown = without_private_keys(&text);
            assert!(holds_private_key(text.as_bytes()), "{text}");
            assert!(shown.starts_with("above\n") && shown.ends_with("\nbelow\n"), "{shown}");
            assert!(!shown.to_uppercase().contains("QK9EWQ"), "{shown}");
        }
        assert!(holds_private_key(b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70"));
        let public = [
            format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n"),
            "if line == \"-----BEGIN PRIVATE KEY-----\" then".to_owned(),
            "-----BEGIN PRIVATE KEY-----\nyour key here\n-----END PRIVATE KEY-----".to_owned(),
            "-----BEGIN RSA PRIVATE KEY-----\nMIIEpAIB...\n-----END RSA PRIVATE KEY-----".to_owned(),
            format!("PublicKey = {}=", &body[..43]),
        ];
        assert!(!public.iter().any(|text| holds_private_key(text.as_bytes())));
    }

    #[test]
    fn a_setting_about_passwords_is_not_a_password() {
        for line in
            ["password = hunter22", "export DB_PASS='hunter22'", r#"  "apiKey": "hunter22","#, "url=pg://a:b@c/d"]
        {
            assert!(sets_password(format!("first\n{line}\n").as_bytes()), "{line}");
        }
        let others = [
            "PasswordAuthentication yes",
            "password_file = secrets.txt",
            "password = /run/password",
            "token: ${TOKEN}",
            "# password = example",
            "use_token = false",
            "password requisite pam_deny.so",
            "proxy_pass http://127.0.0.1:8080;",
        ];
        assert_eq!(others.iter().find(|line| sets_password(line.as_bytes())), None);
    }
}
