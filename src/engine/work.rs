//! The changes that an operation's `plan` returned, made concrete: what to send, what that leaves
//! on the host, and which facts it makes stale.

use std::sync::Arc;

use mlua::{FromLua, Function, Table};

use super::command::Spec;
use super::facts::{Gap, Stale, Touched, View};
use super::files::{self, Foreseen, Overlay};
use super::forecast::Expected;
use super::task::Task;
use crate::connect::Target;
use crate::event::{self, Action};
use crate::script::api::{Fact, Selector};
use crate::shell::{self, Detail};
use crate::value::{Content, Value};

/// A login reads these, so a later command must get a new one.
const READ_AT_LOGIN: &[&str] =
    &["/etc/environment", "/etc/group", "/etc/default/locale", "/etc/security", "/etc/sudoers", "/etc/sudoers.d"];

pub enum Deed {
    Run(Box<Spec>, shell::Command),
    File(Foreseen),
}

pub struct Change {
    pub shown: event::Change,
    pub reason: Option<String>,
    /// Why only execution can tell whether it is needed.
    pub maybe: Option<String>,
    /// It acts whatever the facts turn out to be.
    pub surely: bool,
    /// An action that counts as a change only if the observation differs afterwards.
    pub watch: bool,
    pub changed_if: Option<Function>,
    pub verify: Option<Function>,
    expect: Vec<(Selector, Expected)>,
}

#[derive(Default)]
pub struct Work {
    pub changes: Vec<Change>,
    pub deeds: Vec<Deed>,
    pub overlay: Overlay,
    /// To read again after execution, apart from the files that `deeds` name.
    pub stale: Stale,
    /// What commands change, and the plan cannot foresee.
    pub doubts: Stale,
    /// The paths in `stale` that commands change.
    pub unread: Stale,
    /// The paths that it changes, without those that it only reads again.
    pub touched: Vec<Touched>,
    pub supplies: bool,
    pub needs_login: bool,
}

/// What an operation observed, for `expect` to name by key.
pub struct Observation<'a> {
    pub facts: &'a Table,
    pub read: &'a [(Fact, Value)],
}

impl Work {
    pub fn new(view: &mut View, task: &Task, changes: Vec<Table>, observed: &Observation) -> Result<Self, Gap> {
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
        let read_at_login = |touched: &Touched| READ_AT_LOGIN.iter().any(|path| touched.path.starts_with(path));
        work.needs_login |= !work.runs_commands() && work.stale.paths.iter().any(read_at_login);
        Ok(work)
    }

    fn add(&mut self, view: &mut View, task: &Task, table: &Table, observed: &Observation) -> Result<(), Gap> {
        let mut change = Change::parse(view, table, observed)?;
        let first_deed = self.deeds.len();
        for deed in listed(table.get("run")?)? {
            let deed = match deed.contains_key("fs")? {
                true => Deed::File(self.foresee(view, task, deed)?),
                false => {
                    let spec = Spec::parse(&deed)?;
                    if spec.reconnect.is_some() && !matches!(view.machine.host.target, Target::Ssh(_)) {
                        return Err(Gap::Unreadable("only a host that is reached by SSH can be rebooted; this one shares the controller's kernel".to_owned()));
                    }
                    let command = spec.under(&task.options)?;
                    Deed::Run(Box::new(spec), command)
                }
            };
            self.deeds.push(deed);
        }
        let leaves = listed(table.get("leaves")?)?;
        let foreseen = !change.expect.is_empty() || !leaves.is_empty();
        for left in leaves {
            match self.foresee(view, task, left) {
                Ok(left) => self
                    .unread
                    .paths
                    .extend(left.effects.into_iter().map(|effect| Touched { path: effect.path, tree: true })),
                Err(gap @ (Gap::Wanted | Gap::Script(_))) => return Err(gap),
                // The command may cope with what the plan cannot model.
                Err(_) => {}
            }
        }
        let deeds = self.deeds.get(first_deed..).unwrap_or_default();
        describe(view, task, &mut change.shown, deeds);
        if deeds.iter().any(|deed| matches!(deed, Deed::Run(..))) {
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
    ) -> Result<(), Gap> {
        let lua = &view.script.lua;
        let is_stable = |fact: &Fact| matches!(fact, Fact::Named(named) if view.script.definition(&named.name).is_ok_and(|definition| definition.stable));
        let own: Vec<_> = observed
            .read
            .iter()
            .filter(|(fact, _)| !is_stable(fact))
            .map(|(fact, _)| Selector::One(fact.clone()))
            .collect();
        let selectors = match named {
            mlua::Value::Nil => {
                self.supplies = true;
                self.unread.everything |= task.call.refresh.is_none();
                if foreseen { Vec::new() } else { own.clone() }
            }
            mlua::Value::Table(list) if list.metatable().is_none() => Vec::from_lua(mlua::Value::Table(list), lua)?,
            one => vec![Selector::from_lua(one, lua)?],
        };
        selectors.iter().for_each(|selector| view.select(selector, &mut self.doubts));
        own.iter().for_each(|selector| view.select(selector, &mut self.unread));
        self.supplies |= self.doubts.everything;
        Ok(())
    }

    fn foresee(&mut self, view: &mut View, task: &Task, action: Table) -> Result<Foreseen, Gap> {
        let action = Value::from_lua(mlua::Value::Table(action), &view.script.lua)?;
        let foreseen = files::foresee(&mut view.files(Some(&self.overlay)), &action)?;
        for effect in &foreseen.effects {
            self.overlay.apply(effect, &task.origin);
            self.stale.paths.push(Touched { path: effect.path.clone(), tree: effect.replaces_tree });
            if effect.unknown_below {
                self.doubts.paths.push(Touched { path: effect.path.clone(), tree: true });
            }
        }
        if let Some(effect) = foreseen.effects.first().filter(|effect| effect.path != foreseen.named) {
            self.stale.paths.push(Touched { path: foreseen.named.clone(), tree: effect.replaces_tree });
        }
        Ok(foreseen)
    }

    pub fn runs_commands(&self) -> bool {
        self.deeds.iter().any(|deed| matches!(deed, Deed::Run(..)))
    }

    /// Actions are wanted every time, so they are exempt from converging.
    pub fn state_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.shown.action != Action::Run)
    }

    pub fn expectations(&self) -> impl Iterator<Item = &(Selector, Expected)> {
        self.changes.iter().flat_map(|change| &change.expect)
    }

    pub fn shown(&self) -> impl Iterator<Item = event::Change> {
        self.changes.iter().map(|change| change.shown.clone())
    }

    pub fn reason(&self) -> String {
        let given: Vec<&str> = self.changes.iter().filter_map(|change| change.reason.as_deref()).collect();
        match (given.as_slice(), self.changes.as_slice()) {
            ([], [only]) => default_reason(&only.shown),
            ([], all) => crate::text::count(all.len(), "change"),
            (given, _) => given.join("; "),
        }
    }
}

impl Change {
    fn parse(view: &View, table: &Table, observed: &Observation) -> Result<Self, Gap> {
        let lua = &view.script.lua;
        let text = |key| text_field(table, key);
        let mut expect = Vec::new();
        for pair in table.get::<Option<Table>>("expect")?.iter().flat_map(Table::pairs::<mlua::Value, mlua::Value>) {
            let (key, expected) = pair?;
            let facts = if key.is_string() { observed.facts.get(key)? } else { key };
            let expected = match expected {
                mlua::Value::Function(update) => Expected::Function(update),
                value => Expected::Value(Value::from_lua(value, lua)?),
            };
            expect.push((Selector::from_lua(facts, lua)?, expected));
        }
        // A patch to a whole family goes first, so that one to a single fact wins.
        expect.sort_by_key(|(selector, _)| matches!(selector, Selector::One(_)));
        Ok(Self {
            shown: shown_change(table)?,
            reason: text("reason")?,
            maybe: text("maybe")?,
            surely: table.get("surely")?,
            watch: table.get("watch")?,
            changed_if: table.get("changed_if")?,
            verify: table.get("verify")?,
            expect,
        })
    }
}

fn text_field(table: &Table, key: &str) -> mlua::Result<Option<String>> {
    Ok(Some(table.get::<Value>(key)?).filter(Value::is_truthy).map(|text| text.to_string()))
}

pub fn shown_change(table: &Table) -> mlua::Result<event::Change> {
    let action = match text_field(table, "action")?.as_deref() {
        Some("create") => Action::Create,
        Some("update") => Action::Update,
        Some("replace") => Action::Replace,
        Some("delete") => Action::Delete,
        Some("run") => Action::Run,
        _ => {
            return Err(mlua::Error::runtime(
                "expected nothing, a change such as change.create { ... }, or a list of them",
            ));
        }
    };
    let (target, before, after) =
        (text_field(table, "target")?.unwrap_or_default(), table.get("before")?, table.get("after")?);
    Ok(event::Change { action, target, before, after, diff: None, hidden: Value::Nil })
}

/// One command or action, or a list of them.
pub fn listed(value: Option<Table>) -> mlua::Result<Vec<Table>> {
    match value {
        Some(list) if list.raw_get::<mlua::Value>(1)?.is_table() => list.sequence_values().collect(),
        Some(one) if !one.is_empty() => Ok(vec![one]),
        _ => Ok(Vec::new()),
    }
}

/// Fills in what the operation left to the engine: the target, a file's attributes and its diff.
fn describe(view: &mut View, task: &Task, change: &mut event::Change, deeds: &[Deed]) {
    let file_actions =
        || deeds.iter().filter_map(|deed| if let Deed::File(action) = deed { Some(action) } else { None });
    let main = file_actions().filter(|action| action.written().is_some()).last().or(file_actions().next_back());
    if change.target.is_empty() {
        change.target = match (main, deeds.first()) {
            (Some(action), _) => action.named.display().to_string(),
            (_, Some(Deed::Run(spec, _))) => spec.body.to_string(),
            _ => task.call.label.to_string(),
        };
    }
    if let Some(action) = main.filter(|action| !action.effects.is_empty()) {
        let lacks_content = files::show(change, action, task.options.diff, task.secret, &task.run.diffs);
        if let Some((path, _)) = action.written().filter(|_| lacks_content) {
            // Without it there is only no diff.
            if let Ok(read) = view.files(None).locate(path, false, Detail::Content) {
                let action = action.with_before(read.node);
                (change.before, change.after) = (Value::Nil, Value::Nil);
                files::show(change, &action, task.options.diff, task.secret, &task.run.diffs);
            }
        }
    }
    if task.run.keeps_inputs {
        // A diff says all that happens to its file, whatever else the file holds by then.
        let whole_diff = change.diff.as_ref().is_some_and(|diff| !diff.contains(crate::value::Secret::LABEL));
        change.hidden = inputs(view, task, deeds, main.filter(|_| whole_diff));
    }
}

/// All that decides what the change does, for a saved plan to compare.
fn inputs(view: &View, task: &Task, deeds: &[Deed], diffed: Option<&Foreseen>) -> Value {
    let (mut commands, mut contents, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
    for deed in deeds {
        match deed {
            Deed::Run(spec, _) => {
                commands.push(Value::text(spec.body.script()));
                contents.extend([spec.stdin.clone(), Value::Map(Arc::new(spec.env.clone()))]);
            }
            Deed::File(action) => {
                commands.extend(action.validation().map(Value::from));
                let is_diffed = diffed.is_some_and(|diffed| std::ptr::eq(diffed, action));
                if let Some((_, content)) = action.written().filter(|_| !is_diffed) {
                    let guarded =
                        |content: Content| Value::Content(if task.secret { content.into_secret() } else { content });
                    let old_hash = action.before.as_ref().and_then(|old| old.body.sha256);
                    contents.push(guarded(content.clone()));
                    replaced.extend(old_hash.map(|hash| guarded(Content::from_bytes(hash.to_string()))));
                }
            }
        }
    }
    let context = &task.options.context;
    Value::map([
        ("command", Value::list(commands)),
        ("content", Value::list(contents)),
        ("content on the host", Value::list(replaced)),
        ("environment", task.options.env.clone().into()),
        ("input", task.options.stdin.clone()),
        ("handlers", Value::list(task.call.notify.iter().map(|name| name.as_str().into()))),
        ("user or folder", format!("{:?} {:?}", context.identity, context.chdir).into()),
        ("address", view.machine.address().into()),
    ])
}

pub fn default_reason(change: &event::Change) -> String {
    let mut names: Vec<&str> = change.after.as_map().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    if change.diff.is_some() {
        names.insert(0, "content");
    }
    match change.action {
        Action::Create => format!("{} does not exist", change.target),
        Action::Delete => format!("{} exists", change.target),
        Action::Run => "it runs every time".to_owned(),
        _ if names.is_empty() => format!("{} differs", change.target),
        _ => {
            format!("{} of {} {}", names.join(", "), change.target, if names.len() == 1 { "differs" } else { "differ" })
        }
    }
}
