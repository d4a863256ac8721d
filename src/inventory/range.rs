//! Host ranges: `web[01:20]`, `db-[a:f]`, `node[0:100:10]`.

use super::address::is_ipv6;
use super::draft::MOST_HOSTS;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LONGEST: usize = 1024;

/// Every name that `pattern` stands for, in order. Without a range that is the pattern itself.
pub fn expand(pattern: &str) -> Result<Vec<String>, String> {
    if pattern.len() > LONGEST {
        return Err(format!("a host name is longer than {LONGEST} bytes"));
    }
    let mut names = vec![String::new()];
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('[')
        && let Some((inside, after)) = after.split_once(']')
    {
        let items = if is_ipv6(inside) || !inside.contains(':') {
            vec![format!("[{inside}]")]
        } else {
            items(inside, MOST_HOSTS / names.len())
                .map_err(|why| format!("the range `[{}]` {why}", inside.escape_debug()))?
        };
        names = names.iter().flat_map(|name| items.iter().map(move |item| format!("{name}{before}{item}"))).collect();
        rest = after;
    }
    names.iter_mut().for_each(|name| name.push_str(rest));
    Ok(names)
}

fn items(range: &str, most: usize) -> Result<Vec<String>, String> {
    let malformed = || "is not of the form [1:20], [01:20], [a:f] or [0:20:2]".to_owned();
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, number(step).filter(|step| *step > 0).ok_or_else(malformed)?),
        _ => return Err(malformed()),
    };
    let first = if first.is_empty() { "0" } else { first };
    let letters = letter(first).zip(letter(last));
    let (start, end) = letters.or_else(|| number(first).zip(number(last))).ok_or_else(malformed)?;
    let span = end.checked_sub(start).ok_or("runs backwards; put the lower end first")?;
    if span / step >= most {
        return Err(format!("makes more than {MOST_HOSTS} hosts, which is the limit"));
    }
    let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
    if width != 0 && width != last.len() {
        return Err("is padded with zeros, so both ends need the same number of digits".to_owned());
    }
    let item = |place: usize| match letters {
        Some(_) => LETTERS.chars().skip(place).take(1).collect(),
        None => format!("{place:0width$}"),
    };
    Ok((start..=end).step_by(step).map(item).collect())
}

fn letter(text: &str) -> Option<usize> {
    LETTERS.find(text).filter(|_| text.len() == 1)
}

fn number(text: &str) -> Option<usize> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}
