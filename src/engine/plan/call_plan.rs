//! What the plan says of one call: will change, may change and why, or is right.

use std::sync::Arc;

use super::stand_ins;
use crate::engine::controller_files::Claim;
use crate::engine::observe::{
    Ahead, ChangeSet, MOST_STEPS, NOT_RECORDED, Observer, PlannedState, Prospect, Until, call_inputs, claims,
    endless_steps, writes_files,
};
use crate::engine::records::{jobs, memos, owned, reboots};
use crate::engine::secrecy::SecretFiles;
use crate::engine::session::{Commands, Stale};
use crate::engine::stop::Stop;
use crate::event::{Change, HostName, Operation, Status};
use crate::model::{
    Call, Declared, Fact, Known, NoValue, Origin, Reason, ResultFields, Selector, Step, Tense, Verdict,
};
use crate::script::api::Observation;
use crate::value::Value;

#[derive(Default)]
pub struct CallPlan {
    certain: Vec<Reason>,
    pub possible: Vec<Reason>,
    pub right: Vec<Reason>,
    /// Commands will surely run, whatever comes of them.
    executes: bool,
    pub changes: Vec<Change>,
    pub writes_files: bool,
    pub acts_every_time: bool,
    inputs: Value,
    own_fields: Value,
    /// This plan notifies its handler, so what an earlier run did for that does not count.
    pub is_notified_anew: bool,
    /// The latest planned change above a user's own check, such as `unless`, which ran without it.
    pub change_above_check: Option<Origin>,
    /// It changes nothing, but a run has a memo to write for it.
    pub lacks_memo: bool,
    pub on: Vec<HostName>,
    /// What the `_on` target in hand does by its own script, which may supply a precondition.
    pub unseen_work: Option<String>,
    pub stop: Option<Stop>,
    /// The steps whose verdict is sure, for finding operations that undo each other.
    pub sure_steps: Vec<Step>,
    pub claims: Vec<Claim>,
    /// What it owns, if all of its steps could be planned.
    pub declared: Option<Vec<Declared>>,
    /// The warning of a removal that leaves its resource.
    pub let_go: Option<String>,
    /// What its steps observed, up to the first that is likely to run a command.
    pub reads: Vec<Fact>,
    pub commands: Commands,
}

impl CallPlan {
    /// Plans the call on one host.
    pub async fn add(
        &mut self,
        observer: &mut Observer<'_>,
        state: &mut PlannedState,
        call: &Call,
        calls: &[Arc<Call>],
        secrets: &mut SecretFiles,
    ) -> Result<(), Stop> {
        // A step's parts are as doubtful as what it chose them by.
        let (mut steps, mut inherited) = (Vec::from_iter(call.step.clone()), None);
        let (mut declared, mut would_change, mut own_observation) = (Vec::new(), false, None);
        for index in 0..MOST_STEPS {
            let Some(step) = steps.pop() else {
                self.declared = call.target().is_none().then_some(declared);
                if call.settings.dry_run {
                    self.own_fields = ResultFields::of_dry_run(would_change);
                } else if let (Status::NoChange, Some(observation)) = (self.status(), &own_observation) {
                    // Nothing has changed since the call's own step looked.
                    let fields = Observation::results(observation, observer.script, &Value::Nil);
                    self.own_fields = fields.map_err(|why| observer.explain(why, call.source()))?;
                }
                return Ok(());
            };
            let seen = observer.decide(state, &step, Ahead { call, steps: &steps, calls, until: Until::End }).await?;
            let (decision, doubt) = (seen.value, seen.doubt.max(inherited.clone()));
            if index == 0 && step.has_results {
                own_observation = decision.observation.clone();
            }
            secrets.note(call, &decision.read);
            if self.commands == Commands::None {
                self.reads.extend(decision.read.iter().map(|(fact, _)| fact.clone()));
                if Prospect::of(call, &decision.verdict) == Prospect::RunsCommand {
                    let is_checked = decision.change_set().is_some_and(ChangeSet::is_checked_by_host);
                    self.commands = if is_checked { Commands::Checked } else { Commands::Unchecked };
                }
            }
            declared.extend(owned::declared_by(observer, call, &decision)?);
            self.let_go = self.let_go.take().or_else(|| owned::let_go(observer.session, call, &step, &decision));
            self.claims.extend(claims(observer, call, &step, &decision)?);
            if seen.volatile && self.change_above_check.is_none() {
                self.change_above_check = state.latest.clone().filter(|latest| *latest < call.origin);
            }
            if let Some(job) = jobs::left_over(observer.session, call, index).pop().filter(|_| !self.is_notified_anew) {
                self.certain.push(jobs::REASON.into());
                self.changes.extend(job.changes);
                (self.executes, state.last_opaque_change) = (true, Some(call.origin.clone()));
                continue;
            }
            match (&decision.verdict, &doubt) {
                (Ok(Verdict::Steps(parts)), _) => {
                    steps.extend(parts.iter().rev().cloned());
                    inherited = doubt;
                    continue;
                }
                // A command above may alter the answer, on which the script is about to branch.
                (Ok(_), _)
                    if let (true, Some(origin)) =
                        (call.settings.dry_run, doubt.as_ref().or(state.last_opaque_change.as_ref())) =>
                {
                    self.possible.push(waits_on(origin).into());
                    continue;
                }
                (Ok(Verdict::Act(set)), _) if call.settings.dry_run => {
                    self.right.push(set.reason_in_dry_run());
                    would_change = true;
                    continue;
                }
                (Ok(Verdict::Right(_)), Some(origin)) => {
                    self.wait(observer, state, call, &decision.read, waits_on(origin))
                }
                (Ok(Verdict::Right(reason)), None) => {
                    self.right.push(reason.into());
                    let memo = memos::wanted(observer.script, observer.session, &decision, None);
                    self.lacks_memo |= memo.map_err(|why| observer.explain(why, call.source()))?.is_some();
                }
                (Ok(_), _) if !self.is_notified_anew && reboots::is_done(observer.session, call, &decision) => {
                    self.right.push(reboots::REASON.into());
                }
                (Ok(Verdict::Act(set)), _) => self.act(state, call, set, doubt.as_ref()),
                (Err(why), _) => {
                    // A user's own check may lack what any change above it makes, such as its `_chdir`.
                    let doubt =
                        doubt.or(state.latest.clone().filter(|_| seen.volatile && matches!(why, NoValue::Missing(_))));
                    let reason =
                        excuse(observer, state, call, why, doubt).or_else(|stop| match (why, &self.unseen_work) {
                            (NoValue::Missing(why), Some(work)) => Ok(format!("waits on {work}: {}", first_line(why))),
                            _ => Err(stop),
                        })?;
                    self.wait(observer, state, call, &decision.read, reason);
                    state.last_opaque_change = Some(call.origin.clone());
                    // The further steps need what this one lacks.
                    return Ok(());
                }
            }
            self.sure_steps.extend(doubt.is_none().then_some(step));
        }
        Err(endless_steps(call))
    }

    pub fn lack_arguments(&mut self, observer: &Observer, state: &mut PlannedState, call: &Call) {
        self.wait(observer, state, call, &[], waits_on_result(call).unwrap_or_default());
        state.last_opaque_change = Some(call.origin.clone());
    }

    fn act(&mut self, state: &mut PlannedState, call: &Call, set: &ChangeSet, doubt: Option<&Origin>) {
        let maybe = set.changes.iter().try_fold(String::new(), |_, change| change.maybe.clone());
        let doubt = doubt.filter(|_| !set.changes.iter().any(|change| change.surely)).map(waits_on);
        let doubt = doubt.or(waits_on_result(call));
        // A file ends up the same whether or not it turns out to need the change.
        set.apply(state, call, doubt.is_some() || (maybe.is_some() && set.runs_commands()));
        let is_judged_later = call.settings.has_own_change_test()
            || set.changes.iter().all(|change| change.watch || change.changed_if.is_some());
        self.executes |= doubt.is_none() && maybe.is_none();
        self.changes.extend(set.shown());
        self.writes_files |= writes_files(set);
        self.acts_every_time |= set.reason(Tense::Present) == Reason::EveryTime;
        let later =
            is_judged_later.then(|| format!("only running {} tells whether it changes anything", call.source()));
        match doubt.or(maybe).or(later) {
            Some(why) => self.possible.push(why.into()),
            None => self.certain.push(set.reason(Tense::Present)),
        }
    }

    /// It may act, in ways not known yet, on the files that it looked at.
    fn wait(
        &mut self,
        observer: &Observer,
        state: &mut PlannedState,
        call: &Call,
        read: &[(Fact, Value)],
        why: String,
    ) {
        let files = read.iter().filter(|(fact, _)| matches!(fact, Fact::File(_)));
        let (files, mut stale) = (Vec::from_iter(files.map(|(fact, _)| Selector::One(fact.clone()))), Stale::default());
        observer.view(state, &call.settings.context).select(&files, &mut stale);
        state.doubt(&stale, &call.origin);
        if observer.run.keeps_inputs {
            self.inputs = call_inputs(&observer.session.host, call);
        }
        self.possible.push(why.into());
    }

    pub fn status(&self) -> Status {
        match self {
            Self { stop: Some(_), .. } => Status::Failed,
            Self { certain, .. } if !certain.is_empty() => Status::WillChange,
            Self { possible, .. } if !possible.is_empty() => Status::MayChange,
            _ => Status::NoChange,
        }
    }

    /// What the report gets, and what the script does.
    pub fn finish(self, call: &Call) -> (Operation, ResultFields) {
        let (status, error) = (self.status(), self.stop.map(|stop| stop.message().to_owned()));
        let mut reasons = match status {
            Status::WillChange => self.certain,
            Status::MayChange => self.possible,
            Status::NoChange => self.right,
            _ => vec!["it cannot be done".into()],
        };
        let above = self.change_above_check.filter(|_| status == Status::WillChange);
        reasons.extend(above.map(|change| format!("checked again after {}", change.source).into()));
        let acts = matches!(status, Status::WillChange | Status::MayChange);
        let fields = ResultFields {
            changed: Known::unless(status == Status::MayChange, acts),
            executed: Known::unless(acts && !self.executes, acts),
            error: Known::unless(acts && call.settings.ignore_errors, error.clone()),
            output: Known::unless(acts, None),
            own: Known::unless(acts, self.own_fields),
        };
        let (changes, inputs, on, ignored) = (self.changes, self.inputs, self.on, error.is_some() && call.may_fail());
        (Operation { changes, inputs, on, error, ignored, ..call.report(status, reasons) }, fields)
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or("")
}

fn waits_on(origin: &Origin) -> String {
    format!("waits on {}", origin.source)
}

fn waits_on_result(call: &Call) -> Option<String> {
    let subject = if call.handler().is_some() { "its handler " } else { "" };
    call.waits_on.as_ref().map(|source| format!("{subject}waits on {source}"))
}

/// The reason for `may-change`, if something earlier could supply the value. Otherwise it is an error.
fn excuse(
    observer: &Observer,
    state: &PlannedState,
    call: &Call,
    why: &NoValue,
    doubt: Option<Origin>,
) -> Result<String, Stop> {
    let doubt = doubt.or((call.settings.retries > 0).then(|| call.origin.clone()));
    match (why, could_supply(state, why, doubt), observer.explain(why.clone(), call.source())) {
        (NoValue::Pending, ..) => Ok(NOT_RECORDED.to_owned()),
        _ if stand_ins::may_refuse(observer.run, call) => Ok(stand_ins::REASON.to_owned()),
        // The failure's own advice, to create the user, is what the script may be about to do.
        (NoValue::NoShell(_), Some(origin), _) => {
            Ok(format!("{}: {} does not work yet", waits_on(&origin), call.settings.context.identity))
        }
        (_, Some(origin), Stop::Failed(why)) => Ok(format!("{}: {}", waits_on(&origin), first_line(&why))),
        // It may never run. A handler that may is as good as owed.
        (.., Stop::Failed(why)) if let (Some(waits), None) = (waits_on_result(call), call.handler()) => {
            Ok(format!("{waits}: {}", first_line(&why)))
        }
        (.., stop) => Err(stop),
    }
}

pub fn could_supply(state: &PlannedState, why: &NoValue, doubt: Option<Origin>) -> Option<Origin> {
    doubt.or_else(|| match why {
        NoValue::Missing(_) | NoValue::Refused(_) => state.last_opaque_change.clone(),
        NoValue::NotYet(_) | NoValue::NoShell(_) => state.latest.clone(),
        _ => None,
    })
}
