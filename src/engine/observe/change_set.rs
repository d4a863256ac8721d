//! The changes of one step, made concrete: what to send, what that leaves on the host, and which facts it affects.

use super::patches::Patch;
use super::planned_state::PlannedState;
use crate::engine::files::{Overlay, PlannedFileAction};
use crate::engine::session::{ChangedPath, Stale};
use crate::event::{Change, ChangeKind};
use crate::model::{Call, ChangeSpec, CommandSpec, Expected, Reason, Selector, Tense, default_reason};
use crate::shell::Command;

pub enum Action {
    /// With the call's settings applied.
    Run(Box<CommandSpec>, Box<Command>),
    File(PlannedFileAction),
}

impl Action {
    pub fn as_file(&self) -> Option<&PlannedFileAction> {
        if let Self::File(action) = self { Some(action) } else { None }
    }

    pub fn as_command(&self) -> Option<&CommandSpec> {
        if let Self::Run(spec, _) = self { Some(spec) } else { None }
    }
}

#[derive(Default)]
pub struct ChangeSet {
    /// Their `run` and `leaves` have become `actions` and `overlay`.
    pub changes: Vec<ChangeSpec>,
    pub actions: Vec<Action>,
    pub overlay: Overlay,
    /// The paths that it changes in ways that the plan knows.
    pub foreseen: Vec<ChangedPath>,
    /// What its commands change in ways that the plan does not know.
    pub unforeseen: Stale,
    /// What is read again afterwards, although the plan has no doubt of it.
    pub rechecked: Stale,
    /// It might supply anything, as a package or a shell command does.
    pub is_opaque: bool,
    pub needs_login: bool,
}

impl ChangeSet {
    pub fn changed_paths(&self) -> impl Iterator<Item = &ChangedPath> {
        self.foreseen.iter().chain(&self.unforeseen.paths)
    }

    /// What is stale afterwards: for facts, and for files, of which those of its file actions are read back.
    pub fn stale(&self) -> (Stale, Stale) {
        let mut files = self.rechecked.clone();
        files.add(&self.unforeseen);
        (Stale { paths: [&self.foreseen[..], &files.paths].concat(), ..files.clone() }, files)
    }

    /// `uncertain` says that the changes may not happen at all.
    pub fn apply(&self, state: &mut PlannedState, call: &Call, uncertain: bool) {
        let (origin, identity) = (&call.origin, &call.settings.context.identity);
        state.files.add(&self.overlay);
        let families = Vec::from_iter(self.expectations().filter_map(|(selector, _)| match selector {
            Selector::Family { name, .. } => Some(name.clone()),
            _ => None,
        }));
        self.changed_paths().for_each(|changed| state.change_path(changed, &families, origin));
        state.doubt(&self.unforeseen, origin);
        let doubtful = self.overlay.paths.keys().filter(|_| uncertain);
        state.path_doubts.extend(doubtful.map(|path| (path.clone(), origin.clone())));
        for (selector, expected) in self.expectations() {
            let (expected, identity, origin) = (expected.clone(), identity.clone(), origin.clone());
            state.patches.add(selector, Patch { expected, identity, origin, uncertain });
        }
        if self.is_opaque {
            state.last_opaque_change = Some(origin.clone());
        }
        if self.needs_login && self.runs_commands() {
            state.last_login_change = Some(origin.clone());
        }
    }

    pub fn runs_commands(&self) -> bool {
        self.actions.iter().any(|action| action.as_command().is_some())
    }

    /// The host can tell by its postcondition whether it has worked, and the plan knows all that it does.
    pub fn is_checked_by_host(&self) -> bool {
        let has_postcondition = self.changes.last().is_some_and(|change| change.postcondition.is_some());
        has_postcondition
            && !self.is_opaque
            && !self.needs_login
            && self.changes.iter().all(|it| it.rechecks.is_empty())
    }

    pub fn file_actions(&self) -> impl Iterator<Item = &PlannedFileAction> {
        self.actions.iter().filter_map(Action::as_file)
    }

    /// Actions are wanted every time, so they are exempt from converging.
    pub fn state_changes(&self) -> impl Iterator<Item = &ChangeSpec> {
        self.changes.iter().filter(|change| change.shown.action != ChangeKind::Run)
    }

    pub fn is_only_actions(&self) -> bool {
        self.state_changes().next().is_none()
    }

    /// Whether a command runs as a job. A handler's action does, so that a run which dies during a
    /// restart is followed by one that knows whether it happened.
    pub fn detaches(&self, call: &Call, spec: &CommandSpec) -> bool {
        let is_at_home = call.settings.on.is_none() || call.job_owner.is_some();
        let is_handlers_action = call.handler().is_some() && is_at_home && self.is_only_actions();
        call.settings.detach.unwrap_or(spec.detach || (is_handlers_action && spec.retry.is_none()))
    }

    pub fn expectations(&self) -> impl Iterator<Item = &(Selector, Expected)> {
        self.changes.iter().flat_map(|change| &change.expect)
    }

    pub fn shown(&self) -> impl Iterator<Item = Change> {
        self.changes.iter().map(|change| change.shown.clone())
    }

    pub fn reason_in_dry_run(&self) -> Reason {
        format!("it is a dry run, and would act: {}", self.reason(Tense::Present).into_text()).into()
    }

    pub fn reason(&self, tense: Tense) -> Reason {
        let given: Vec<&str> = self.changes.iter().filter_map(|change| change.reason.as_deref()).collect();
        match (given.as_slice(), self.changes.as_slice()) {
            ([], [only]) => default_reason(&only.shown, tense),
            ([], all) => crate::text::count(all.len(), "change").into(),
            (given, _) => given.join("; ").into(),
        }
    }
}
