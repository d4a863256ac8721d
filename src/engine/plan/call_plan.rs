//! What the plan says of one call: will change, may change and why, or is right.

use std::sync::Arc;

use crate::engine::Stop;
use crate::engine::decide::{Decision, Verdict};
use crate::engine::facts::{NoValue, Stale};
use crate::engine::observer::{Ahead, MOST_STEPS, NOT_RECORDED, Observer};
use crate::engine::planned_state::{Origin, PlannedState};
use crate::engine::run::{jobs, reboots};
use crate::engine::secrecy::SecretFiles;
use crate::engine::task::Task;
use crate::engine::work::{ChangeSet, Tense, call_inputs};
use crate::event::{Change, HostName, Operation, Status};
use crate::script::api::{Fact, Selector, Step};
use crate::value::{Unknown, Value};

#[derive(Default)]
pub struct CallPlan {
    certain: Vec<String>,
    possible: Vec<String>,
    right: Vec<String>,
    /// Commands will surely run, whatever comes of them.
    executes: bool,
    changes: Vec<Change>,
    hidden: Value,
    /// The latest planned change above a guard, which ran without it.
    pub guard_below: Option<Origin>,
    pub on: Vec<HostName>,
    pub error: Option<Stop>,
    /// The steps whose verdict is sure, for finding operations that undo each other.
    pub sure_steps: Vec<Step>,
}

impl CallPlan {
    pub fn right(reason: &str) -> Self {
        Self { right: vec![reason.to_owned()], ..Self::default() }
    }

    pub fn possible(reason: String) -> Self {
        Self { possible: vec![reason], ..Self::default() }
    }

    pub async fn add(
        &mut self,
        observer: &mut Observer<'_>,
        state: &mut PlannedState,
        task: &Task,
        tasks: &[Arc<Task>],
        secrets: &mut SecretFiles,
    ) -> Result<(), Stop> {
        let mut steps: Vec<Step> = task.call.step.iter().cloned().collect();
        // A step's parts are as doubtful as what it chose them by.
        let mut inherited = None;
        for index in 0..MOST_STEPS {
            let Some(step) = steps.pop() else { return Ok(()) };
            let (decision, noticed) =
                observer.decide(state, &step, Ahead { task, steps: &steps, tasks, until_command: false }).await?;
            secrets.note(task, &decision.read);
            if noticed.volatile && self.guard_below.is_none() {
                self.guard_below = state.latest.clone().filter(|latest| *latest < task.origin);
            }
            let doubt = noticed.doubt.max(inherited.clone());
            let owed_anew = task.call.handler.as_deref().is_some_and(|name| state.notified.contains(name));
            if let Some(job) = jobs::left_over(observer.session, task, index).filter(|_| !owed_anew) {
                self.certain.push(jobs::REASON.to_owned());
                self.changes.extend(job.changes);
                (self.executes, state.last_opaque_change) = (true, Some(task.origin.clone()));
                continue;
            }
            match decision.verdict {
                Ok(Verdict::Steps(parts)) => {
                    steps.extend(parts.into_iter().rev());
                    inherited = doubt;
                    continue;
                }
                Ok(Verdict::Right(reason)) => match &doubt {
                    Some(origin) => self.wait(observer, state, task, &decision.read, waits_on(origin)),
                    None => self.right.push(reason),
                },
                Ok(Verdict::Act(ref work))
                    if !owed_anew && reboots::is_done(observer.session, task, work, &decision.read) =>
                {
                    self.right.push(reboots::REASON.to_owned());
                }
                Ok(Verdict::Act(ref work)) => self.act(state, task, work, doubt.as_ref()),
                Err(ref no_value) => {
                    // A guard may lack what any change above it makes, such as its `_chdir`.
                    let guard_lacks = noticed.volatile && matches!(no_value, NoValue::Missing(_));
                    let doubt = doubt.or(state.latest.clone().filter(|_| guard_lacks));
                    let reason = excuse(observer, state, task, no_value.clone(), doubt.as_ref())?;
                    self.blocked(observer, state, task, &decision, reason);
                    // The further steps need what this one lacks.
                    return Ok(());
                }
            }
            self.sure_steps.extend(doubt.is_none().then_some(step));
        }
        Err(Stop::Script(format!("{}: {} is one of its own steps", task.call.source, task.call.operation)))
    }

    fn act(&mut self, state: &mut PlannedState, task: &Task, work: &ChangeSet, doubt: Option<&Origin>) {
        let maybe = work
            .changes
            .iter()
            .map(|change| change.maybe.clone())
            .collect::<Option<Vec<_>>>()
            .and_then(|mut all| all.pop());
        let owed = task.call.waits_on.as_ref().map(|source| format!("its handler waits on {source}"));
        let doubt = doubt.filter(|_| !work.changes.iter().any(|change| change.surely));
        // A file ends up the same whether or not it turns out to need the change.
        let uncertain = doubt.is_some() || owed.is_some() || (maybe.is_some() && work.runs_commands());
        let hangs_on = doubt.map(waits_on).or(owed).or(maybe);
        let judged_later = task.call.changed_if.is_some()
            || !task.call.watch.is_empty()
            || work.changes.iter().all(|change| change.watch || change.changed_if.is_some());
        state.add(work, &task.options.context.identity, &task.origin, uncertain);
        self.executes |= hangs_on.is_none();
        self.changes.extend(work.shown());
        match hangs_on {
            Some(why) => self.possible.push(why),
            None if judged_later => {
                self.possible.push(format!("only running {} tells whether it changes anything", task.call.source))
            }
            None => self.certain.push(work.reason(Tense::Present)),
        }
    }

    /// It may act, in ways not known yet, on the files that it looked at.
    fn wait(
        &mut self,
        observer: &Observer,
        state: &mut PlannedState,
        task: &Task,
        read: &[(Fact, Value)],
        reason: String,
    ) {
        let mut stale = Stale::default();
        let mut view = observer.view(state, &task.options.context);
        for (fact, _) in read.iter().filter(|(fact, _)| matches!(fact, Fact::File(_))) {
            view.select(&Selector::One(fact.clone()), &mut stale);
        }
        state.doubt(&stale, &task.origin);
        if task.run.keeps_inputs {
            self.hidden = call_inputs(observer.session, task);
        }
        self.possible.push(reason);
    }

    fn blocked(
        &mut self,
        observer: &Observer,
        state: &mut PlannedState,
        task: &Task,
        decision: &Decision,
        reason: String,
    ) {
        self.wait(observer, state, task, &decision.read, reason);
        state.last_opaque_change = Some(task.origin.clone());
    }

    pub fn status(&self) -> Status {
        match self {
            Self { error: Some(_), .. } => Status::Failed,
            Self { certain, .. } if !certain.is_empty() => Status::WillChange,
            Self { possible, .. } if !possible.is_empty() => Status::MayChange,
            _ => Status::NoChange,
        }
    }

    /// The record, and the fields of the script's result.
    pub fn finish(self, task: &Task) -> (Operation, Value) {
        let status = self.status();
        let error = self.error.as_ref().map(|stop| stop.message().to_owned());
        let mut reasons = match status {
            Status::WillChange => self.certain,
            Status::MayChange => self.possible,
            Status::NoChange => self.right,
            _ => vec!["it cannot be done".to_owned()],
        };
        reasons.dedup();
        let guard_below = self.guard_below.filter(|_| status == Status::WillChange);
        reasons.extend(guard_below.map(|change| format!("checked again after {}", change.source)));
        let unknown = || Value::Unknown(Unknown::fresh());
        let acts = matches!(status, Status::WillChange | Status::MayChange);
        let once_run = |idle: Value| if acts { unknown() } else { idle };
        let may_fail = acts && task.options.ignore_errors;
        let fields = Value::map([
            ("status", unknown()),
            ("changed", if status == Status::MayChange { unknown() } else { acts.into() }),
            ("executed", if acts && !self.executes { unknown() } else { acts.into() }),
            ("failed", if may_fail { unknown() } else { error.is_some().into() }),
            ("error", if may_fail { unknown() } else { error.clone().into() }),
            ("stdout", once_run("".into())),
            ("stderr", once_run("".into())),
            ("exit_code", once_run(Value::Nil)),
        ]);
        let ignored = error.is_some() && (task.options.ignore_errors || task.call.rescued);
        (
            Operation {
                changes: self.changes,
                hidden: self.hidden,
                on: self.on,
                error,
                ignored,
                ..task.record(status, &reasons.join("; "))
            },
            fields,
        )
    }
}

fn waits_on(origin: &Origin) -> String {
    format!("waits on {}", origin.source)
}

/// The reason for `may-change`, if something earlier could close the gap. Otherwise it is an error.
pub fn excuse(
    observer: &Observer,
    state: &PlannedState,
    task: &Task,
    no_value: NoValue,
    doubt: Option<&Origin>,
) -> Result<String, Stop> {
    if matches!(no_value, NoValue::Pending) && observer.session.replay.is_some() {
        return Ok(NOT_RECORDED.to_owned());
    }
    let retried = task.options.retries.is_some_and(|retries| retries > 0).then_some(&task.origin);
    let lacks_shell = matches!(no_value, NoValue::NoShell(_));
    match (could_close(state, &no_value, doubt.or(retried)), observer.explain(no_value, &task.call.source)) {
        // The failure's own advice, to create the user, is what the script may be about to do.
        (Some(origin), Stop::Failed(_)) if lacks_shell => {
            Ok(format!("{}: {} does not work yet", waits_on(&origin), task.options.context.identity))
        }
        (Some(origin), Stop::Failed(why)) => {
            Ok(format!("{}: {}", waits_on(&origin), why.lines().next().unwrap_or_default()))
        }
        (_, stop) => Err(stop),
    }
}

pub fn could_close(state: &PlannedState, no_value: &NoValue, doubt: Option<&Origin>) -> Option<Origin> {
    let earlier = match no_value {
        NoValue::Missing(_) | NoValue::Refused(_) => state.last_opaque_change.as_ref(),
        NoValue::NotYet(_) | NoValue::NoShell(_) => state.latest.as_ref(),
        _ => None,
    };
    doubt.or(earlier).cloned()
}
