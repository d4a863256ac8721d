//! What planned changes `expect` of facts, kept so that a read meets only the patches that can alter its fact, and each
//! of those once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::engine::pending::FactKey;
use crate::model::{Expected, Fact, NamedFact, Origin, Selector};
use crate::shell::Identity;
use crate::value::Value;
use crate::work;

pub struct Patch {
    pub expected: Expected,
    pub identity: Identity,
    pub origin: Origin,
    /// The change itself may not happen.
    pub uncertain: bool,
}

/// A fact after the patches before the place `next`.
#[derive(Clone)]
pub struct Patched {
    pub value: Value,
    pub next: usize,
    /// The latest of them that altered it, and the latest such that may not happen.
    pub author: Option<Origin>,
    pub doubt: Option<Origin>,
}

#[derive(Default)]
pub struct Patches {
    /// In order.
    all: Vec<Patch>,
    by_key: HashMap<Arc<str>, Places>,
    by_family: HashMap<Arc<str>, Places>,
    memos: HashMap<Arc<str>, Value>,
    /// Each with the value that it was made from.
    results: Mutex<HashMap<FactKey, (Value, Patched)>>,
}

/// Where the patches for one fact or family stand among all.
#[derive(Default)]
struct Places {
    unconditional: Vec<usize>,
    about: BTreeMap<Word, Vec<usize>>,
    origins: BTreeSet<Origin>,
}

/// A name or an id.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Word {
    Text(Bytes),
    Int(i64),
    Unknown(u64),
}

impl Patches {
    pub fn add(&mut self, selector: &Selector, patch: Patch) {
        let places = match (selector, &patch.expected) {
            (Selector::Family { name, .. }, _) => self.by_family.entry(name.clone()).or_default(),
            (Selector::One(Fact::Named(fact)), _) => self.by_key.entry(fact.key.clone()).or_default(),
            (Selector::One(Fact::Memo(key)), Expected::Value(value)) => {
                return drop(self.memos.insert(key.clone(), value.clone()));
            }
            _ => return,
        };
        let place = self.all.len();
        match &patch.expected {
            Expected::Function { about: Some(words), .. } => {
                for_each_word(words, &mut |word| places.about.entry(word).or_default().push(place))
            }
            _ => places.unconditional.push(place),
        }
        places.origins.insert(patch.origin.clone());
        self.all.push(patch);
    }

    pub fn memo(&self, key: &str) -> Option<&Value> {
        self.memos.get(key)
    }

    /// The place after the last patch.
    pub fn end(&self) -> usize {
        self.all.len()
    }

    /// The place of the first patch of this call or a later one.
    pub fn first_from(&self, origin: &Origin) -> usize {
        self.all.partition_point(|patch| patch.origin < *origin)
    }

    fn places<'a>(&'a self, fact: &'a NamedFact) -> impl Iterator<Item = &'a Places> {
        fact.families().filter_map(|family| self.by_family.get(family)).chain(self.by_key.get(&fact.key))
    }

    pub fn has_any_for(&self, fact: &NamedFact) -> bool {
        self.places(fact).next().is_some()
    }

    /// Whether this call says what the fact becomes, even if that is what it was.
    pub fn has_from(&self, origin: &Origin, fact: &NamedFact) -> bool {
        self.places(fact).any(|places| places.origins.contains(origin))
    }

    /// The first patch from the place `start` on that can alter the fact while it has this value.
    pub fn next(&self, fact: &NamedFact, value: Option<&Value>, start: usize) -> Option<(usize, &Patch)> {
        let mut first = self.end();
        let mut consider = |places: &[usize]| {
            first = places.get(places.partition_point(|place| *place < start)).map_or(first, |place| first.min(*place));
        };
        for places in self.places(fact).take_while(|_| start < self.end()) {
            consider(&places.unconditional);
            for held in fact.args.iter().chain(value).take_while(|_| !places.about.is_empty()) {
                for_each_word(held, &mut |word| places.about.get(&word).into_iter().for_each(|found| consider(found)));
            }
        }
        self.all.get(first).map(|patch| (first, patch))
    }

    /// How far an earlier read has patched this value.
    pub fn resume(&self, key: &FactKey, read: &Value) -> Option<Patched> {
        self.results.lock().get(key).filter(|(earlier, _)| earlier == read).map(|(_, patched)| patched.clone())
    }

    pub fn keep(&self, key: FactKey, read: Value, patched: Patched) {
        self.results.lock().insert(key, (read, patched));
    }
}

/// At any depth. A map's key counts unless its entry is false.
fn for_each_word(value: &Value, visit: &mut impl FnMut(Word)) {
    work::count_steps(1);
    match value {
        Value::Text(text) => visit(Word::Text(text.clone())),
        Value::Int(number) => visit(Word::Int(*number)),
        Value::Float(number) => visit(Word::Int(*number as i64)),
        Value::Unknown(unknown) => visit(Word::Unknown(unknown.number())),
        Value::List(items) => items.iter().for_each(|item| for_each_word(item, visit)),
        Value::Map(map) => {
            for (key, item) in map.iter().filter(|(_, item)| item.is_truthy()) {
                visit(Word::Text(Bytes::copy_from_slice(key.as_bytes())));
                for_each_word(item, visit);
            }
        }
        _ => {}
    }
}
