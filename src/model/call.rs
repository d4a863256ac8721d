//! One call of an operation, and the keys that say whether another is the same call.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::fact::fingerprint;
use super::handle::Handle;
use super::settings::{Context, HandlerId, Settings};
use crate::event::{HostName, Operation, Status};
use crate::shell::{Identity, Notifier, OwedHandler, ScriptId};
use crate::source::Source;
use crate::value::{Author, Digest, Packed, Value, redact_by};

/// Where a call was made. Later calls are greater.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// Among the calls of one evaluation, from 1.
    pub index: usize,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    With,
    Role(Arc<str>),
    Stage(Arc<str>),
    /// With whether the handler has no other declaration.
    Handler {
        id: HandlerId,
        is_only: bool,
    },
    /// The body of a `try`, and whether a `rescue` answers a failure there.
    Try {
        is_rescued: bool,
        has_always: bool,
    },
    Rescue {
        has_always: bool,
    },
    Always,
    Guarded {
        has_revert: bool,
    },
    Owned {
        name: Arc<str>,
        adopts: bool,
    },
    /// Around the call that removes the resource with this key.
    Removal(Arc<str>),
}

/// An operation's definition with its arguments: a whole call, or one part of it.
#[derive(Clone)]
pub struct Step {
    pub handle: Handle,
    /// It has `steps` in place of `plan`.
    pub has_steps: bool,
    /// Its operation adds fields to the result.
    pub has_results: bool,
    /// What it observes, and what it creates, needs no service to be up.
    pub is_independent: bool,
}

/// Why a call has nothing to observe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoStep {
    /// Tags leave it out, or it is above the stage at which its host joins. It is not reported.
    NotSelected,
    /// `_if` said no.
    Skipped,
    /// In a plan, its arguments come from a result that only execution gives.
    UnknownArguments,
}

impl NoStep {
    pub const SKIPPED: &str = "`_if` said no";
}

#[derive(Clone, PartialEq)]
pub enum Reason {
    /// An action that gives no reason of its own.
    EveryTime,
    Text(String),
}

impl Reason {
    pub fn into_text(self) -> String {
        if let Self::Text(text) = self { text } else { "it runs every time".to_owned() }
    }
}

impl<T: Into<String>> From<T> for Reason {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// The same for the same call in each evaluation of the script, although its arguments may differ.
pub type CallKey = u64;

/// Two hosts mean the same `_run_once` call if either half agrees: the lines that lead to it, or
/// its own line with its arguments. The line alone would mix up two calls of one role.
pub type RunOnceKey = [CallKey; 2];

#[derive(Clone)]
pub struct Call {
    pub operation: Arc<str>,
    pub label: Arc<str>,
    /// The label that it has without a `name`: the operation, and what it acts on.
    pub subject: Arc<str>,
    pub origin: Origin,
    /// The lines that lead to its own, innermost first.
    pub callers: Vec<Source>,
    /// Outermost first.
    pub blocks: Vec<Block>,
    /// The host whose script made it.
    pub owner: HostName,
    /// The host for which an earlier run started it as a `_run_once` job, if that is another.
    pub job_owner: Option<HostName>,
    /// Those that are data. A path on the controller starts at the project, which may move between runs.
    pub args: Packed,
    /// For a handler's call, text that is equal if the arguments that are not data are the same.
    pub other_args: String,
    /// Its arguments hold a secret, so no file that it writes shows a diff or a hash.
    pub has_secret: bool,
    /// Its operation has `owns`.
    pub may_own: bool,
    /// If so, how many facts and results the script had read when it came here.
    pub answers: usize,
    pub settings: Arc<Settings>,
    pub step: Result<Step, NoStep>,
    /// In a plan, the line whose unknown result decides whether it runs, or with what.
    pub waits_on: Option<Source>,
    /// It is made because of what this run found or did, so the next run may leave it out.
    pub is_conditional: bool,
    // `Numbering` sets the rest.
    pub plan_key: CallKey,
    pub run_once_key: RunOnceKey,
    /// How many calls before it would have had the same job.
    pub job_number: u32,
}

impl Call {
    /// How it reads its facts, and the line that they are read for.
    pub fn site(&self) -> (&Arc<Context>, &Source) {
        (&self.settings.context, self.source())
    }

    pub fn source(&self) -> &Source {
        &self.origin.source
    }

    pub fn handler(&self) -> Option<&HandlerId> {
        self.blocks.iter().find_map(|block| if let Block::Handler { id, .. } = block { Some(id) } else { None })
    }

    pub fn stage(&self) -> Option<&Arc<str>> {
        self.blocks.iter().find_map(|block| if let Block::Stage(name) = block { Some(name) } else { None })
    }

    /// The innermost one's name, and whether it adopts. What runs only now and then belongs to no block around it.
    pub fn owned_block(&self) -> Option<(&Arc<str>, bool)> {
        let is_regular =
            |block: &&Block| !matches!(block, Block::Handler { .. } | Block::Rescue { .. } | Block::Removal(_));
        self.blocks.iter().rev().take_while(is_regular).find_map(|block| match block {
            Block::Owned { name, adopts } => Some((name, *adopts)),
            _ => None,
        })
    }

    /// Of the resource that it removes.
    pub fn pruned_key(&self) -> Option<&str> {
        if let Some(Block::Removal(key)) = self.blocks.last() { Some(key) } else { None }
    }

    /// Whether the next run makes this call too, although its change has been made.
    pub fn is_met_again(&self) -> bool {
        self.handler().is_none() && self.pruned_key().is_none()
    }

    pub fn is_guarded(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, Block::Guarded { .. }))
    }

    pub fn is_rescued(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, Block::Try { is_rescued: true, .. }))
    }

    pub fn is_in_always(&self) -> bool {
        self.blocks.contains(&Block::Always)
    }

    pub fn precedes_always(&self) -> bool {
        let has_always =
            |block: &Block| matches!(block, Block::Try { has_always: true, .. } | Block::Rescue { has_always: true });
        self.blocks.iter().any(has_always)
    }

    /// Each batch of a stage runs its own handlers.
    pub fn runs_once_per_batch(&self) -> bool {
        self.settings.run_once && self.handler().is_some() && self.stage().is_some()
    }

    /// Whether the host goes on if it fails.
    pub fn may_fail(&self) -> bool {
        self.settings.ignore_errors || self.is_rescued()
    }

    /// Its `_on`, unless that names the script's own host.
    pub fn target(&self) -> Option<&str> {
        self.settings.on.as_deref().filter(|target| *target != &*self.owner)
    }

    /// Whether it is simply the next thing to do on the script's own host.
    pub fn is_local(&self) -> bool {
        self.target().is_none() && !self.settings.run_once
    }

    /// Its result needs no more than one try here, with its second look.
    pub fn is_plain(&self) -> bool {
        let settings = &self.settings;
        let is_judged = settings.has_own_change_test() || settings.until.is_some() || settings.refresh.is_some();
        let is_once = settings.retries == 0 && !settings.dry_run;
        // The second look at its last part may not be all that such a call's results need.
        let reads_more = |step: &Step| step.has_results && step.has_steps;
        !is_judged && is_once && self.is_local() && self.step.as_ref().is_ok_and(|step| !reads_more(step))
    }

    /// It needs no service to be up, and a failure of its own can only end its host or its `try`.
    pub fn is_independent(&self) -> bool {
        self.is_plain() && !self.settings.ignore_errors && self.step.as_ref().is_ok_and(|step| step.is_independent)
    }

    /// The same call with another host's login and defaults.
    pub fn on_host(&self, defaults: &Settings) -> Self {
        Self { settings: Arc::new(self.settings.on_host(defaults)), ..self.clone() }
    }

    /// Equal for calls from one line that would do the same, down to their secrets.
    pub(super) fn repeat_key(&self) -> Digest {
        let what = Value::list([self.args.unpack(), self.settings.description(), self.other_args.as_str().into()]);
        Digest::of(format!("{} {} {}", self.source(), self.operation, fingerprint(&what)))
    }

    pub fn job_owner(&self) -> &HostName {
        self.job_owner.as_ref().unwrap_or(&self.owner)
    }

    /// Lasts from one run to the next, even if lines move, and holds no secret. Hosts keep it, so
    /// what goes into it must never change.
    pub fn job_key(&self) -> String {
        let Settings { env, stdin, context, .. } = &*self.settings;
        let what =
            Value::list([(&*self.operation).into(), self.args.unpack(), env.clone().into(), stdin.clone()]).key_text();
        let folder = context.chdir.as_ref().map_or("None".into(), |folder| folder.to_string_lossy());
        let digest = Digest::of(format!("{} {} {what} {folder}", self.job_owner(), self.job_number)).to_string();
        let handler = self.handler().map(|handler| format!("handler-{}-", handler_digest(&handler.name)));
        format!("{}{digest:.20}", handler.unwrap_or_default())
    }

    /// By this a later run finds the call that left a handler owed, and so which declaration it meant. The subject
    /// serves where the arguments have changed, as they often have when a failed run is mended.
    pub(super) fn notifier(&self, id: &HandlerId) -> Notifier {
        // One login is root already where another needs sudo, and both mean the same call.
        let user = self.settings.context.identity.user().filter(|user| *user != "root");
        let identity = user.map_or(Identity::Login, |user| Identity::Sudo { user: user.to_owned(), password: None });
        self.notifier_as(id, &identity)
    }

    /// In the records and logs of earlier versions, the subject also depends on how the call became its user.
    pub(super) fn notifier_as(&self, id: &HandlerId, identity: &Identity) -> Notifier {
        let digest = |text: String| format!("{:.20}", Digest::of(text).to_string());
        let chdir = self.settings.context.chdir.as_deref();
        let place = Value::list([chdir.map(Value::path).into(), self.settings.on.clone().into()]);
        Notifier {
            declaration: id.declaration,
            call: digest(format!("{} {} {}", self.operation, self.args.unpack(), self.settings.description())),
            subject: digest(format!("{} {identity} {place}", self.subject)),
        }
    }

    /// What the host must remember before this call changes anything, for a declaration that it concerns.
    pub fn owed_handler(&self, id: &HandlerId, script: &ScriptId) -> OwedHandler {
        OwedHandler {
            handler: id.name.to_string(),
            notifier: Some(self.notifier(id)),
            script: Some(script.clone()),
            is_chained: !self.is_met_again(),
            run_by: Vec::new(),
        }
    }

    pub fn not_run(&self) -> Operation {
        self.report(Status::NotRun, vec!["the host had stopped".into()])
    }

    pub fn report(&self, status: Status, mut reasons: Vec<Reason>) -> Operation {
        reasons.dedup();
        Operation {
            name: match redact_by(Author::Script, &self.label) {
                Cow::Borrowed(_) => self.label.clone(),
                Cow::Owned(masked) => masked.into(),
            },
            operation: self.operation.clone(),
            source: self.source().to_string().into(),
            status,
            is_unconditional: reasons == [Reason::EveryTime],
            reason: Vec::from_iter(reasons.into_iter().map(Reason::into_text)).join("; ").into(),
            handler: self.handler().map(|handler| handler.name.clone()),
            stage: self.stage().cloned(),
            ..Operation::default()
        }
    }
}

/// How a job's record names its handler.
pub fn handler_digest(name: &str) -> String {
    format!("{:.12}", Digest::of(name).to_string())
}

pub(super) fn hash(of: impl Hash) -> CallKey {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}
