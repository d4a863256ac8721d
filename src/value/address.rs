//! Where a text has credentials in its addresses, whether or not anyone called them a secret.

use std::ops::Range;

use super::Secret;

/// How the names of parameters end whose values open something.
const PARAMETERS: &[&str] =
    &["password", "passwd", "pwd", "token", "secret", "signature", "apikey", "api_key", "api-key", "access_key"];
const WHOLE_PARAMETERS: &[&str] = &["pass", "sig"];
/// In the place of a user, shorter text is a name.
pub const SHORTEST_TOKEN: usize = 16;

/// The places may overlap, and are in no order.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut word_end) = (Vec::new(), 0);
    for colon in memchr::memmem::find_iter(text.as_bytes(), "://") {
        let start = colon + "://".len();
        // Several addresses may share a word, which is then searched once.
        if start > word_end {
            word_end = text[start..].find(ends_address).map_or(text.len(), |length| start + length);
            found.extend(parameters(&text[start..word_end]).map(|part| start + part.start..start + part.end));
        }
        let address = &text[start..word_end];
        found.extend(login(&text[..colon], address).map(|part| start + part.start..start + part.end));
    }
    found.retain(|part| !is_placeholder(&text[part.clone()]));
    found
}

/// Whether an address in it has a password, or in the user's place what is too long for a name.
pub fn holds_login(text: &str) -> bool {
    credentials(text).into_iter().any(|part| {
        let is_name_alone = text[..part.start].ends_with("://") && !text[part.clone()].contains(':');
        text[part.end..].starts_with('@') && (!is_name_alone || part.len() >= SHORTEST_TOKEN)
    })
}

fn ends_address(letter: char) -> bool {
    letter.is_whitespace() || letter.is_control() || "\"<>`".contains(letter)
}

/// `before` ends with the scheme, and `address` follows its `://`.
fn login(before: &str, address: &str) -> Option<Range<usize>> {
    let authority = &address[..address.find('/').unwrap_or(address.len())];
    let (user, after) = match authority.split_once(':') {
        Some((user, after)) if authority.rfind('@').is_none_or(|at| at > user.len()) => (user, Some(after)),
        _ => (&authority[..authority.rfind('@')?], None),
    };
    let is_name = |letter: char| letter.is_alphanumeric() || "%._~+=-@$\\".contains(letter);
    let end = match after {
        _ if !user.chars().all(is_name) => return None,
        None => user.len(),
        Some(after) if is_port(after) => return None,
        // A password may hold a slash that nobody escaped.
        Some(_) => {
            authority.rfind('@').or_else(|| address[..address.find("://").unwrap_or(address.len())].find('@'))?
        }
    };
    // On the web a token often stands in the user's place. Elsewhere that is a name, such as `git`.
    let is_web = ["http", "https"].iter().any(|scheme| ends_with(before, scheme));
    match after {
        Some(_) if is_placeholder(&address[user.len() + 1..end]) && end > user.len() + 1 => None,
        _ if is_web => Some(0..end),
        Some(_) => Some(user.len() + 1..end),
        None => None,
    }
}

/// Or what stands for one, or the empty place of one in `host:/path`.
fn is_port(after_colon: &str) -> bool {
    let rest = after_colon.trim_start_matches(|letter: char| letter.is_ascii_digit());
    match after_colon.contains('@') {
        true => rest.len() < after_colon.len() && rest.starts_with(['?', ',', ';']) && rest.contains('='),
        false => rest.is_empty() || rest.starts_with(['?', '#', ',', ';', '\'', '$', '{', '%']),
    }
}

fn parameters(address: &str) -> impl Iterator<Item = Range<usize>> {
    address.match_indices(['?', '&', ';']).filter_map(|(mark, _)| {
        let pair = address[mark + 1..].split(['?', '&', ';', '#', '\'']).next()?;
        let (name, value) = pair.split_once('=')?;
        let is_credential = PARAMETERS.iter().any(|ending| ends_with(name, ending))
            || WHOLE_PARAMETERS.iter().any(|whole| name.eq_ignore_ascii_case(whole));
        // As nginx's `$arg_token` and a rewrite's `$1`. An address would have a literal `$` escaped.
        let is_variable = value.strip_prefix('$').is_some_and(|name| name.chars().all(is_in_variable));
        (is_credential && !is_variable).then(|| mark + name.len() + 2..mark + 1 + pair.len())
    })
}

fn is_in_variable(letter: char) -> bool {
    letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_'
}

fn ends_with(text: &str, ending: &str) -> bool {
    text.len()
        .checked_sub(ending.len())
        .and_then(|start| text.get(start..))
        .is_some_and(|end| end.eq_ignore_ascii_case(ending))
}

/// Nothing, a mask, or a variable that a shell or a program fills in.
fn is_placeholder(text: &str) -> bool {
    let is_variable = |name: &str| name.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_');
    text.chars().all(|letter| letter == '*')
        || text.starts_with(Secret::LABEL) && text.len() <= Secret::LABEL.len() + 2
        || ["%s", "{{"].contains(&text)
        || (text.starts_with("${") || text.starts_with("{{")) && text.ends_with('}')
        || text.strip_prefix('$').is_some_and(is_variable)
}

#[cfg(test)]
mod tests {
    use super::credentials;

    #[test]
    fn credentials_are_found_and_the_rest_of_an_address_is_not() {
        let cases: &[(&str, &[&str])] = &[
            ("deb http://ci:s3@mirror/ ./", &["ci:s3"]),
            ("git+https://ghp_x1@example.org:8443/a.git", &["ghp_x1"]),
            ("'postgres://app:p@s:é@db:5432/app'", &["p@s:é"]),
            ("redis://:1234@cache amqp://a:b/c@queue/", &["1234", "b/c"]),
            ("mongodb://a:x1@one,mysql://me@corp:x2@two", &["x1", "x2"]),
            ("jdbc:mysql://db/app?user=a&password=x1&ssl=1", &["x1"]),
            ("https://s3/a?X-Amz-Expires=60&X-Amz-Signature=ab12", &["ab12"]),
            ("ssh://git@host:22/a http://host:4873/@scope/a http://host/a@b file:///a@b", &[]),
            ("http://[::1]:80/@a http://host:80?mail=a@b http://host:$PORT/@a docker://app:v1", &[]),
            ("https://ci:${TOKEN}@host mysql://a:$PASS@db https://(secret)@host?token=(secret)", &[]),
            ("https://host/?token=$1&password=$arg_password", &[]),
            ("http:// :// http://@ ://:@ http://é", &[]),
        ];
        for (text, expected) in cases {
            let found: Vec<_> = credentials(text).into_iter().map(|part| &text[part]).collect();
            assert_eq!(found, *expected, "{text}");
        }
    }
}
