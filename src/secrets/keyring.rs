//! The user's private keys: where they are found, and which one opens a file.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use age::secrecy::SecretString;
use age::{Identity, ssh};
use age_core::format::{FileKey, Stanza};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use sha2::{Digest, Sha256};

use super::Recipients;
use crate::{prompt, text};

const KEY_VARIABLE: &str = "DEPLOY_AGE_KEY";
const FILE_VARIABLE: &str = "DEPLOY_AGE_KEY_FILE";
const PASSPHRASE_TRIES: usize = 3;

pub struct Keyring {
    keys: Vec<AgeKey>,
}

struct AgeKey {
    /// A file, or the variable.
    origin: String,
    public: String,
    private: Private,
}

enum Private {
    Ready(Box<dyn Identity + Send + Sync>),
    /// An SSH key with a passphrase, and what came of asking for it.
    Locked(ssh::Identity, OnceLock<Result<Box<ssh::Identity>, String>>),
}

impl Keyring {
    /// The keys in `files`; without any, those that the environment names; without those, the usual files.
    pub fn find(files: &[PathBuf]) -> Result<Self, String> {
        let mut keys = Vec::new();
        for path in files {
            keys.extend(read_keys(path)?);
        }
        if keys.is_empty() {
            keys = from_environment()?;
        }
        if keys.is_empty() {
            // These were not asked for by name, so one that age cannot use is no error.
            keys = usual_files().iter().filter_map(|path| read_keys(path).ok()).flatten().collect();
        }
        keys.sort_by_key(|key| matches!(key.private, Private::Locked(..)));
        Ok(Self { keys })
    }

    /// The public half of the first key, and where that key is.
    pub fn own_recipient(&self) -> Result<(Recipients, &str), String> {
        let key =
            self.keys.first().ok_or("name who may decrypt it with --recipient, or make a key with `ssh-keygen`")?;
        let mut recipients = Recipients::default();
        recipients.add(&key.public)?;
        Ok((recipients, &key.origin))
    }

    /// The file's key, and the public key that it was wrapped for.
    pub(super) fn open(&self, stanzas: &[Stanza]) -> Result<(FileKey, String), String> {
        let mut locked_out = None;
        for key in &self.keys {
            match key.identity(stanzas).map(|identity| identity?.unwrap_stanzas(stanzas)) {
                Ok(Some(Ok(file_key))) => return Ok((file_key, key.public.clone())),
                Ok(_) => {}
                Err(why) => locked_out = Some(why),
            }
        }
        Err(locked_out.unwrap_or_else(|| self.no_match(stanzas)))
    }

    fn no_match(&self, stanzas: &[Stanza]) -> String {
        let mut origins: Vec<_> = self.keys.iter().map(|key| key.origin.as_str()).collect();
        origins.dedup();
        let cure = format!("set {FILE_VARIABLE} to the right key's file, or {KEY_VARIABLE} to the key");
        if stanzas.iter().any(|stanza| stanza.tag == "scrypt") {
            "it is encrypted with a passphrase; open it with `age -d` and encrypt it to a key".to_owned()
        } else if origins.is_empty() {
            format!("there is no age or SSH key in ~/.config/age/keys.txt or ~/.ssh; {cure}")
        } else {
            format!("it is not encrypted to a key in {}; {cure}", origins.join(" or "))
        }
    }
}

impl AgeKey {
    /// Asks for a passphrase only if the file is for this key, and only once.
    fn identity(&self, stanzas: &[Stanza]) -> Result<Option<&dyn Identity>, String> {
        match &self.private {
            Private::Ready(identity) => Ok(Some(identity.as_ref())),
            Private::Locked(..) if !stanzas.iter().any(|stanza| stanza.args.first() == self.tag().as_ref()) => Ok(None),
            Private::Locked(locked, unlocked) => {
                let unlocked = unlocked.get_or_init(|| unlock(locked, &self.origin).map(Box::new));
                Ok(Some(unlocked.as_deref().map_err(String::clone)?))
            }
        }
    }

    /// How a stanza names the SSH key that it is for.
    fn tag(&self) -> Option<String> {
        let key = BASE64_STANDARD.decode(self.public.split_once(' ')?.1).ok()?;
        Some(BASE64_STANDARD_NO_PAD.encode(Sha256::digest(key).get(..4)?))
    }
}

fn unlock(identity: &ssh::Identity, origin: &str) -> Result<ssh::Identity, String> {
    let ssh::Identity::Encrypted(key) = identity else { return Ok(identity.clone()) };
    if !prompt::available() {
        return Err(format!(
            "the key {origin} has a passphrase, and there is no terminal to ask on; set {KEY_VARIABLE} to a key without one"
        ));
    }
    for _ in 0..PASSPHRASE_TRIES {
        let answer = prompt::secret(&format!("Passphrase for {origin}: ")).map_err(|error| error.to_string())?;
        if let Ok(key) = key.decrypt(SecretString::from(String::from_utf8_lossy(answer.expose()).into_owned())) {
            return Ok(key.into());
        }
    }
    Err(format!("the passphrase for {origin} is wrong"))
}

fn from_environment() -> Result<Vec<AgeKey>, String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.trim().is_empty());
    let mut keys = variable(KEY_VARIABLE).map_or(Ok(Vec::new()), |text| parse_keys(KEY_VARIABLE, &text))?;
    match variable(FILE_VARIABLE) {
        Some(text) if text.contains("AGE-SECRET-KEY-") || text.contains("PRIVATE KEY") => {
            return Err(format!("{FILE_VARIABLE} holds a key, not a path; put it in {KEY_VARIABLE}"));
        }
        Some(path) => keys.extend(read_keys(Path::new(&path)).map_err(|why| format!("{FILE_VARIABLE}: {why}"))?),
        None => {}
    }
    Ok(keys)
}

fn usual_files() -> Vec<PathBuf> {
    let Some(home) = env::home_dir() else { return Vec::new() };
    let config = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let config = config.unwrap_or_else(|| home.join(".config"));
    let ssh = home.join(".ssh");
    vec![config.join("age/keys.txt"), config.join("sops/age/keys.txt"), ssh.join("id_ed25519"), ssh.join("id_rsa")]
}

fn read_keys(path: &Path) -> Result<Vec<AgeKey>, String> {
    if path.to_string_lossy().contains("AGE-SECRET-KEY-") {
        return Err(format!("give the path of a key file, or put the key itself in {KEY_VARIABLE}"));
    }
    parse_keys(&path.display().to_string(), &text::read(path)?)
}

fn parse_keys(origin: &str, text: &str) -> Result<Vec<AgeKey>, String> {
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let keys = if text.trim_start().starts_with("-----BEGIN") {
        let clean: String = lines.flat_map(|(line, _)| [line, "\n"]).collect();
        let unusable = || format!("{origin} is not an SSH key that age can use; use an ed25519 or RSA key");
        vec![ssh_key(origin, &clean).ok_or_else(unusable)?]
    } else {
        let malformed = |number: usize| format!("{origin}:{number}: this is not a private key (`AGE-SECRET-KEY-1...`)");
        lines.map(|(line, number)| age_key(origin, line).ok_or_else(|| malformed(number))).collect::<Result<_, _>>()?
    };
    if keys.is_empty() { Err(format!("{origin} holds no key")) } else { Ok(keys) }
}

fn age_key(origin: &str, line: &str) -> Option<AgeKey> {
    let (public, private) = match line.parse::<age::x25519::Identity>() {
        Ok(key) => (key.to_public().to_string(), Private::Ready(Box::new(key))),
        Err(_) => {
            let key = line.parse::<age::pq::Identity>().ok()?;
            (key.to_public().to_string(), Private::Ready(Box::new(key)))
        }
    };
    Some(AgeKey { origin: origin.to_owned(), public, private })
}

#[expect(deprecated, reason = "SSH keys are the keys that people have")]
fn ssh_key(origin: &str, text: &str) -> Option<AgeKey> {
    let identity = ssh::Identity::from_buffer(text.as_bytes(), None).ok()?;
    let public = ssh::Recipient::try_from(identity.clone()).ok()?.to_string();
    let private = match identity {
        ssh::Identity::Encrypted(_) => Private::Locked(identity, OnceLock::new()),
        _ => Private::Ready(Box::new(identity)),
    };
    Some(AgeKey { origin: origin.to_owned(), public, private })
}
