//! Python's `re`, on fancy-regex.

mod escapes;
mod files;
mod replacement;
mod syntax;

use std::ops::Range;
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use fancy_regex::{CompileError, Regex, RegexBuilder, RegexInput};

use super::{MOST_ITEMS, operators};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::lua::helpers::regex::Recent;
pub use files::FilePattern;
pub use replacement::Replacement;
pub use syntax::Flags;

const MOST_BACKTRACKS: usize = 20_000_000;
const LONGEST_SEARCH: Duration = Duration::from_secs(8);
/// One step may read the whole text, so in a longer one the number of steps does not bound the time.
const LONGEST_UNWATCHED: usize = 256;
const STEPS_A_MILLISECOND: usize = 250;
const TOO_SLOW: &str = "this regular expression takes too long; look for a repeat within a repeat";

/// Where each group matched, after the whole match.
pub type Groups = Vec<Option<Range<usize>>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Nowhere,
    Start,
    BothEnds,
}

/// A pattern with the text that it is for.
pub struct Search<'a> {
    text: &'a str,
    translated: String,
    /// Of each group, from the first.
    names: Vec<Option<String>>,
}

impl<'a> Search<'a> {
    pub fn new(pattern: &str, flags: Flags, anchor: Anchor, text: &'a str) -> Result<Self> {
        let (translated, names) = syntax::translate(pattern, flags, text)?;
        let translated = match anchor {
            Anchor::Nowhere => translated,
            Anchor::Start => format!(r"\A(?:{translated})"),
            Anchor::BothEnds => format!(r"\A(?:{translated})\z"),
        };
        Ok(Self { text, translated, names })
    }

    pub fn group_count(&self) -> usize {
        self.names.len()
    }

    pub fn group_named(&self, name: &str) -> Result<usize> {
        group_named(&self.names, name)
    }

    /// `None` if it took no part in the match.
    pub fn group(&self, groups: &Groups, number: usize) -> Option<&'a str> {
        self.text.get(groups.get(number)?.clone()?)
    }

    pub fn first(&self, context: &Context) -> Result<Option<Groups>> {
        Ok(self.matches(context, 1)?.pop())
    }

    pub fn matches(&self, context: &Context, most: usize) -> Result<Vec<Groups>> {
        let regex = self.compiled()?;
        let started = Instant::now();
        let found = self.find(regex, most);
        // Many slow searches in a loop must come to an end too.
        let paid = context.pay(started.elapsed().as_millis() as usize * STEPS_A_MILLISECOND);
        found.and_then(|found| paid.map(|()| found))
    }

    fn compiled(&self) -> Result<Arc<Regex>> {
        compile(&self.translated, false)?.ok_or_else(|| Error::new(UNSUPPORTED))
    }

    fn find(&self, regex: Arc<Regex>, most: usize) -> Result<Vec<Groups>> {
        let most = most.min(MOST_ITEMS / (self.names.len() + 1) + 1);
        let found = if self.text.len() <= LONGEST_UNWATCHED {
            find_all(&regex, self.text, most)
        } else {
            // A search cannot be interrupted. One that is given up runs on to its limit of steps.
            let ((sender, receiver), text) = (mpsc::channel(), self.text.to_owned());
            let spawned = std::thread::Builder::new().spawn(move || drop(sender.send(find_all(&regex, &text, most))));
            spawned.map_err(|error| format!("cannot start a search: {error}"))?;
            receiver.recv_timeout(LONGEST_SEARCH).unwrap_or_else(|_| Err(TOO_SLOW.to_owned()))
        }?;
        operators::check_count(found.len() * (self.names.len() + 1)).map(|()| found)
    }
}

fn group_named(names: &[Option<String>], name: &str) -> Result<usize> {
    let place = names.iter().position(|known| known.as_deref() == Some(name));
    place.map(|place| place + 1).ok_or_else(no_such_group)
}

pub fn no_such_group() -> Error {
    Error::new("the regular expression has no such group")
}

const UNSUPPORTED: &str = "this regular expression is too large, or has a form that is not supported";

/// `None` if it must match something, and cannot.
fn compile(translated: &str, must_advance: bool) -> std::result::Result<Option<Arc<Regex>>, String> {
    static COMPILED: LazyLock<[Recent<Option<Arc<Regex>>>; 2]> = LazyLock::new(Default::default);
    let compiled = COMPILED[usize::from(must_advance)].get_or_compile(translated, || {
        let mut builder = RegexBuilder::new(translated);
        builder.backtrack_limit(MOST_BACKTRACKS).find_not_empty(must_advance);
        match builder.backref_fold(Some(|letter| letter.to_lowercase().next().unwrap_or(letter))).build() {
            Ok(regex) => Ok(Some(Arc::new(regex))),
            Err(fancy_regex::Error::CompileError(why)) if matches!(*why, CompileError::PatternCanNeverMatch) => {
                Ok(None)
            }
            Err(_) => Err(UNSUPPORTED.to_owned()),
        }
    });
    compiled.map(|regex| (*regex).clone())
}

/// An empty match may follow another match at once. After an empty one, a longer one is tried at the same place.
fn find_all(regex: &Regex, text: &str, most: usize) -> std::result::Result<Vec<Groups>, String> {
    let (started, mut all) = (Instant::now(), Vec::<Groups>::new());
    let find = |regex: &Regex, from: usize, is_anchored: bool| {
        let found = regex.captures_input(RegexInput::new(text).from_pos(from).anchored(is_anchored));
        let found = found.ok().filter(|_| started.elapsed() < LONGEST_SEARCH).ok_or(TOO_SLOW)?;
        Ok::<_, String>(found.map(|groups| Groups::from_iter(groups.iter().map(|group| group.map(|it| it.range())))))
    };
    while all.len() < most {
        let found = match all.last().and_then(|groups| groups.first().cloned().flatten()) {
            None => find(regex, 0, false)?,
            Some(last) if !last.is_empty() => find(regex, last.end, false)?,
            Some(last) => {
                let Some(letter) = text[last.end..].chars().next() else { break };
                match compile(regex.as_str(), true)?.map_or(Ok(None), |longer| find(&longer, last.end, true))? {
                    None => find(regex, last.end + letter.len_utf8(), false)?,
                    longer => longer,
                }
            }
        };
        let Some(found) = found else { break };
        all.push(found);
    }
    Ok(all)
}
