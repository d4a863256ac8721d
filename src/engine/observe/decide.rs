//! One step against a view of the host: what it observes, and the change set that its plan comes to.

use std::collections::VecDeque;

use super::change_set::{Action, ChangeSet};
use super::guarded;
use super::inputs::change_inputs;
use super::view::{View, is_stable};
use crate::connect::Target;
use crate::engine::command::input;
use crate::engine::files::{self, Overlay, PlannedFileAction};
use crate::engine::session::ChangedPath;
use crate::event::{Change, ChangeKind};
use crate::model::{
    ActionSpec, Call, ChangeSpec, CommandSpec, Fact, FileActionSpec, NoValue, Selector, Step, UndoHandlers, Verdict,
    barred_from_undo,
};
use crate::script::api::Observation;
use crate::shell::{Command, Detail, FileAction, FileActionKind, Request, is_read_at_login};
use crate::value::{Diff, Value, redact_diff};

const NO_REBOOT: &str = "only a host that is reached by SSH can be rebooted; this one shares the controller's kernel";
const LEFT_BY_UNDO: &str = "undo leaves files as they were before the run";
/// What Linux takes as `NAME=value` with its closing NUL.
const LARGEST_VARIABLE: usize = 128 << 10;

pub struct Decision {
    pub verdict: Result<Verdict<Box<ChangeSet>>, NoValue>,
    /// If observing succeeded.
    pub observation: Option<Observation>,
    pub read: Vec<(Fact, Value)>,
}

impl Decision {
    pub fn change_set(&self) -> Option<&ChangeSet> {
        if let Ok(Verdict::Act(set)) = &self.verdict { Some(set) } else { None }
    }

    /// Nothing is planned on top of a step once it is sent, and a tree's overlay is large.
    pub fn drop_overlay(&mut self) {
        if let Ok(Verdict::Act(set)) = &mut self.verdict {
            set.overlay = Overlay::default();
        }
    }
}

pub fn decide(view: &mut View, call: &Call, step: &Step) -> Decision {
    let mut read = Vec::new();
    view.session.source.note_call(call);
    let observation = view.observe(step, &mut read);
    let verdict = observation.as_ref().map_err(Clone::clone).and_then(|observation| {
        check_for_undo(view, call, None)?;
        Ok(match observation.plan(view.script)? {
            Verdict::Right(reason) => Verdict::Right(reason),
            Verdict::Steps(steps) => Verdict::Steps(steps),
            Verdict::Act(changes) => match change_set(view, call, changes, &read)? {
                set if would_redo_the_run(view, call, &set) => Verdict::Right(LEFT_BY_UNDO.to_owned()),
                set => Verdict::Act(set),
            },
        })
    });
    // Undo may have removed its source, as it does the download that a handler unpacked.
    let verdict = verdict.or_else(|why| match why {
        NoValue::Missing(_) if undo_of(view, call).is_some() && call.operation.starts_with("files.") => {
            Ok(Verdict::Right(LEFT_BY_UNDO.to_owned()))
        }
        why => Err(why),
    });
    Decision { verdict, observation: observation.ok(), read }
}

fn change_set(
    view: &mut View,
    call: &Call,
    mut changes: Vec<ChangeSpec>,
    read: &[(Fact, Value)],
) -> Result<Box<ChangeSet>, NoValue> {
    let (mut set, settings) = (Box::<ChangeSet>::default(), &call.settings);
    set.actions.reserve_exact(changes.iter().map(|change| change.run.len()).sum());
    let mut recent = VecDeque::new();
    for change in &mut changes {
        let first_action = set.actions.len();
        for action in std::mem::take(&mut change.run) {
            let action = match action {
                ActionSpec::File(spec) => Action::File(foresee(&mut set, view, call, &spec)?),
                ActionSpec::Run(spec) => command(view, call, &spec).map(|command| Action::Run(spec, command.into()))?,
            };
            set.actions.push(action);
        }
        let says_what_it_leaves = !change.expect.is_empty() || !change.leaves.is_empty();
        for left in std::mem::take(&mut change.leaves) {
            match foresee(&mut set, view, call, &left) {
                Ok(left) => set.rechecked.paths.extend(left.effects.iter().map(|at| ChangedPath::tree(&at.path))),
                Err(why @ (NoValue::Pending | NoValue::Script(_))) => return Err(why),
                // The command may cope with what the plan cannot model.
                Err(_) => {}
            }
        }
        describe(view, call, &mut change.shown, &set.actions[first_action..]);
        [&mut change.shown.before, &mut change.shown.after].into_iter().for_each(|shown| share(shown, &mut recent));
        if set.actions[first_action..].iter().any(|action| action.as_command().is_some()) {
            let own = read.iter().filter(|(fact, _)| !is_stable(view.script, fact));
            let own: Vec<_> = own.map(|(fact, _)| Selector::One(fact.clone())).collect();
            let unsaid = if says_what_it_leaves { &[] } else { &own[..] };
            view.select(change.stale.as_deref().unwrap_or(unsaid), &mut set.unforeseen);
            view.select(&own, &mut set.rechecked);
            set.rechecked.everything |= change.stale.is_none() && settings.refresh.is_none();
            set.is_opaque |= change.stale.is_none() || set.unforeseen.everything;
        }
        view.select(change.expect.iter().map(|(selector, _)| selector), &mut set.rechecked);
        let rechecked = Vec::from_iter(change.rechecks.iter().map(|recheck| Selector::One(recheck.fact.clone())));
        view.select(&rechecked, &mut set.rechecked);
        set.needs_login |= change.login;
    }
    set.changes = changes;
    view.select(settings.refresh.iter().flatten(), &mut set.unforeseen);
    view.select(&Vec::from_iter(settings.watch.iter().cloned().map(Selector::One)), &mut set.rechecked);
    set.rechecked.volatile = settings.refresh.is_none();
    set.needs_login |= !set.runs_commands() && set.changed_paths().any(|changed| is_read_at_login(&changed.path));
    guarded::check(call, &set)?;
    check_jobs(view, call, &set)?;
    Ok(set)
}

/// Most changes of a tree show the same attributes as one shortly before, and can share its memory.
fn share(shown: &mut Value, recent: &mut VecDeque<Value>) {
    const MOST_RECENT: usize = 8;
    if !shown.as_map().is_some_and(|map| map.values().all(|it| it.as_bytes().is_some())) {
        return;
    } else if let Some(earlier) = recent.iter().position(|it| it == shown).and_then(|place| recent.remove(place)) {
        *shown = earlier;
    }
    recent.push_front(shown.clone());
    recent.truncate(MOST_RECENT);
}

fn check_for_undo(view: &View, call: &Call, command: Option<&CommandSpec>) -> Result<(), NoValue> {
    let barred = view.run.undo.as_ref().and_then(|_| barred_from_undo(call, command));
    barred.map_or(Ok(()), |why| Err(NoValue::Unreadable(why.to_owned())))
}

/// The undo that restores the files of the host that this call acts on.
fn undo_of<'a>(view: &'a View, call: &Call) -> Option<&'a UndoHandlers> {
    view.session.undo.as_ref().filter(|_| call.target().is_none())
}

/// An undo's handlers come from the script of the release that it takes back, so their files are that release's.
fn would_redo_the_run(view: &View, call: &Call, set: &ChangeSet) -> bool {
    let Some(undo) = undo_of(view, call) else { return false };
    let is_logged = |action: &Action| action.as_command().is_none_or(|spec| spec.command.undo.is_some());
    let lasts = |action: &Action| match action {
        Action::Run(..) => true,
        Action::File(file) => {
            !matches!(file.kind(), None | Some(FileActionKind::Touch { .. }))
                && file.effects.iter().any(|effect| !undo.may_change(&effect.path, file.written()))
        }
    };
    set.actions.iter().all(is_logged) && set.actions.iter().any(lasts)
}

fn check_jobs(view: &View, call: &Call, set: &ChangeSet) -> Result<(), NoValue> {
    let mut commands = set.actions.iter().filter_map(Action::as_command);
    let has_job = commands.any(|spec| spec.reconnect.is_none() && set.detaches(call, spec));
    match has_job.then(|| view.session.shell.logout_problem(&call.settings.context.identity)).flatten() {
        Some(why) => Err(NoValue::script(format!(
            "\"{}\" is a job, and could not outlive the connection to {}: {why}, or `_detach = false`",
            call.label, view.session.host.name
        ))),
        None => Ok(()),
    }
}

fn command(view: &View, call: &Call, spec: &CommandSpec) -> Result<Command, NoValue> {
    check_for_undo(view, call, Some(spec))?;
    if spec.reconnect.is_some() && !matches!(view.session.host.target, Target::Ssh(_)) {
        return Err(NoValue::Unreadable(NO_REBOOT.to_owned()));
    }
    let stdin = match input(&spec.stdin)? {
        None => input(&call.settings.stdin)?,
        Some(own) if spec.shares_stdin => Some([own, input(&call.settings.stdin)?.unwrap_or_default()].concat().into()),
        own => own,
    };
    let command = Command { stdin, ..spec.for_call(call) };
    match command.env.iter().find(|(name, value)| name.len() + value.len() + 2 > LARGEST_VARIABLE) {
        Some((name, _)) => Err(NoValue::Unreadable(format!(
            "the variable {name} is over 128 KiB, which no program can be started with; pass it in `_stdin`"
        ))),
        None => Ok(command),
    }
}

fn foresee(
    set: &mut ChangeSet,
    view: &mut View,
    call: &Call,
    spec: &FileActionSpec,
) -> Result<PlannedFileAction, NoValue> {
    let action = files::foresee(&mut view.files(Some(&set.overlay)), spec, call.has_secret)?;
    for effect in &action.effects {
        set.overlay.apply(effect, &call.origin);
        set.foreseen.push(ChangedPath { path: effect.path.clone(), tree: effect.replaces_tree });
        set.unforeseen.paths.extend(effect.unknown_below.then(|| ChangedPath::tree(&effect.path)));
    }
    if let Some(effect) = action.effects.first().filter(|effect| effect.path != action.named) {
        set.foreseen.push(ChangedPath { path: action.named.clone(), tree: effect.replaces_tree });
    }
    Ok(action)
}

/// Fills in what the operation left to the engine: the target, a file's attributes and its diff.
fn describe(view: &mut View, call: &Call, change: &mut Change, actions: &[Action]) {
    let file_actions = || actions.iter().filter_map(Action::as_file);
    let main = file_actions().rfind(|action| action.written().is_some()).or(file_actions().next_back());
    if change.target.is_empty() {
        let command = actions.first().and_then(Action::as_command).map(CommandSpec::shown);
        change.target =
            main.map(|action| action.named.display().to_string()).or(command).unwrap_or(call.label.to_string());
    }
    // A diff needs the old content. Where that cannot be read, there is only no diff.
    if let Some(action @ PlannedFileAction { request: Request::File(FileAction { path, .. }), .. }) = main
        && files::show(change, action, call, &view.run.diffs)
        && let Ok(old) = view.files(None).locate(path, false, Detail::Content)
    {
        (change.before, change.after) = (Value::Nil, Value::Nil);
        files::show(change, &PlannedFileAction { before: old.node, ..action.clone() }, call, &view.run.diffs);
    }
    // The old entry is gone by the time of the action that makes the new one.
    if change.action == ChangeKind::Replace && change.before.is_nil() {
        let mut at_target = file_actions().filter(|action| main.is_some_and(|main| main.named == action.named));
        change.before = files::or_nil(files::attributes(at_target.find_map(|action| action.before.as_deref())));
    }
    if view.run.keeps_inputs {
        // A diff says all that happens to its file, whatever else the file holds by then.
        let is_whole = !change.is_diff_partial
            && change.diff.as_ref().map(Diff::text).is_some_and(|diff| redact_diff(&diff) == diff);
        change.inputs = change_inputs(&view.session.host, call, actions, main.filter(|_| is_whole));
    }
}
