//! Python's `glob`.

use std::path::Path;

use super::re::{Anchor, Flags, Search};
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::path_text::joined;

/// The files that match, in the order in which their folders list them. Only a dot matches a name's first dot.
pub fn files(context: &Context, pattern: &str) -> Result<Vec<String>> {
    let relative = pattern.trim_start_matches('/');
    let mut paths = vec![pattern[..pattern.len() - relative.len()].to_owned()];
    for part in relative.split('/') {
        let (regex, mut found) = (part.contains(['*', '?', '[']).then(|| as_regex(part)), Vec::new());
        for folder in paths {
            context.pay(1 + folder.len() / 64)?;
            let Some(regex) = &regex else {
                found.push(joined(folder, part));
                continue;
            };
            for entry in Path::new(".").join(&folder).read_dir().into_iter().flatten().flatten() {
                context.pay(8)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                if (part.starts_with('.') || !name.starts_with('.'))
                    && Search::new(regex, Flags::default(), Anchor::BothEnds, &name)?.first(context)?.is_some()
                {
                    found.push(joined(folder.clone(), &name));
                }
            }
        }
        paths = found;
    }
    paths.retain(|path| Path::new(path).is_file());
    Ok(paths)
}

/// A backslash, a brace and a `[` that is not closed are plain characters.
pub fn as_regex(glob: &str) -> String {
    let literal = |letter: char| format!(r"\U{:08x}", u32::from(letter));
    let (mut regex, mut letters) = ("(?s)".to_owned(), glob.chars());
    while let Some(letter) = letters.next() {
        let (negation, rest) = letters.as_str().strip_prefix('!').map_or(("", letters.as_str()), |rest| ("^", rest));
        regex += &match letter {
            '*' => ".*".to_owned(),
            '?' => ".".to_owned(),
            '[' if let Some((end, _)) = rest.char_indices().skip(1).find(|(_, letter)| *letter == ']') => {
                letters = rest[end + 1..].chars();
                let members =
                    rest[..end].chars().map(|letter| if letter == '-' { "-".into() } else { literal(letter) });
                format!("[{negation}{}]", String::from_iter(members))
            }
            _ => literal(letter),
        };
    }
    regex
}
