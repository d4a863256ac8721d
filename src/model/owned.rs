//! What one evaluation of the script declares, and what that makes of the host's records of ownership.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::answers::digest;
use super::call::Call;
use super::settings::HandlerId;
use crate::shell::{Arguments, Owner, Resource};
use crate::value::redact;

pub type Resources = BTreeMap<String, Resource>;

/// One of the things that an operation's `owns` names.
#[derive(Clone, Default)]
pub struct Declared {
    pub key: String,
    pub kind: String,
    pub id: String,
    pub label: String,
    pub exists: bool,
    /// The call only needs it, as a file does its folder.
    pub is_implied: bool,
    pub args: Arguments,
    /// Further `args` that come from the host, and so count only if the call has just left it so.
    pub found: Arguments,
    /// The key of one that the call turns into this.
    pub replaces: Option<String>,
}

/// Where a call stands when its resources' records are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    BeforeChange,
    AfterChange,
    AlreadyRight,
}

/// A script as it is evaluated for one host.
#[derive(Clone, Copy)]
pub struct Deployment<'a> {
    pub script: &'a str,
    pub place: &'a str,
    pub host: &'a str,
}

impl Deployment<'_> {
    /// A script's text does not count: a copy of it may well have other data, and so declare other things.
    pub fn has(&self, owner: &Owner) -> bool {
        owner.place == self.place && owner.host == self.host
    }

    /// Without its `answers`.
    pub fn owner(&self, call: &Call, block: &str, declared: &Declared) -> Owner {
        let handlers = BTreeSet::from_iter(call.settings.notify.iter().map(|id| id.name.to_string()));
        Owner {
            block: block.to_owned(),
            script: self.script.to_owned(),
            place: self.place.to_owned(),
            host: self.host.to_owned(),
            subject: digest(&redact(&call.subject)),
            is_implied: declared.is_implied,
            privilege: call.settings.privilege(),
            handlers: handlers.into_iter().collect(),
            answers: BTreeMap::new(),
        }
    }
}

impl Declared {
    /// What the record of a thing that a block declares becomes, apart from its owners. `None` if it is not ours.
    pub fn record(&self, resources: &Resources, adopts: bool, moment: Moment) -> Option<Resource> {
        let known = resources.get(&self.key);
        let replaces_own = self.replaces.as_ref().is_some_and(|key| resources.contains_key(key));
        let with = |base: &Arguments, found: bool| {
            let found = self.found.iter().filter(|_| found);
            Arguments::from_iter(
                base.iter().chain(&self.args).chain(found).map(|(it, value)| (it.clone(), value.clone())),
            )
        };
        let is_created = moment == Moment::BeforeChange && (!self.exists || replaces_own);
        let new =
            |base| Resource { label: self.label.clone(), args: with(&Arguments::new(), true), pending: None, ..base };
        match known.cloned() {
            None if is_created || adopts && self.exists && !self.is_implied => {
                Some(new(Resource { key: self.key.clone(), kind: self.kind.clone(), ..Resource::default() }))
            }
            None => None,
            Some(known) if is_created => Some(new(known)),
            Some(known) if self.is_implied => Some(known),
            Some(known) if moment == Moment::BeforeChange => {
                let pending = Some(with(&known.args, false)).filter(|args| *args != known.args);
                Some(Resource { pending: pending.or(known.pending), ..known })
            }
            Some(known) => {
                let args = with(&known.args, moment == Moment::AfterChange);
                Some(Resource { label: self.label.clone(), args, pending: None, ..known })
            }
        }
    }
}

#[derive(Clone)]
pub struct EndedBlock {
    pub name: Arc<str>,
    /// How many answers the script had read by then.
    pub answers: usize,
}

#[derive(Clone, Default)]
pub struct Declarations {
    /// The blocks that ran to their end with no failure, and with nothing left out by tags.
    pub ended: Vec<EndedBlock>,
    /// The blocks that declare each resource, with `None` for a call outside any.
    blocks_by_key: HashMap<String, BTreeSet<Option<Arc<str>>>>,
    /// The ids of those resources, by kind.
    pub ids: BTreeMap<String, BTreeSet<String>>,
    /// The call that stands for a block's several declarations of a resource.
    first_calls: HashMap<(String, Arc<str>), usize>,
    /// The subjects of calls that did not say what they own, since they were not observed here, and their digests.
    unobserved: BTreeSet<Arc<str>>,
    unobserved_digests: HashSet<String>,
    /// What operations without `owns` act on.
    acted_on: HashSet<String>,
    notified: HashMap<Arc<str>, BTreeSet<HandlerId>>,
}

impl Declarations {
    /// `declared` is `None` for a call that was left out, or that failed or ran elsewhere.
    pub fn note(&mut self, call: &Call, declared: Option<&[Declared]>) {
        let block = call.owned_block().map(|(name, _)| name);
        if call.pruned_key().is_some() {
            return;
        } else if let Some(block) = block {
            self.notified.entry(block.clone()).or_default().extend(call.settings.notify.iter().cloned());
        }
        match (declared, call.may_own) {
            (_, false) => self.acted_on.extend(call.subject.split_once(' ').map(|(_, subject)| subject.to_owned())),
            (None, true) => {
                self.unobserved_digests.insert(digest(&redact(&call.subject)));
                self.unobserved.insert(call.subject.clone());
            }
            (Some(declared), true) => {
                for one in declared {
                    self.blocks_by_key.entry(one.key.clone()).or_default().insert(block.cloned());
                    self.ids.entry(one.kind.clone()).or_default().insert(one.id.clone());
                    one.replaces.iter().for_each(|key| _ = self.blocks_by_key.entry(key.clone()).or_default());
                }
            }
        }
    }

    /// Whether the call's settings are those to keep for its block. Otherwise two calls would take turns in each run.
    pub fn speaks_for(&mut self, call: &Call, block: &Arc<str>, declared: &Declared) -> bool {
        let (key, index) = ((declared.key.clone(), block.clone()), call.origin.index);
        !declared.is_implied && *self.first_calls.entry(key).or_insert(index) == index
    }

    pub fn has_ended(&self, block: &str) -> bool {
        self.ended.iter().any(|ended| *ended.name == *block)
    }

    /// Whether a call anywhere in the script has it.
    pub fn declares(&self, resource: &Resource) -> bool {
        self.blocks_by_key.contains_key(&resource.key) || self.acted_on.contains(&resource.label)
    }

    /// Whether the owner's block has it, or a call that was not observed may.
    pub fn keeps(&self, resource: &Resource, owner: &Owner) -> bool {
        let blocks = self.blocks_by_key.get(&resource.key).into_iter().flatten();
        let name = resource.label.rsplit(' ').next().unwrap_or_default();
        blocks.flatten().any(|block| **block == *owner.block)
            || self.unobserved_digests.contains(&owner.subject)
            || self.unobserved.iter().any(|subject| has_word(subject, name))
    }

    /// Whether the owner's block has run to its end without it.
    pub fn has_dropped(&self, resource: &Resource, owner: &Owner) -> bool {
        self.has_ended(&owner.block) && !self.keeps(resource, owner)
    }

    /// The declarations of a handler that the block's calls notify.
    pub fn notified_by<'a>(&'a self, block: &str, handler: &'a str) -> impl Iterator<Item = usize> + 'a {
        self.notified.get(block).into_iter().flatten().filter(move |id| *id.name == *handler).map(|id| id.declaration)
    }
}

/// As `nginx` is in `nginx=1.2`, and a folder in the path of its file.
fn has_word(text: &str, word: &str) -> bool {
    let is_inside = |letter: Option<char>| letter.is_some_and(|it| it.is_alphanumeric() || "._-".contains(it));
    let is_whole =
        |at: usize| !is_inside(text[..at].chars().last()) && !is_inside(text[at + word.len()..].chars().next());
    !word.is_empty() && text.match_indices(word).any(|(at, _)| is_whole(at))
}
