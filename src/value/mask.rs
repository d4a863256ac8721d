//! Takes the secrets that this process has loaded, and the credentials in addresses, out of text.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use bstr::ByteSlice;
use bytes::Bytes;
use parking_lot::RwLock;
use percent_encoding::{percent_decode_str, utf8_percent_encode};

use super::{Digest, Secret, address};
use crate::text::IN_QUERY;

/// Shorter text is in other words by chance, so it is masked only as a word, and not everywhere.
pub(super) const SHORTEST_TEXT: usize = 4;
const SHORTEST_DISTINCT: usize = 8;
/// Longer text is no name, unless it has dots as a host's has.
const LONGEST_NAME: usize = 11;
/// Of longer text only a hash is kept, since each host may have a large file of its own.
const LONGEST_KEPT: usize = 256;
/// What the name holds of a setting that is a credential, in a secret of many settings.
const CREDENTIAL_NAMES: &[&str] = &["pass", "pwd", "secret", "token", "key", "pin"];

static MASK: LazyLock<RwLock<Mask>> = LazyLock::new(RwLock::default);

/// What scripts and templates made from secrets. It is apart, since the keys that hosts keep must not depend on it.
static DERIVED: LazyLock<RwLock<Mask>> = LazyLock::new(RwLock::default);

/// The secrets that plain text is unlikely to hold by chance: none is short, a name, or one line of several.
static DISTINCT: LazyLock<RwLock<Mask>> = LazyLock::new(RwLock::default);

/// Who wrote a text. Each has all the masks of those above it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// Anyone, `deploy` included, whose counts, lines and modes must stay readable.
    Anyone,
    /// The script, which has a secret as plain text only if it took it out.
    Script,
    /// Whoever wrote a file on a host. A diff must not depend on what was learnt late in a run.
    HostFile,
    /// A host, which may repeat whatever it was sent.
    Host,
}

/// `text` without secrets and credentials, as far as that is safe for any text.
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_by(Author::Anyone, text)
}

pub fn redact_by(author: Author, text: &str) -> Cow<'_, str> {
    cover(text, [known_places(author, text), address::credentials(text)].concat())
}

fn known_places(author: Author, text: &str) -> Vec<Range<usize>> {
    [&MASK, &DERIVED].into_iter().flat_map(|mask| mask.read().places(author, text)).collect()
}

/// Where a host's text would be masked for a secret, in order and with no overlap.
pub(super) fn secret_places(text: &str) -> Vec<Range<usize>> {
    joined(known_places(Author::Host, text))
}

/// Whether any secret has been loaded.
pub fn knows_secrets() -> bool {
    [&MASK, &DERIVED].into_iter().any(|mask| !mask.read().is_empty())
}

/// Without the masks that would alter the keys which hosts already have.
pub(super) fn redact_for_key(text: &str) -> Cow<'_, str> {
    cover(text, MASK.read().texts_in(text))
}

/// A diff whose headers and line numbers stay whole.
pub fn redact_diff(diff: &str) -> Cow<'_, str> {
    let lines = diff.split_inclusive('\n').enumerate().flat_map(|(index, line)| {
        let (sign, rest) = line.split_at_checked(1).unwrap_or(("", line));
        let author = match sign {
            "+" if index > 1 => Author::Script,
            "-" | " " if index > 1 => Author::HostFile,
            _ => Author::Anyone,
        };
        [sign.into(), redact_by(author, rest)]
    });
    let masked: String = lines.collect();
    if masked == diff { Cow::Borrowed(diff) } else { Cow::Owned(masked) }
}

/// Plain text can hold a secret that an operation revealed or a host echoed, or an address with a password.
pub fn quotes_secret(text: &[u8]) -> bool {
    matches!(redact(&text.to_str_lossy()), Cow::Owned(_))
}

/// Whether it quotes one beyond doubt, so that more than its display may depend on that.
pub fn surely_quotes_secret(text: &[u8]) -> bool {
    let distinct = DISTINCT.read();
    !distinct.texts_in(&text.to_str_lossy()).is_empty() || distinct.has_private_number(text)
}

/// Whether it has a number from a secret that is too long to be there by chance, and is no port.
pub fn quotes_private_number(text: &[u8]) -> bool {
    MASK.read().has_private_number(text)
}

/// `said` without the lines and long words of `file`. A program that rejects a file quotes from it,
/// and a template may have turned the secret there into text that `redact` does not know.
pub fn without_quotes_from(file: &[u8], said: &[u8]) -> Bytes {
    const SHORTEST_WORD: usize = 8;
    let (file, said, mut mask) = (String::from_utf8_lossy(file), String::from_utf8_lossy(said), Mask::default());
    let words = file.split(|letter: char| letter.is_whitespace() || "\"'=:;,".contains(letter));
    words.filter(|word| word.len() >= SHORTEST_WORD).chain(file.lines()).for_each(|part| mask.add_text(part.trim()));
    let said = redact(&said);
    cover(&said, mask.texts_in(&said)).into_owned().into()
}

pub(super) fn learn_secret(bytes: &[u8]) {
    MASK.write().add_secret(bytes);
    let text = String::from_utf8_lossy(bytes);
    if text.trim().len() >= SHORTEST_DISTINCT && !is_like_a_name(text.trim()) {
        DISTINCT.write().add_text(text.trim());
    }
}

/// One line that was made from a secret. The likelier other text is to hold it by chance, the less it is masked in.
pub(super) fn learn_derived(line: &str) {
    if DERIVED.read().has_text(line) || MASK.read().has_text(line) {
        return;
    }
    let mut derived = DERIVED.write();
    match line.len() {
        ..SHORTEST_TEXT => derived.add_word(line, Author::Host),
        length if length > LONGEST_KEPT => derived.add_text(line),
        _ if is_like_a_name(line) => derived.add_word(line, Author::HostFile),
        SHORTEST_DISTINCT.. => derived.add_secret(line.as_bytes()),
        _ => derived.add_word(line, Author::Script),
    }
}

/// Text that becomes a secret in the course of a script. If it is built around a known one, its lines are no
/// secrets on their own.
pub fn learn_wrapped(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let whole = text.trim();
    if !whole.contains('\n') || DERIVED.read().has_text(whole) {
        learn_derived(whole);
    } else if known_places(Author::Anyone, whole).is_empty() {
        let lines = whole.lines().map(str::trim);
        lines.filter(|line| line.len() >= SHORTEST_TEXT).chain([whole]).for_each(learn_derived);
    } else {
        DERIVED.write().add_text(whole);
    }
}

/// As `localhost`, `Production`, `10.0.0.12` and `db1.example.org` are, which innocent files hold too.
fn is_like_a_name(text: &str) -> bool {
    let is_word = |part: &str| {
        let is_lower = |(index, letter): (usize, char)| letter.is_lowercase() || index == 0 && letter.is_uppercase();
        part.char_indices().all(is_lower) || part.len() <= 5 && part.chars().all(char::is_alphanumeric)
    };
    (text.len() <= LONGEST_NAME || text.contains('.')) && text.split(['.', '-', '_', '/', ':']).all(is_word)
}

fn names_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    CREDENTIAL_NAMES.iter().any(|word| name.contains(word))
}

/// The script has it as plain text from now on.
pub fn learn_revealed(bytes: &[u8]) {
    let (text, mut mask) = (String::from_utf8_lossy(bytes), MASK.write());
    let text = text.trim();
    if mask.words.contains_key(text) {
        mask.add_word(text, Author::Script);
    }
    // `tonumber` drops leading zeros.
    if let Ok(number) = text.parse::<i64>()
        && number.to_string() != text
    {
        mask.add_number(&number.to_string());
    }
}

/// A number stays a number, since a script computes with it. `name` is its key in the secret.
pub fn learn_number(name: &str, number: &serde_json::Number) {
    let (text, mut mask) = (number.to_string(), MASK.write());
    // Lua writes 1e3 as 1000.0, and a template may drop the fraction.
    let digits = text.trim_start_matches('-').trim_end_matches(".0");
    mask.add_number(digits);
    if digits.len() >= SHORTEST_TEXT && !name.to_lowercase().contains("port") {
        mask.private_numbers.insert(digits.to_owned());
        if digits.len() >= SHORTEST_DISTINCT || names_credential(name) {
            DISTINCT.write().private_numbers.insert(digits.to_owned());
        }
    }
}

/// The text and numbers of a document that was read from a secret.
pub fn learn_document(name: &str, document: &serde_json::Value) {
    use serde_json::Value as Json;
    match document {
        Json::String(text) if name.is_empty() || names_credential(name) || address::holds_login(text) => {
            learn_secret(text.as_bytes())
        }
        // A host, a region or a database's name is in other files too.
        Json::String(text) => MASK.write().add_secret(text.as_bytes()),
        Json::Number(number) => learn_number(name, number),
        Json::Array(items) => items.iter().for_each(|item| learn_document(name, item)),
        Json::Object(map) => map.iter().for_each(|(name, item)| learn_document(name, item)),
        Json::Null | Json::Bool(_) => {}
    }
}

/// Whether all of `text` is a secret that has been loaded.
pub fn is_known_secret(text: &[u8]) -> bool {
    MASK.read().has_text(String::from_utf8_lossy(text).trim())
}

/// A host that is sent an address may repeat its password alone.
pub fn learn_addresses(text: &[u8]) {
    let text = String::from_utf8_lossy(text);
    for password in passwords(&text) {
        MASK.write().add_word(&password, Author::Host);
    }
}

/// A proxy's address needs no scheme.
pub fn learn_variable(name: &str, value: &[u8]) {
    let lacks_scheme = name.to_lowercase().ends_with("proxy") && memchr::memmem::find(value, b"://").is_none();
    if lacks_scheme { learn_addresses(&[b"http://", value].concat()) } else { learn_addresses(value) }
}

/// Those in its addresses, as written and as a server gets them.
fn passwords(text: &str) -> Vec<String> {
    let password = |part: Range<usize>| {
        let whole = &text[part.clone()];
        match whole.split_once(':') {
            _ if !text[..part.start].ends_with("://") => Some(whole),
            Some((user, "")) => Some(user),
            Some((_, password)) => Some(password),
            None => Some(whole).filter(|user| user.len() >= address::SHORTEST_TOKEN),
        }
    };
    let passwords = address::credentials(text).into_iter().filter_map(password);
    passwords.flat_map(|it| [it.to_owned(), percent_decode_str(it).decode_utf8_lossy().into_owned()]).collect()
}

/// Indexed, since an inventory may hold a password for each of thousands of hosts.
#[derive(Default)]
struct Mask {
    /// Masked wherever they stand.
    texts: HashSet<String>,
    long_texts: HashSet<Digest>,
    lengths_by_start: BTreeMap<[u8; SHORTEST_TEXT], BTreeSet<usize>>,
    /// Masked where they stand alone, in the text of this author and those below.
    words: HashMap<String, Author>,
    word_lengths_by_start: BTreeMap<u8, BTreeSet<usize>>,
    private_numbers: HashSet<String>,
}

impl Mask {
    fn add_secret(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let whole = text.trim();
        if whole.len() < SHORTEST_TEXT {
            self.add_word(whole, if is_unlike_a_word(whole) { Author::Anyone } else { Author::HostFile });
        }
        text.lines().chain([whole]).for_each(|part| self.add_text(part.trim()));
        // The encodings in which programs most often repeat what they were given.
        let json = serde_json::Value::from(whole).to_string();
        self.add_text(json.get(1..json.len() - 1).unwrap_or_default());
        self.add_text(&utf8_percent_encode(whole, IN_QUERY).to_string());
        match bytes.len() {
            SHORTEST_TEXT.. => self.add_text(&BASE64_STANDARD_NO_PAD.encode(bytes)),
            3 => self.add_word(&BASE64_STANDARD_NO_PAD.encode(bytes), Author::Host),
            _ => {}
        }
        // A program that reads a file of settings, or an address, repeats one value of it.
        let settings = text.lines().filter_map(|line| line.split_once(['=', ':']));
        for (name, value) in settings {
            if names_credential(name) {
                self.add_word(value.trim_matches([' ', '\t', '"', '\'', ',']), Author::Host);
            }
        }
        passwords(&text).iter().for_each(|password| self.add_word(password, Author::Host));
    }

    fn add_number(&mut self, digits: &str) {
        self.add_word(digits, if digits.len() < SHORTEST_TEXT { Author::Script } else { Author::Anyone });
    }

    fn add_text(&mut self, text: &str) {
        if let Some(start) = text.as_bytes().first_chunk() {
            self.lengths_by_start.entry(*start).or_default().insert(text.len());
            match text.len() {
                ..=LONGEST_KEPT => self.texts.insert(text.to_owned()),
                _ => self.long_texts.insert(Digest::of(text)),
            };
        }
    }

    fn has_text(&self, text: &str) -> bool {
        if text.len() <= LONGEST_KEPT { self.texts.contains(text) } else { self.long_texts.contains(&Digest::of(text)) }
    }

    fn is_empty(&self) -> bool {
        self.lengths_by_start.is_empty() && self.words.is_empty()
    }

    fn add_word(&mut self, word: &str, author: Author) {
        if let Some(start) = word.as_bytes().first() {
            self.word_lengths_by_start.entry(*start).or_default().insert(word.len());
            let known = self.words.entry(word.to_owned()).or_insert(author);
            *known = author.min(*known);
        }
    }

    fn has_private_number(&self, text: &[u8]) -> bool {
        let mut words = text.split(|byte| !byte.is_ascii_alphanumeric()).filter_map(|word| str::from_utf8(word).ok());
        !self.private_numbers.is_empty() && words.any(|word| self.private_numbers.contains(word))
    }

    /// The longest one at each place.
    fn texts_in(&self, text: &str) -> Vec<Range<usize>> {
        let longest = |start: usize| {
            let lengths = self.lengths_by_start.get(text.as_bytes().get(start..)?.first_chunk()?)?;
            let mut places = lengths.iter().rev().map(|length| start..start + length);
            places.find(|place| text.get(place.clone()).is_some_and(|part| self.has_text(part)))
        };
        if self.lengths_by_start.is_empty() { Vec::new() } else { (0..text.len()).filter_map(longest).collect() }
    }

    fn words_in(&self, author: Author, text: &str) -> Vec<Range<usize>> {
        let is_masked = |place: &Range<usize>| {
            let from = text.get(place.clone()).and_then(|word| self.words.get(word));
            from.is_some_and(|from| *from <= author) && stands_alone(author, text, place.clone())
        };
        let longest = |(start, byte)| {
            self.word_lengths_by_start.get(&byte)?.iter().rev().map(|length| start..start + length).find(is_masked)
        };
        if self.words.is_empty() { Vec::new() } else { text.bytes().enumerate().filter_map(longest).collect() }
    }

    fn places(&self, author: Author, text: &str) -> Vec<Range<usize>> {
        [self.texts_in(text), self.words_in(author, text)].concat()
    }
}

/// Three characters that are neither all letters nor all digits are hardly ever met by chance.
fn is_unlike_a_word(word: &str) -> bool {
    word.len() == 3
        && !word.chars().all(char::is_alphabetic)
        && !word.chars().all(|it| it.is_ascii_digit() || it == '.')
}

/// The likelier a word is to be part of another by chance, the more it takes to set it off.
fn stands_alone(author: Author, text: &str, place: Range<usize>) -> bool {
    let word = &text[place.clone()];
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
    let goes_on = |side: &mut dyn Iterator<Item = char>| match side.next() {
        None => false,
        Some(next) if is_number && word.len() >= if author == Author::Host { 3 } else { 6 } => next.is_ascii_digit(),
        Some(_) if author == Author::Host && is_unlike_a_word(word) => false,
        // As in 10.0.0.1, app-1 and /srv/1.
        Some('.' | '-' | '_' | '/') if word.len() < 3 => side.next().is_some_and(char::is_alphanumeric),
        Some(next) => next.is_alphanumeric(),
    };
    !goes_on(&mut text[..place.start].chars().rev()) && !goes_on(&mut text[place.end..].chars())
}

/// Places that overlap become one, so that no end of either is left.
fn joined(mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    places.sort_by_key(|place| place.start);
    places.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        last.end = if overlaps { last.end.max(next.end) } else { last.end };
        overlaps
    });
    places
}

fn cover(text: &str, places: Vec<Range<usize>>) -> Cow<'_, str> {
    let (mut shown, mut done) = (String::new(), 0);
    for place in joined(places) {
        shown.extend([text.get(done..place.start).unwrap_or_default(), Secret::LABEL]);
        done = place.end;
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(shown + text.get(done..).unwrap_or_default()) }
}

#[cfg(test)]
mod tests {
    use super::{Author, Mask, cover};

    impl Mask {
        fn apply(&self, author: Author, text: &str) -> String {
            cover(text, self.places(author, text)).into_owned()
        }
    }

    fn mask(secrets: &[&str]) -> Mask {
        let mut mask = Mask::default();
        secrets.iter().for_each(|secret| mask.add_secret(secret.as_bytes()));
        mask
    }

    #[test]
    fn secrets_are_masked_whole_even_where_they_overlap() {
        let mask = mask(&["abcd", "abcdef", "efgh", "crème", "ab"]);
        assert_eq!(mask.apply(Author::Anyone, "ab abcd abcdef, é crème"), "ab (secret) (secret), é (secret)");
        assert_eq!(mask.apply(Author::Anyone, "<abcdefgh>"), "<(secret)>");
    }

    #[test]
    fn a_short_secret_is_masked_as_a_word_of_a_host() {
        let mask = mask(&["1", "on\n", "731", "q7Z", "{\n}\n{\n}"]);
        let ordinary = "web1 10.0.0.1 /srv/1 17 only 17310 { }";
        assert_eq!(mask.apply(Author::Host, ordinary), ordinary);
        assert_eq!(mask.apply(Author::Host, "pin=1. on pin731 xq7Zx"), "pin=(secret). (secret) pin(secret) x(secret)x");
        assert_eq!(mask.apply(Author::Anyone, "deploy.lua:1 on 731 q7Z"), "deploy.lua:1 on 731 (secret)");
    }

    #[test]
    fn a_credential_in_a_larger_secret_is_masked_alone() {
        let mask = mask(&["MODE=live\nDB_PASSWORD='a b&c'", "mysql://app:x%21y@db", "p/q r"]);
        assert_eq!(mask.apply(Author::Host, "live a b&c x!y p%2Fq%20r"), "live (secret) (secret) (secret)");
    }
}
