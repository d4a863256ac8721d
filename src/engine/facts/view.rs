//! Facts as they stand after the operations above: what was read, with planned changes laid over.
//!
//! A stale value is still given, and added to the wants. So the same code that plans can look
//! ahead for what to read; its verdict counts only if it wanted nothing.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use mlua::{FromLua, IntoLua, Table, Variadic};

use super::pending::WantedFact;
use super::{ChangedPath, FactKey, NoValue, PendingReads, Stale, Traits};
use crate::engine::context::Context;
use crate::engine::files::{Files, Overlay};
use crate::engine::planned_state::{Expected, Origin, PlannedState};
use crate::engine::session::HostSession;
use crate::script::api::{Fact, FactDefinition, FileQuery, Named, Script, Selector};
use crate::shell::Detail;
use crate::value::Value;

const DEEPEST_DERIVATION: usize = 8;

pub struct View<'a> {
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
    depth: usize,
}

impl<'a> View<'a> {
    pub fn new(
        script: &'a Script,
        session: &'a HostSession,
        state: &'a PlannedState,
        context: &'a Arc<Context>,
    ) -> Self {
        let (pending, warnings) = Default::default();
        Self {
            script,
            session,
            state,
            context,
            pending,
            doubt: None,
            author: None,
            volatile: false,
            warnings,
            depth: 0,
        }
    }

    /// `own` holds the changes of the step that is being planned.
    pub fn files<'b>(&'b mut self, own: Option<&'b Overlay>) -> Files<'b> {
        Files {
            cache: self.session.nodes(&self.context.identity),
            layers: own.into_iter().chain([&self.state.files]).collect(),
            account: self.session.account(&self.context.identity),
            context: self.context,
            pending: &mut self.pending,
            author: None,
        }
    }

    /// Makes sure that the user's shell starts, even for an operation that reads nothing.
    pub fn check_shell(&mut self) -> Result<(), NoValue> {
        if let Some(why) = self.session.shell_failure(&self.context.identity) {
            return Err(NoValue::NoShell(why.to_owned()));
        } else if self.session.account(&self.context.identity).is_none() {
            self.pending.path(&self.context.identity, Path::new("/"), Detail::Stat, false);
        }
        Ok(())
    }

    pub fn read(&mut self, fact: &Fact) -> Result<Value, NoValue> {
        self.check_shell()?;
        match fact {
            Fact::Named(named) => self.read_named(named),
            Fact::File(query) => {
                let mut files = self.files(None);
                let answer = files.answer(query);
                let is_unreadable = matches!(answer, Err(NoValue::Unreadable(_)));
                let closed = is_unreadable.then(|| files.absolute(&query.path, query.detail).ok()).flatten();
                let on_the_way = files.author;
                self.author = self.author.take().max(on_the_way);
                if let Some(path) = closed {
                    let opener = self.state.could_open(&path, query.tree).max(self.state.last_opaque_change.clone());
                    self.doubt = self.doubt.take().max(opener);
                }
                let paths = answer
                    .iter()
                    .flat_map(|(_, at)| [&at.named, &at.path].into_iter().chain(at.links.iter().map(|link| &link.0)));
                let expected = answer.iter().filter(|_| self.state.has_changes()).flat_map(|(_, at)| {
                    let names = query.like.iter().flatten().map(|entry| &entry.name);
                    names.flat_map(|name| [at.named.join(name), at.path.join(name)])
                });
                let doubts = paths.chain([&query.path]).map(|path| self.state.doubt_about_path(path, query.tree));
                let doubts = doubts.chain(expected.map(|path| self.state.doubt_about_path(&path, false)));
                self.doubt = doubts.chain([self.doubt.take()]).max().flatten();
                let (value, at) = answer?;
                self.author = self.author.take().max(at.author);
                Ok(value)
            }
        }
    }

    /// Reads a fact, or a table of them, into the same shape. It goes on past a gap, to want the rest too.
    pub fn read_all(&mut self, facts: mlua::Value, read: &mut Vec<(Fact, Value)>) -> Result<mlua::Value, NoValue> {
        let lua = &self.script.lua;
        let Some(table) = facts.as_table().filter(|table| table.metatable().is_none()) else {
            let fact = Fact::from_lua(facts, lua)?;
            let value = self.read(&fact);
            read.push((fact.clone(), value.clone().unwrap_or_default()));
            return Ok(match (value?, &fact) {
                (value, Fact::Named(named)) if self.script.definition(&named.name)?.large => {
                    self.script.large_facts.table(lua, &named.key, &value)?
                }
                (value, _) => value.into_lua(lua)?,
            });
        };
        let (values, mut gaps): (Table, Vec<NoValue>) = (lua.create_table()?, Vec::new());
        for pair in table.pairs::<mlua::Value, mlua::Value>() {
            let (key, facts) = pair?;
            match self.read_all(facts, read) {
                Ok(value) => values.raw_set(key, value)?,
                Err(no_value) => gaps.push(no_value),
            }
        }
        // The same gap whatever the table's order, and the gravest.
        let gravity = |no_value: &NoValue| {
            (
                matches!(no_value, NoValue::Pending),
                matches!(no_value, NoValue::Script(_) | NoValue::Unreadable(_)),
                format!("{no_value:?}"),
            )
        };
        gaps.into_iter().max_by_key(gravity).map_or(Ok(mlua::Value::Table(values)), Err)
    }

    fn read_named(&mut self, fact: &Arc<Named>) -> Result<Value, NoValue> {
        let definition = self.script.definition(&fact.name)?;
        self.volatile |= definition.volatile;
        let state = self.state;
        let traits = if state.has_changes() { Traits::of(self.script, fact)? } else { Traits::default() };
        let doubt = state.doubt_about(fact, &traits, definition.foresee.is_some());
        let mut value = match &definition.from {
            Some(_) => self.derive(fact, &definition),
            None => self.cached(fact, &definition, false),
        };
        if doubt.is_some() && definition.preview.is_some() {
            match self.cached(fact, &definition, true) {
                Err(NoValue::Unreadable(why)) => {
                    self.warnings.push(format!("no preview on {}: {why}", self.session.host.name))
                }
                Err(NoValue::Missing(_) | NoValue::Pending) => {}
                preview => value = preview,
            }
        }
        let closed = traits.paths.iter().filter(|_| matches!(value, Err(NoValue::Unreadable(_))));
        let opener = closed.filter_map(|path| state.could_open(path, true)).max();
        self.doubt = self.doubt.take().max(doubt).max(opener);
        let identity = definition.per_user.then_some(&self.context.identity);
        let mut files: Vec<_> = state.touched_in(&traits).filter(|_| definition.foresee.is_some()).collect();
        files.sort_by_key(|(_, origin)| Reverse(*origin));
        for patch in state.patches_for(fact, identity) {
            while let Some(file) = files.pop_if(|(_, origin)| **origin <= patch.origin) {
                value = self.foresee(fact, &definition, value, file);
            }
            let patched = match &patch.expected {
                Expected::Value(expected) => Ok(expected.clone()),
                Expected::Function(update) => value.clone().and_then(|old| {
                    let args: Variadic<Value> = [old].into_iter().chain(fact.args.iter().cloned()).collect();
                    Ok(Some(update.call::<Value>(args)?).filter(Value::is_truthy).unwrap_or(false.into()))
                }),
            };
            if patched.as_ref().ok() != value.as_ref().ok() {
                self.author = self.author.take().max(Some(patch.origin.clone()));
                self.doubt = self.doubt.take().max(patch.uncertain.then(|| patch.origin.clone()));
            }
            value = patched;
        }
        files.into_iter().rev().fold(value, |value, file| self.foresee(fact, &definition, value, file))
    }

    /// What a fact says that it becomes after a planned change to one of its files.
    fn foresee(
        &mut self,
        fact: &Named,
        definition: &FactDefinition,
        old: Result<Value, NoValue>,
        (path, origin): (&Path, &Origin),
    ) -> Result<Value, NoValue> {
        let Some(foresee) = &definition.foresee else { return old };
        let old = old?;
        let query = FileQuery { path: path.to_owned(), follow: false, detail: Detail::Stat, tree: false, like: None };
        let node = match self.files(None).answer(&query) {
            Ok((node, _)) => node,
            Err(NoValue::Pending) => return Err(NoValue::Pending),
            Err(_) => {
                self.doubt = self.doubt.take().max(Some(origin.clone()));
                return Ok(old);
            }
        };
        let args: Variadic<Value> = [old.clone(), node].into_iter().chain(fact.args.iter().cloned()).collect();
        let new = Some(foresee.call::<Value>(args)?).filter(Value::is_truthy).unwrap_or(false.into());
        if new != old {
            self.author = self.author.take().max(Some(origin.clone()));
            self.doubt = self.doubt.take().max(self.state.doubt_about_path(path, false));
        }
        Ok(new)
    }

    fn cached(&mut self, fact: &Arc<Named>, definition: &FactDefinition, preview: bool) -> Result<Value, NoValue> {
        // Only a user's own command runs in `_chdir`, which need not exist yet.
        let context = match self.context.chdir.is_some() && !definition.volatile {
            true => Arc::new(Context { chdir: None, ..(**self.context).clone() }),
            false => self.context.clone(),
        };
        let key = FactKey { context, fact: fact.key.clone(), preview };
        if let Some(replay) = &self.session.replay {
            return replay.fact(&key);
        }
        let reading = self.session.reading(&key);
        if reading.is_none_or(|reading| reading.stale) {
            self.pending.facts.insert(key, WantedFact { fact: fact.clone(), volatile: definition.volatile });
        }
        reading.ok_or(NoValue::Pending)?.value.clone()
    }

    fn derive(&mut self, fact: &Arc<Named>, definition: &FactDefinition) -> Result<Value, NoValue> {
        self.session.note_derived(fact);
        let mut read = Vec::new();
        let sources = self.sources(fact, definition, &mut read)?;
        let parse = || definition.parse.call::<Value>((sources, fact.arguments()));
        let value = if definition.large {
            let input = Value::list(read.into_iter().map(|(_, value)| value));
            self.script.large_facts.derived.get_or_make(&fact.key, input, parse)?
        } else {
            parse()?
        };
        Ok(if value.is_nil() { false.into() } else { value })
    }

    fn sources(
        &mut self,
        fact: &Named,
        definition: &FactDefinition,
        read: &mut Vec<(Fact, Value)>,
    ) -> Result<mlua::Value, NoValue> {
        let Some(from) = &definition.from else { return Ok(mlua::Nil) };
        if self.depth == DEEPEST_DERIVATION {
            return Err(mlua::Error::runtime(format!("the fact {} is derived from itself", fact.name)).into());
        }
        let facts = from.call(fact.arguments())?;
        self.depth += 1;
        let values = self.read_all(facts, read);
        self.depth -= 1;
        values
    }

    /// Adds to `stale` what must be read again for the selected facts to be fresh.
    pub fn select(&mut self, selector: &Selector, stale: &mut Stale) {
        // Naming a fact is not reading it.
        let before = (self.doubt.clone(), self.author.clone(), self.volatile);
        match selector {
            Selector::Everything => stale.everything = true,
            Selector::Family(family) => {
                stale.all_files |= family.is_empty() || family.split('.').next() == Some("files");
                stale.families.push(family.clone());
                for derived in self.session.derived_in(family) {
                    self.select(&Selector::One(Fact::Named(derived)), stale);
                }
            }
            Selector::One(Fact::File(query)) => {
                for follow in [false, query.follow] {
                    let paths = match self.files(None).locate(&query.path, follow, Detail::Stat) {
                        Ok(at) => vec![at.named, at.path],
                        Err(_) => vec![query.path.clone()],
                    };
                    stale.paths.extend(paths.into_iter().map(|path| ChangedPath { path, tree: true }));
                }
            }
            Selector::One(Fact::Named(fact)) => {
                stale.keys.push(fact.key.clone());
                let mut sources = Vec::new();
                if let Ok(definition) = self.script.definition(&fact.name) {
                    let _ = self.sources(fact, &definition, &mut sources);
                }
                self.depth += 1;
                sources.into_iter().for_each(|(source, _)| self.select(&Selector::One(source), stale));
                self.depth -= 1;
            }
        }
        (self.doubt, self.author, self.volatile) = before;
    }
}
