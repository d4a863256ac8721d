//! What an operation's `plan` proposes: changes, each with its commands and file actions.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::call::{Call, Reason, Step};
use super::fact::Selector;
use super::handle::Handle;
use super::number::Number;
use super::recheck::RecheckSpec;
use crate::event::{Change, ChangeKind};
use crate::shell::Command;
use crate::value::{Content, Digest, Value};

/// What an operation makes of its observation.
pub enum Verdict<C> {
    /// With the reason.
    Right(String),
    Steps(Vec<Step>),
    Act(C),
}

/// The reason of an operation that gives none.
pub const ALREADY_RIGHT: &str = "already right";

pub struct ChangeSpec {
    pub shown: Change,
    pub run: Vec<ActionSpec>,
    /// What its commands leave, for planning only.
    pub leaves: Vec<FileActionSpec>,
    /// `None` if it has only the defaults, as each of a tree's many changes has.
    pub terms: Option<Box<ChangeTerms>>,
}

impl Deref for ChangeSpec {
    type Target = ChangeTerms;

    fn deref(&self) -> &ChangeTerms {
        static DEFAULTS: LazyLock<ChangeTerms> = LazyLock::new(ChangeTerms::default);
        self.terms.as_deref().unwrap_or(&DEFAULTS)
    }
}

/// All else that a change may say of itself.
#[derive(Default)]
pub struct ChangeTerms {
    pub reason: Option<String>,
    /// A family comes before a single fact, so that the fact wins.
    pub expect: Vec<(Selector, Expected)>,
    /// `None` if the operation does not say, so that anything might be.
    pub stale: Option<Vec<Selector>>,
    /// Why only execution can tell whether it is needed.
    pub maybe: Option<String>,
    /// It acts whatever the facts turn out to be.
    pub surely: bool,
    /// With this advice, a later line that makes the change necessary again refuses the run.
    pub if_undone: Option<String>,
    /// An action that counts as a change only if the observation differs afterwards.
    pub watch: bool,
    pub changed_if: Option<Handle>,
    pub verify: Option<Handle>,
    pub rechecks: Vec<RecheckSpec>,
    /// Shell text that fails if the steps before it have spoilt what this one was planned on.
    pub precondition: Option<Vec<u8>>,
    /// Shell text that succeeds only if the step's changes so far have worked.
    pub postcondition: Option<Vec<u8>>,
    /// Later commands need a new login.
    pub login: bool,
}

impl ChangeTerms {
    pub fn unless_default(self) -> Option<Box<Self>> {
        let is_default = matches!(&self, Self {
            reason: None,
            expect,
            stale: None,
            maybe: None,
            surely: false,
            if_undone: None,
            watch: false,
            changed_if: None,
            verify: None,
            rechecks,
            precondition: None,
            postcondition: None,
            login: false,
        } if expect.is_empty() && rechecks.is_empty());
        (!is_default).then(|| Box::new(self))
    }
}

#[derive(Clone)]
pub enum Expected {
    Value(Value),
    Function {
        /// From the old value and the fact's arguments to the new value.
        update: Handle,
        /// Names and ids. It leaves a fact as it is unless the arguments or the value hold one of them.
        about: Option<Value>,
    },
}

pub enum ActionSpec {
    Run(Box<CommandSpec>),
    File(Box<FileActionSpec>),
}

pub struct CommandSpec {
    /// With neither the call's settings nor its input yet.
    pub command: Command,
    /// It is shell text that takes arguments, which would mean nothing to the operation's user.
    pub has_arguments: bool,
    /// So it can be planned, but not run.
    pub has_unknown_word: bool,
    /// Its variables with their secrets still marked.
    pub env: Value,
    pub stdin: Value,
    /// The call's input follows its own.
    pub shares_stdin: bool,
    /// The exit code by which it says that what was read has changed since, and that it did nothing.
    pub conflict_code: Option<i32>,
    pub detach: bool,
    /// Run it again while the function names something to wait for.
    pub retry: Option<(Handle, Pace)>,
    /// It ends the connection. Log in again until what the operation observes is different.
    pub reconnect: Option<Pace>,
}

impl CommandSpec {
    pub fn shown(&self) -> String {
        self.command.label.clone().unwrap_or_else(|| self.command.body.to_string())
    }

    /// With the call's settings, apart from its input.
    pub fn for_call(&self, call: &Call) -> Command {
        let (mut command, context) = (self.command.clone(), &call.settings.context);
        command.label = command.label.or_else(|| self.has_arguments.then(|| format!("a step of {}", call.label)));
        command.is_hidden = call.settings.no_log;
        command.label = command.is_hidden.then(|| format!("a step of {}", call.label)).or(command.label);
        command.env.extend(context.env.iter().cloned());
        command.chdir = command.chdir.or_else(|| context.chdir.clone());
        command.timeout = context.timeout.or(command.timeout);
        command.success_codes = call.settings.success_codes.clone().unwrap_or(command.success_codes);
        command
    }
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub delay: Duration,
    pub interval: Duration,
    pub timeout: Duration,
}

pub struct FileActionSpec {
    pub verb: FileVerb,
    pub path: PathBuf,
    /// A link at `path` stands for what it leads to.
    pub follow: bool,
    pub user: Option<Ownership>,
    pub group: Option<Ownership>,
    pub mode: Option<u32>,
    /// Of a write with no `mode`: the one that it sets, unless that would open a secret to all.
    pub default_mode: Option<u32>,
    /// It only describes what a command leaves.
    pub is_left: bool,
}

pub enum FileVerb {
    Write {
        source: WriteSource,
        validate: Option<String>,
    },
    Directory,
    Link(PathBuf),
    HardLink(PathBuf),
    Attributes,
    Touch(Option<i64>),
    Remove,
    Move(PathBuf),
    /// To this path on the controller.
    Fetch(PathBuf),
}

pub enum WriteSource {
    Content(Content),
    HostFile(PathBuf),
    /// Only in `leaves`: a command writes it, and at most its hash is known.
    Command(Option<Digest>),
}

pub struct Ownership {
    /// Unknown while the account is only planned.
    pub id: Number,
    /// What people see in place of the id.
    pub name: Option<Arc<str>>,
}

/// A change that has been made is spoken of in the past.
#[derive(Clone, Copy)]
pub enum Tense {
    Present,
    Past,
}

pub fn default_reason(change: &Change, tense: Tense) -> Reason {
    let mut names: Vec<&str> = change.after.as_map().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    if change.diff.is_some() {
        names.insert(0, "content");
    }
    let target = &change.target;
    let (is_absent, is_present, differs) = match tense {
        Tense::Present if names.len() > 1 => ("does not exist", "exists", "differ"),
        Tense::Present => ("does not exist", "exists", "differs"),
        Tense::Past => ("did not exist", "existed", "differed"),
    };
    Reason::Text(match change.action {
        ChangeKind::Run => return Reason::EveryTime,
        ChangeKind::Create => format!("{target} {is_absent}"),
        ChangeKind::Delete => format!("{target} {is_present}"),
        _ if names.is_empty() => format!("{target} {differs}"),
        _ => format!("{} of {target} {differs}", names.join(", ")),
    })
}

/// A call's plan may also list the changes of steps that only might act.
pub fn is_part_of(intended: &[Change], planned: &[Change]) -> bool {
    let is_same = |one: &Change, other: &Change| {
        (one.action, &one.target, &one.diff) == (other.action, &other.target, &other.diff)
            && fits(&one.after, &other.after)
    };
    let mut planned = planned.iter();
    intended.iter().all(|change| planned.any(|other| is_same(change, other)))
}

pub fn same_changes(one: &[Change], other: &[Change]) -> bool {
    one.len() == other.len() && is_part_of(one, other)
}

/// Equal, where a value that is known after execution fits any.
fn fits(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Unknown(_), _) | (_, Value::Unknown(_)) => true,
        (Value::Map(own), Value::Map(theirs)) => own.keys().chain(theirs.keys()).all(|key| {
            // An owner is shown by name or by id, whichever is known at the time.
            let pair = (one.get(key), other.get(key));
            matches!(pair, (Value::Int(_), Value::Text(_)) | (Value::Text(_), Value::Int(_))) || fits(pair.0, pair.1)
        }),
        _ => one == other,
    }
}
