//! Text as one word of shell.

/// `bytes` as one word that a POSIX shell reads back unchanged, in any position.
pub fn quote(bytes: &[u8]) -> Vec<u8> {
    let mut word = Vec::new();
    add_quoted(&mut word, bytes);
    word
}

pub fn add_quoted(text: &mut Vec<u8>, bytes: &[u8]) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./:,+@%=".contains(byte);
    if !bytes.is_empty() && bytes.iter().all(is_plain) && !is_syntax(bytes) {
        return text.extend(bytes);
    }
    text.reserve(bytes.len() + 2);
    text.push(b'\'');
    for byte in bytes {
        match byte {
            b'\'' => text.extend(b"'\\''"),
            _ => text.push(*byte),
        }
    }
    text.push(b'\'');
}

/// Whether, as a command's first word, this would be an assignment or a keyword.
fn is_syntax(word: &[u8]) -> bool {
    const KEYWORDS: &str = "case coproc do done elif else esac fi for function if in select then time until while";
    let is_assignment = word.contains(&b'=') && !word.starts_with(b"-");
    is_assignment || KEYWORDS.split(' ').any(|keyword| keyword.as_bytes() == word)
}
