//! What planned changes `expect` of facts, kept so that a read meets only the patches that can alter its fact, and each
//! of those once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::engine::pending::FactKey;
use crate::model::{Expected, Fact, NamedFact, NoValue, Origin, Selector};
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

/// A fact after some of the planned changes.
pub struct Replayed {
    pub value: Result<Value, NoValue>,
    /// How many of all patches lie behind it, and how many of the changes to its files.
    pub patches: usize,
    pub files: usize,
    /// The last call that had planned a change by then.
    pub latest: Option<Origin>,
    /// The latest change that altered it, and the latest that puts it in doubt.
    pub author: Option<Origin>,
    pub doubt: Option<Origin>,
    /// It is in doubt too as soon as one of these is.
    pub altering_files: Vec<PathBuf>,
}

impl Replayed {
    pub fn new(value: Result<Value, NoValue>) -> Self {
        Self { value, patches: 0, files: 0, latest: None, author: None, doubt: None, altering_files: Vec::new() }
    }

    pub fn note(&mut self, author: Option<&Origin>, doubt: Option<&Origin>) {
        (self.author, self.doubt) = (self.author.take().max(author.cloned()), self.doubt.take().max(doubt.cloned()));
    }
}

#[derive(Default)]
pub struct Patches {
    /// In order.
    all: Vec<Patch>,
    by_key: HashMap<Arc<str>, Places>,
    by_family: HashMap<Arc<str>, Places>,
    memos: HashMap<Arc<str>, Value>,
    /// Each with the value that it was made from.
    results: Mutex<HashMap<FactKey, (Value, Replayed)>>,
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
    /// Text that counts only under this key.
    Field(String, Bytes),
}

impl Word {
    fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Text(text) => Some(Self::Text(text.clone())),
            Value::Int(number) => Some(Self::Int(*number)),
            Value::Float(number) => Some(Self::Int(*number as i64)),
            Value::Unknown(unknown) => Some(Self::Unknown(unknown.number())),
            _ => None,
        }
    }

    fn of_field((key, value): (&String, &Value)) -> Option<Self> {
        Some(Self::Field(key.clone(), value.as_bytes()?.clone()))
    }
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
                let fields = words.items().iter().filter_map(Value::as_map).flatten().filter_map(Word::of_field);
                for word in words.items().iter().filter_map(Word::of).chain(fields) {
                    places.about.entry(word).or_default().push(place);
                }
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

    /// The next patch that can alter the fact while it keeps its value, and its place.
    pub fn next(&self, fact: &NamedFact, so_far: &Replayed) -> Option<(usize, &Patch)> {
        let (start, value, mut first) = (so_far.patches, so_far.value.as_ref().ok(), self.end());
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

    /// Takes out what an earlier read has made of this value.
    pub fn resume(&self, key: &FactKey, read: &Value) -> Option<Replayed> {
        self.results.lock().remove(key).filter(|(earlier, _)| earlier == read).map(|(_, replayed)| replayed)
    }

    /// An error is not kept, since it may only lack a read.
    pub fn keep(&self, key: FactKey, read: Value, replayed: Replayed) {
        if replayed.value.is_ok() {
            self.results.lock().insert(key, (read, replayed));
        }
    }
}

/// At any depth. A map's key counts unless its entry is false.
fn for_each_word(value: &Value, visit: &mut impl FnMut(Word)) {
    work::count_steps(1);
    match value {
        Value::List(items) => items.iter().for_each(|item| for_each_word(item, visit)),
        Value::Map(map) => {
            for (key, item) in map.iter().filter(|(_, item)| item.is_truthy()) {
                visit(Word::Text(Bytes::copy_from_slice(key.as_bytes())));
                Word::of_field((key, item)).into_iter().for_each(&mut *visit);
                for_each_word(item, visit);
            }
        }
        other => Word::of(other).into_iter().for_each(visit),
    }
}
