//! Facts as they stand after the operations above: what was read, with planned changes laid over.
//!
//! A stale value is still given, and added to the pending reads. So the same code that plans can
//! look ahead for what to read; its verdict counts only if nothing is pending.

use std::path::Path;
use std::sync::Arc;

use super::planned_state::PlannedState;
use crate::connect::LoginKey;
use crate::engine::files::{Files, Overlay};
use crate::engine::pending::{FactKey, PendingFact, PendingReads};
use crate::engine::session::{ChangedPath, FactScope, HostSession, Stale};
use crate::engine::shared::Run;
use crate::model::{Context, Fact, FileQuery, NamedFact, NoValue, Origin, Selector, Step};
use crate::script::api::{FactDefinition, Observation, Script};
use crate::shell::{Detail, Record};
use crate::value::Value;

const DEEPEST_DERIVATION: usize = 8;

pub(super) type FactValue = Result<Value, NoValue>;

/// Whether it survives packages and shell commands.
pub fn is_stable(script: &Script, fact: &Fact) -> bool {
    matches!(fact, Fact::Named(named) if script.definition(&named.name).is_ok_and(|definition| definition.stable))
}

pub struct View<'a> {
    pub run: &'a Run,
    pub script: &'a Script,
    pub session: &'a HostSession,
    pub state: &'a PlannedState,
    pub context: &'a Arc<Context>,
    pub pending: PendingReads,
    /// The latest planned change whose effect on something read here is unknown.
    pub doubt: Option<Origin>,
    /// The latest planned change that decided something read here.
    pub author: Option<Origin>,
    /// It read a user's own command.
    pub volatile: bool,
    pub warnings: Vec<String>,
    /// What an operation gets for a fact's value.
    pub present: fn(Value) -> Value,
    depth: usize,
}

impl<'a> View<'a> {
    pub fn new(
        (run, script, session): (&'a Run, &'a Script, &'a HostSession),
        state: &'a PlannedState,
        context: &'a Arc<Context>,
    ) -> Self {
        let (pending, doubt, author, volatile, warnings, depth) = Default::default();
        let present = std::convert::identity;
        Self { run, script, session, state, context, pending, doubt, author, volatile, warnings, present, depth }
    }

    /// `own` holds the changes of the step that is being planned.
    pub fn files<'b>(&'b mut self, own: Option<&'b Overlay>) -> Files<'b> {
        Files {
            cache: self.session.cache.nodes.get(&self.context.identity).map(Arc::as_ref),
            layers: own.into_iter().chain([&self.state.files]).collect(),
            account: self.session.cache.accounts.get(&self.context.identity),
            history: &self.session.cache.secret_history,
            texts_read: &self.session.cache.texts_read,
            context: self.context,
            pending: &mut self.pending,
            author: None,
        }
    }

    /// Makes sure that the user's shell starts, even for an operation that reads nothing.
    fn check_shell(&mut self) -> Result<(), NoValue> {
        if let Some(why) = self.session.cache.shell_failures.get(&self.context.identity) {
            return Err(NoValue::NoShell(why.to_owned()));
        } else if !self.session.cache.accounts.contains_key(&self.context.identity) {
            self.pending.path(&self.context.identity, Path::new("/"), Detail::Stat, false);
        }
        Ok(())
    }

    /// `read` gets each fact that the step names, with its value.
    pub fn observe(&mut self, step: &Step, read: &mut Vec<(Fact, Value)>) -> Result<Observation, NoValue> {
        self.check_shell()?;
        Observation::new(self.script, step, &mut |fact| {
            let value = self.read(fact);
            read.push((fact.clone(), value.clone().unwrap_or_default()));
            value.map(self.present)
        })
    }

    /// It goes on past a fact with no value, so that the rest are asked for too.
    pub fn read_all(&mut self, facts: &[Fact]) -> Result<Vec<Value>, NoValue> {
        Vec::from_iter(facts.iter().map(|fact| self.read(fact))).into_iter().collect()
    }

    pub fn read(&mut self, fact: &Fact) -> FactValue {
        self.check_shell()?;
        match fact {
            Fact::Named(named) => self.read_named(named),
            Fact::File(query) => self.read_file(query),
            Fact::Memo(key) => self.read_memo(key),
            Fact::Login => self.read_login(),
        }
    }

    fn read_login(&self) -> FactValue {
        // The records are read at the first contact.
        self.session.records.as_ref().ok_or(NoValue::Pending)?;
        let Some(login) = self.session.shell.login() else { return Ok(false.into()) };
        let key = |key: &LoginKey| {
            Value::map([("fingerprint", key.fingerprint.as_str().into()), ("is_certified", key.is_certified.into())])
        };
        let keys = login.keys.as_ref().map_or(false.into(), |keys| Value::list(keys.iter().map(key)));
        Ok(Value::map([("user", login.user.as_str().into()), ("keys", keys)]))
    }

    fn read_memo(&self, key: &str) -> FactValue {
        if let Some(value) = self.state.patches.memo(key) {
            return Ok(value.clone());
        }
        let records = self.session.records.as_ref().ok_or(NoValue::Pending)?;
        Ok(Record::find_memo(records, key).map_or(false.into(), |value| value.clone().into()))
    }

    pub(super) fn note(&mut self, author: Option<Origin>, doubt: Option<Origin>) {
        (self.author, self.doubt) = (self.author.take().max(author), self.doubt.take().max(doubt));
    }

    fn read_file(&mut self, query: &FileQuery) -> FactValue {
        let (state, mut files) = (self.state, self.files(None));
        let answer = files.answer(query);
        let is_unreadable = matches!(answer, Err(NoValue::Unreadable(_)));
        let closed = is_unreadable.then(|| files.absolute(&query.path).ok()).flatten();
        let opener = closed.and_then(|path| state.could_open(&path, query.tree).max(state.last_opaque_change.clone()));
        let on_the_way = files.author;
        self.note(on_the_way, opener.max(state.doubt_about_path(&query.path, query.tree)));
        let (value, at) = answer?;
        for path in [&at.named, &at.path].into_iter().chain(at.links.iter().map(|link| &link.0)) {
            self.note(at.author.clone(), state.doubt_about_path(path, query.tree));
        }
        for entry in query.like.iter().flatten().take_while(|_| state.has_changes()) {
            let doubt = |folder: &Path| state.doubt_about_path(&folder.join(&entry.name), false);
            self.note(None, doubt(&at.named).max(doubt(&at.path)));
        }
        Ok(value)
    }

    fn read_named(&mut self, fact: &Arc<NamedFact>) -> FactValue {
        let definition = self.script.definition(&fact.name)?;
        self.volatile |= definition.volatile;
        let state = self.state;
        let scope = if state.has_changes() { FactScope::of(self.script, fact)? } else { FactScope::default() };
        let doubt = state.doubt_about(fact, &scope, definition.foresee.is_some());
        let mut value = match definition.is_derived() {
            true => self.derive(fact, &definition),
            false => self.cached(fact, &definition, false),
        };
        if doubt.is_some() && definition.has_preview() {
            match self.cached(fact, &definition, true) {
                Err(NoValue::Unreadable(why)) => {
                    self.warnings.push(format!("no preview on {}: {why}", self.session.host.name))
                }
                Err(NoValue::Missing(_) | NoValue::Pending) => {}
                preview => value = preview,
            }
        }
        let closed = scope.paths.iter().filter(|_| matches!(value, Err(NoValue::Unreadable(_))));
        self.note(None, closed.filter_map(|path| state.could_open(path, true)).max().max(doubt));
        self.replay(fact, &definition, &scope, value)
    }

    fn cached(&mut self, fact: &Arc<NamedFact>, definition: &FactDefinition, preview: bool) -> FactValue {
        // Only a user's own command runs in `_chdir`, which need not exist yet.
        let context = match self.context.chdir.is_some() && !definition.volatile {
            true => Arc::new(Context { chdir: None, ..(**self.context).clone() }),
            false => self.context.clone(),
        };
        let key = FactKey { context, fact: fact.key.clone(), preview };
        let reading = self.session.cache.readings.get(&key);
        if reading.is_none_or(|reading| reading.stale) {
            self.pending.facts.insert(key, PendingFact { fact: fact.clone(), volatile: definition.volatile });
        }
        reading.ok_or(NoValue::Pending)?.value.clone()
    }

    fn derive(&mut self, fact: &Arc<NamedFact>, definition: &FactDefinition) -> FactValue {
        if self.depth == DEEPEST_DERIVATION {
            return Err(NoValue::script(format!("the fact {} is derived from itself", fact.name)));
        }
        self.session.cache.derived.lock().insert(fact.key.clone(), fact.clone());
        self.depth += 1;
        let value = definition.derive(self.script, fact, &mut |source| self.read(source));
        self.depth -= 1;
        value
    }

    /// Adds to `stale` what must be read again for the selected facts to be fresh.
    pub fn select<'s>(&mut self, selectors: impl IntoIterator<Item = &'s Selector>, stale: &mut Stale) {
        // Naming a fact is not reading it.
        let before = (self.doubt.clone(), self.author.clone(), self.volatile);
        for selector in selectors {
            match selector {
                Selector::Everything => stale.everything = true,
                Selector::Family { name, has_files } => {
                    stale.all_files |= has_files;
                    stale.families.push(name.clone());
                    self.session.cache.derived_in(name).iter().for_each(|derived| self.select_one(derived, stale));
                }
                Selector::One(fact) => self.select_one(fact, stale),
            }
        }
        (self.doubt, self.author, self.volatile) = before;
    }

    fn select_one(&mut self, fact: &Fact, stale: &mut Stale) {
        match fact {
            Fact::File(query) => {
                for follow in [false, query.follow] {
                    let at = self.files(None).locate(&query.path, follow, Detail::Stat);
                    let paths = at.map_or_else(|_| vec![query.path.clone()], |at| vec![at.named, at.path]);
                    stale.paths.extend(paths.into_iter().map(|path| ChangedPath { path: path.into(), tree: true }));
                }
            }
            Fact::Memo(_) | Fact::Login => {}
            Fact::Named(fact) => {
                stale.keys.push(fact.key.clone());
                let Ok(definition) = self.script.definition(&fact.name) else { return };
                if self.depth < DEEPEST_DERIVATION {
                    self.depth += 1;
                    let _ = definition.read_sources(self.script, fact, &mut |source| {
                        self.select_one(source, stale);
                        self.read(source)
                    });
                    self.depth -= 1;
                }
            }
        }
    }
}
