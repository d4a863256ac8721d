//! The changes that an operation's `plan` returned, made concrete: what to send, what that leaves
//! on the host, and which facts it makes stale.

mod change;
mod inputs;
mod shown;

use mlua::{FromLua, Table};

pub use change::{Change, listed, shown_change};
pub use inputs::call_inputs;
use shown::describe;
pub use shown::{Tense, default_reason};

use super::command::Spec;
use super::facts::{ChangedPath, NoValue, Stale, View, is_stable};
use super::files::{self, Overlay, PlannedFileAction};
use super::planned_state::Expected;
use super::task::Task;
use crate::connect::Target;
use crate::event::{self, ChangeKind};
use crate::script::api::{Fact, Selector};
use crate::shell;
use crate::value::Value;

/// A login reads these, so a later command must get a new one.
const READ_AT_LOGIN: &[&str] =
    &["/etc/environment", "/etc/group", "/etc/default/locale", "/etc/security", "/etc/sudoers", "/etc/sudoers.d"];

pub enum Action {
    Run(Box<Spec>, shell::Command),
    File(PlannedFileAction),
}

#[derive(Default)]
pub struct ChangeSet {
    pub changes: Vec<Change>,
    pub actions: Vec<Action>,
    pub overlay: Overlay,
    /// To read again after execution, apart from the files that `actions` name.
    pub stale: Stale,
    /// What commands change, and the plan cannot foresee.
    pub doubts: Stale,
    /// The paths in `stale` that commands change.
    pub unread: Stale,
    /// The paths that it changes, without those that it only reads again.
    pub touched: Vec<ChangedPath>,
    pub is_opaque: bool,
    pub needs_login: bool,
}

/// What an operation observed, for `expect` to name by key.
pub struct Observation<'a> {
    pub facts: &'a Table,
    pub read: &'a [(Fact, Value)],
}

impl ChangeSet {
    pub fn new(view: &mut View, task: &Task, changes: Vec<Table>, observed: &Observation) -> Result<Self, NoValue> {
        let mut work = Self::default();
        for table in changes {
            work.add(view, task, &table, observed)?;
        }
        for selector in task.call.refresh.iter().flatten() {
            view.select(selector, &mut work.doubts);
        }
        for fact in &task.call.watch {
            view.select(&Selector::One(fact.clone()), &mut work.unread);
        }
        work.touched = [work.stale.paths.as_slice(), &work.doubts.paths].concat();
        work.unread.add(&work.doubts);
        work.stale.add(&work.unread);
        work.stale.volatile = task.call.refresh.is_none();
        let read_at_login = |touched: &ChangedPath| READ_AT_LOGIN.iter().any(|path| touched.path.starts_with(path));
        work.needs_login |= !work.runs_commands() && work.stale.paths.iter().any(read_at_login);
        Ok(work)
    }

    fn add(&mut self, view: &mut View, task: &Task, table: &Table, observed: &Observation) -> Result<(), NoValue> {
        let mut change = Change::parse(view, table, observed)?;
        let first_action = self.actions.len();
        for action in listed(table.get("run")?)? {
            let action = match action.contains_key("fs")? {
                true => Action::File(self.foresee(view, task, action)?),
                false => {
                    let spec = Spec::parse(&action)?;
                    if spec.reconnect.is_some() && !matches!(view.session.host.target, Target::Ssh(_)) {
                        return Err(NoValue::Unreadable("only a host that is reached by SSH can be rebooted; this one shares the controller's kernel".to_owned()));
                    }
                    let command =
                        shell::Command { label: spec.listed_as(&task.call.label), ..spec.under(&task.options)? };
                    Action::Run(Box::new(spec), command)
                }
            };
            self.actions.push(action);
        }
        let leaves = listed(table.get("leaves")?)?;
        let foreseen = !change.expect.is_empty() || !leaves.is_empty();
        for left in leaves {
            match self.foresee(view, task, left) {
                Ok(left) => self
                    .unread
                    .paths
                    .extend(left.effects.into_iter().map(|effect| ChangedPath { path: effect.path, tree: true })),
                Err(no_value @ (NoValue::Pending | NoValue::Script(_))) => return Err(no_value),
                // The command may cope with what the plan cannot model.
                Err(_) => {}
            }
        }
        let actions = self.actions.get(first_action..).unwrap_or_default();
        describe(view, task, &mut change.shown, actions);
        if actions.iter().any(|action| matches!(action, Action::Run(..))) {
            self.add_staleness(view, task, table.get("stale")?, foreseen, observed)?;
        }
        for (selector, _) in &change.expect {
            view.select(selector, &mut self.unread);
        }
        self.needs_login |= table.get::<bool>("login")?;
        self.changes.push(change);
        Ok(())
    }

    fn add_staleness(
        &mut self,
        view: &mut View,
        task: &Task,
        named: mlua::Value,
        foreseen: bool,
        observed: &Observation,
    ) -> Result<(), NoValue> {
        let lua = &view.script.lua;
        let own: Vec<_> = observed
            .read
            .iter()
            .filter(|(fact, _)| !is_stable(view.script, fact))
            .map(|(fact, _)| Selector::One(fact.clone()))
            .collect();
        let selectors = match named {
            mlua::Value::Nil => {
                self.is_opaque = true;
                self.unread.everything |= task.call.refresh.is_none();
                if foreseen { Vec::new() } else { own.clone() }
            }
            mlua::Value::Table(list) if list.metatable().is_none() => Vec::from_lua(mlua::Value::Table(list), lua)?,
            one => vec![Selector::from_lua(one, lua)?],
        };
        selectors.iter().for_each(|selector| view.select(selector, &mut self.doubts));
        own.iter().for_each(|selector| view.select(selector, &mut self.unread));
        self.is_opaque |= self.doubts.everything;
        Ok(())
    }

    fn foresee(&mut self, view: &mut View, task: &Task, action: Table) -> Result<PlannedFileAction, NoValue> {
        let action = Value::from_lua(mlua::Value::Table(action), &view.script.lua)?;
        let foreseen = files::foresee(&mut view.files(Some(&self.overlay)), &action)?;
        for effect in &foreseen.effects {
            self.overlay.apply(effect, &task.origin);
            self.stale.paths.push(ChangedPath { path: effect.path.clone(), tree: effect.replaces_tree });
            if effect.unknown_below {
                self.doubts.paths.push(ChangedPath { path: effect.path.clone(), tree: true });
            }
        }
        if let Some(effect) = foreseen.effects.first().filter(|effect| effect.path != foreseen.named) {
            self.stale.paths.push(ChangedPath { path: foreseen.named.clone(), tree: effect.replaces_tree });
        }
        Ok(foreseen)
    }

    pub fn runs_commands(&self) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::Run(..)))
    }

    pub fn file_actions(&self) -> impl Iterator<Item = &PlannedFileAction> {
        self.actions.iter().filter_map(|action| if let Action::File(action) = action { Some(action) } else { None })
    }

    /// Actions are wanted every time, so they are exempt from converging.
    pub fn state_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.shown.action != ChangeKind::Run)
    }

    pub fn expectations(&self) -> impl Iterator<Item = &(Selector, Expected)> {
        self.changes.iter().flat_map(|change| &change.expect)
    }

    pub fn shown(&self) -> impl Iterator<Item = event::Change> {
        self.changes.iter().map(|change| change.shown.clone())
    }

    pub fn reason(&self, tense: Tense) -> String {
        let given: Vec<&str> = self.changes.iter().filter_map(|change| change.reason.as_deref()).collect();
        match (given.as_slice(), self.changes.as_slice()) {
            ([], [only]) => default_reason(&only.shown, tense),
            ([], all) => crate::text::count(all.len(), "change"),
            (given, _) => given.join("; "),
        }
    }
}
