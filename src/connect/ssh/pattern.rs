//! OpenSSH's host patterns: `*`, `?`, and `!` to exclude.

/// Whether one of `patterns` matches and none that starts with `!` does.
pub fn any_matches<'a>(patterns: impl IntoIterator<Item = &'a str>, name: &str) -> bool {
    let mut found = false;
    for pattern in patterns {
        match pattern.strip_prefix('!') {
            Some(excluded) if matches(excluded, name) => return false,
            Some(_) => {}
            None => found = found || matches(pattern, name),
        }
    }
    found
}

pub fn matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern.as_bytes(), name.as_bytes());
    let mut after_star = None;
    loop {
        (pattern, name) = match (pattern, name) {
            ([b'*', rest @ ..], _) => *after_star.insert((rest, name)),
            ([], []) => return true,
            ([wanted, rest @ ..], [found, more @ ..]) if wanted == found || *wanted == b'?' => (rest, more),
            _ => match after_star {
                Some((rest, [_, more @ ..])) => *after_star.insert((rest, more)),
                _ => return false,
            },
        };
    }
}
