//! The checks that a host's changes have asked for, and when each is made.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::recheck::{call_value, describe, read, remember, settlings};
use super::result::{CallResult, Recheck};
use crate::engine::command::tail;
use crate::engine::observe::{ChangeSet, Observer, PlannedState};
use crate::engine::peers::Peers;
use crate::engine::pending::PendingReads;
use crate::engine::records::handlers::HandlerLedger;
use crate::engine::session::Stale;
use crate::engine::shared::Interruption;
use crate::engine::stop::Stop;
use crate::event::{ChangeKind, Event, HostName, Operation, Status};
use crate::model::{Call, Finding, NoValue, RecheckScope, Selector, no_log};
use crate::value::Value;

const REASON: &str = "it was checked again, and its change had not lasted";
/// A host that is going down may never answer.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(15);

/// A call that came after a change, and may have undone it on purpose.
struct LaterCall {
    hosts: Vec<HostName>,
    call: Arc<Call>,
    commands: Vec<String>,
    may_go_down: bool,
}

/// The checks of one host's script. Each stays until it fails or the run ends.
#[derive(Default)]
pub struct Rechecks {
    pending: Vec<Recheck>,
    history: Vec<LaterCall>,
    /// No call has acted since all were last checked.
    is_settled: bool,
}

impl Rechecks {
    /// Takes the checks of a call that has ended.
    pub fn note(&mut self, call: &Arc<Call>, result: &mut CallResult) {
        let hosts = if call.target().is_some() { result.on.clone() } else { vec![call.owner.clone()] };
        self.is_settled &= !result.executed;
        self.pending.retain(|check| !(result.has_rebooted && hosts.contains(&check.host)));
        // File operations are many, and their arguments can be large.
        let is_only_files = call.operation.starts_with("files.") && result.commands.is_empty();
        if !self.pending.is_empty() && call.step.is_ok() && !is_only_files {
            let commands = std::mem::take(&mut result.commands);
            self.history.push(LaterCall { hosts, call: call.clone(), commands, may_go_down: result.may_go_down });
        }
        for mut check in result.rechecks.drain(..) {
            if check.is_adopted && self.pending.iter().any(|old| is_same_check(old, &check)) {
                continue;
            }
            self.is_settled = false;
            let replaced = self.pending.extract_if(.., |old| is_same_check(old, &check));
            check.earlier = replaced.flat_map(|old| old.earlier.into_iter().chain([old.call])).collect();
            if check.first.is_truthy() {
                self.pending.push(Recheck { since: self.history.len(), ..check });
            }
        }
    }

    fn unsettled(&self) -> impl Iterator<Item = &Recheck> {
        self.pending.iter().filter(|check| check.settles.is_some())
    }

    /// Whether the services that are settling must do so before the call is observed, or makes these changes. Only
    /// what is new goes ahead of them, and a service that does not need them.
    pub fn hold_back(&self, call: &Call, set: Option<&ChangeSet>) -> bool {
        let mut unsettled = self.unsettled().filter_map(|check| check.spec.settling.as_ref());
        match set {
            None => call.step.is_ok() && !call.is_independent() && unsettled.next().is_some(),
            Some(set) if settlings(set).next().is_some() => {
                unsettled.any(|other| settlings(set).any(|own| own.needs.contains(&other.name)))
            }
            Some(set) => {
                unsettled.next().is_some() && set.changes.iter().any(|it| it.shown.action != ChangeKind::Create)
            }
        }
    }

    /// A look at the services that are settling, to travel behind a command. It may spare `settle` its round trip.
    pub fn look_behind(&self, observer: &mut Observer) -> PendingReads {
        fresh_reads(observer, &Vec::from_iter(self.unsettled()))
    }

    /// That look has just come back.
    pub fn note_look(&mut self) {
        self.pending.iter_mut().for_each(|check| check.is_read = check.settles.is_some_and(|it| it <= Instant::now()));
    }

    /// Judges the services whose watch was left to the engine: all of them, or only those that need no wait or read.
    pub async fn settle(
        &mut self,
        observer: &mut Observer<'_>,
        handlers: &mut HandlerLedger,
        wait: Option<Interruption<'_>>,
    ) -> Result<(), Stop> {
        let is_due = |check: &Recheck| check.settles.is_some() && (check.is_read || wait.is_some());
        let last =
            self.pending.iter().filter(|check| is_due(check) && !check.is_read).filter_map(|it| it.settles).max();
        if let Some((last, interruption)) = last.zip(wait) {
            interruption.pause(last.saturating_duration_since(Instant::now())).await?;
        }
        let checks = Vec::from_iter(self.pending.extract_if(.., |check| is_due(check)));
        if last.is_some() {
            // What was read ahead for the lines below may depend on these services.
            let stale = Stale { everything: true, all_files: true, ..Stale::default() };
            observer.session.cache.expire(&stale, &stale);
            read_afresh(observer, &checks).await?;
        }
        let (findings, mut ending) = (self.judge(observer, &checks).await?, Ok(()));
        for (check, finding) in checks.into_iter().zip(findings) {
            let is_rescued = check.call.is_rescued();
            ending = ending.and(self.conclude(observer, handlers, check, finding, is_rescued));
        }
        ending
    }

    /// Waits until the youngest change is old enough, and reads each host in one exchange. Reports all that fail.
    pub async fn run(
        &mut self,
        observer: &mut Observer<'_>,
        peers: &dyn Peers,
        handlers: &mut HandlerLedger,
        scope: RecheckScope,
        interruption: Interruption<'_>,
    ) -> Result<(), Stop> {
        let is_due = |check: &mut Recheck| !self.is_settled && check.call.origin.index >= scope.first_call;
        let mut checks = Vec::from_iter(self.pending.extract_if(.., is_due));
        let Some(due) = checks.iter().map(|check| check.due).max() else { return Ok(()) };
        let own_name = observer.session.host.name.clone();
        observer.session.tell(Event::Activity { host: own_name.clone(), text: "checking its changes again".into() });
        interruption.pause(due.saturating_duration_since(Instant::now())).await?;
        let mut ending = Ok(());
        while let Some(host) = checks.first().map(|check| check.host.clone()) {
            let group = Vec::from_iter(checks.extract_if(.., |check| check.host == host));
            let findings = match peers.sessions(&host).ok().and_then(|mut all| all.pop()).filter(|_| host != own_name) {
                Some(shared) => {
                    let mut session = shared.lock().await;
                    let findings = self.examine(&mut observer.on(&mut session), &group).await;
                    session.send_deferred().await;
                    peers.release(&mut session).await;
                    findings.map_err(|stop| stop.elsewhere(&host))
                }
                None if host == own_name => self.examine(observer, &group).await,
                // A reloaded inventory no longer has the target.
                None => Ok(Vec::new()),
            };
            match findings {
                Ok(findings) => {
                    for (check, finding) in group.into_iter().zip(findings) {
                        ending = ending.and(self.conclude(observer, handlers, check, finding, scope.is_rescued));
                    }
                }
                Err(stop) => ending = ending.and(Err(stop)),
            }
        }
        observer.session.send_deferred().await;
        self.is_settled = scope.first_call == 0;
        ending
    }

    fn later<'a>(&'a self, check: &'a Recheck) -> impl Iterator<Item = &'a LaterCall> {
        self.history.iter().skip(check.since).filter(|later| later.hosts.contains(&check.host))
    }

    /// One finding for each check, or none if the script has taken the host down.
    async fn examine(&self, observer: &mut Observer<'_>, checks: &[Recheck]) -> Result<Vec<Finding>, Stop> {
        if checks.iter().flat_map(|check| self.later(check)).all(|later| !later.may_go_down) {
            read_afresh(observer, checks).await?;
        } else if !matches!(tokio::time::timeout(LONGEST_SHUTDOWN, read_afresh(observer, checks)).await, Ok(Ok(()))) {
            observer.session.close().await;
            return Ok(Vec::new());
        }
        self.judge(observer, checks).await
    }

    async fn judge(&self, observer: &mut Observer<'_>, checks: &[Recheck]) -> Result<Vec<Finding>, Stop> {
        let mut findings = Vec::new();
        for check in checks {
            let Recheck { spec, call, first, .. } = check;
            let later = self.later(check).map(|later| call_value(&later.call, &later.commands));
            let finding = match read(observer, call, spec).await? {
                Ok(now) => match observer.script.recheck(&spec.check, [now, first.clone(), Value::list(later)]) {
                    Ok(finding) => finding,
                    Err(NoValue::Refused(why) | NoValue::Missing(why)) => {
                        Finding { error: Some(why), ..Finding::default() }
                    }
                    Err(why) => return Err(observer.explain(why, call.source())),
                },
                // A later line may have removed the program that reads it, or the user.
                Err(Stop::Failed(why)) => {
                    Finding { warning: Some(format!("it could not be checked again: {why}")), ..Finding::default() }
                }
                Err(stop) => return Err(stop),
            };
            remember(observer.session, call, spec, &finding);
            findings.push(finding);
        }
        Ok(findings)
    }

    fn conclude(
        &mut self,
        observer: &mut Observer<'_>,
        handlers: &mut HandlerLedger,
        check: Recheck,
        finding: Finding,
        is_rescued: bool,
    ) -> Result<(), Stop> {
        let (call, session) = (&check.call, &mut *observer.session);
        let on = Vec::from_iter((check.host != call.owner).then(|| check.host.clone()));
        let place = on.first().map(|host| format!("on {host}: ")).unwrap_or_default();
        if let Some(warning) = &finding.warning {
            session.warn(format!("{}: {place}{}", call.source(), tail(warning.as_bytes())));
        }
        let Some((error, failure)) = describe(&check.spec, &finding) else {
            self.pending.extend(finding.warning.is_none().then_some(Recheck { settles: None, ..check }));
            return Ok(());
        };
        let (error, failure) = (place + &error, failure.map(Box::new));
        let (record, ignored) =
            (call.report(Status::Failed, vec![REASON.into()]), call.settings.ignore_errors || is_rescued);
        session.report(no_log::record(call, Operation { error: Some(error.clone()), failure, ignored, on, ..record }));
        if call.settings.ignore_errors {
            return Ok(());
        }
        for id in check.earlier.iter().chain([call]).filter_map(|call| call.handler()) {
            handlers.owe_again(session, id);
        }
        Err(Stop::Failed(error).of(call))
    }
}

fn is_same_check(one: &Recheck, other: &Recheck) -> bool {
    let is_same_user = one.call.settings.context.identity == other.call.settings.context.identity;
    one.host == other.host && is_same_user && one.spec.fact.to_string() == other.spec.fact.to_string()
}

fn fresh_reads(observer: &mut Observer, checks: &[&Recheck]) -> PendingReads {
    let (state, mut stale, mut pending) = (PlannedState::default(), Stale::default(), PendingReads::default());
    for Recheck { spec, call, .. } in checks {
        observer.view(&state, &call.settings.context).select(&[Selector::One(spec.fact.clone())], &mut stale);
    }
    observer.session.cache.expire(&stale, &stale);
    for Recheck { spec, call, .. } in checks {
        let mut view = observer.view(&state, &call.settings.context);
        let _ = view.read(&spec.fact);
        pending.add(view.pending);
    }
    pending
}

async fn read_afresh(observer: &mut Observer<'_>, checks: &[Recheck]) -> Result<(), Stop> {
    let pending = fresh_reads(observer, &Vec::from_iter(checks));
    observer.session.fetch(observer.script, pending, checks.first().map(|check| check.call.source())).await.map(drop)
}
