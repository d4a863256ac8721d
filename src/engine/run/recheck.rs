//! Changes that may not last, such as the start of a service, are checked again before their batch or the run ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::result::{CallResult, Recheck, Trouble};
use crate::engine::command::tail;
use crate::engine::observe::{ChangeSet, Decision, Observer, PlannedState};
use crate::engine::peers::Peers;
use crate::engine::pending::PendingReads;
use crate::engine::records::handlers::HandlerLedger;
use crate::engine::records::memos;
use crate::engine::session::{HostSession, Stale};
use crate::engine::shared::Interruption;
use crate::engine::stop::Stop;
use crate::event::{CommandFailure, Event, HostName, Operation, Status};
use crate::model::{Call, Finding, NoValue, RecheckScope, RecheckSpec, Selector, no_log, reboots};
use crate::shell::Record;
use crate::value::Value;

const REASON: &str = "it was checked again, and its change had not lasted";
const SHUTDOWN_WORDS: [&str; 3] = ["shutdown", "poweroff", "halt"];
/// A host that is going down may never answer.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(15);

/// Reads what the checks of a verified step will compare with. A step that failed only ends earlier checks.
pub async fn begin(
    observer: &mut Observer<'_>,
    call: &Arc<Call>,
    set: &ChangeSet,
    mut verified: Result<(), Trouble>,
    result: &mut CallResult,
) -> Result<(), Trouble> {
    let known = result.commands.len();
    let commands = set.actions.iter().filter_map(|action| action.as_command());
    for spec in commands.filter(|spec| spec.command.writes.is_none()) {
        result.commands.push(spec.shown());
        result.has_rebooted |= spec.reconnect.is_some();
        result.may_go_down |= reboots(spec) || SHUTDOWN_WORDS.iter().any(|word| spec.shown().contains(word));
    }
    if result.commands.len() > known {
        observer.session.past_commands.push((call_value(call, &result.commands[known..]), Instant::now()));
    }
    for spec in set.changes.iter().flat_map(|change| change.rechecks.clone()) {
        let mut first = Value::Nil;
        match &mut verified {
            Ok(()) => {
                first = read(observer, call, &spec).await??;
                spec.memo.iter().for_each(|key| memos::delete(observer.session, key));
            }
            Err(Trouble::Stop(Stop::Failed(message))) if result.executed => {
                let finding = diagnose(observer, call, &spec).await.unwrap_or_default();
                remember(observer.session, call, &spec, &finding);
                // A command that failed has said why itself.
                if let Some(described) = describe(&spec, &finding).filter(|_| result.failure.is_none()) {
                    (*message, result.failure) = described;
                }
            }
            Err(_) => {}
        }
        let (call, host, due) = (call.clone(), observer.session.host.name.clone(), Instant::now() + spec.after);
        result.rechecks.push(Recheck {
            spec,
            call,
            host,
            due,
            first,
            earlier: Vec::new(),
            since: 0,
            is_adopted: false,
        });
    }
    verified
}

/// The same for a step that is right, since an earlier command may have made it so a moment ago.
pub async fn adopt(
    observer: &mut Observer<'_>,
    call: &Arc<Call>,
    decision: &Decision,
    result: &mut CallResult,
) -> Result<(), Stop> {
    let past = &observer.session.past_commands;
    let observation = decision.observation.as_ref().filter(|observation| observation.has_recheck());
    let (Some(observation), Some(&(_, ended))) = (observation, past.last()) else { return Ok(()) };
    let asked = observation.recheck(observer.script, Value::list(past.iter().map(|(call, _)| call.clone())));
    let Some(spec) = asked.map_err(|why| observer.explain(why, call.source()))? else { return Ok(()) };
    let first = read(observer, call, &spec).await??;
    let (call, host, due) = (call.clone(), observer.session.host.name.clone(), ended + spec.after);
    result.rechecks.push(Recheck { spec, call, host, due, first, earlier: Vec::new(), since: 0, is_adopted: true });
    Ok(())
}

fn call_value(call: &Call, commands: &[String]) -> Value {
    let commands = Value::list(commands.iter().map(|text| text.as_str().into()));
    Value::map([("operation", (&*call.operation).into()), ("args", call.args.clone()), ("commands", commands)])
}

/// What the check says of a change that has failed at once.
async fn diagnose(observer: &mut Observer<'_>, call: &Call, spec: &RecheckSpec) -> Option<Finding> {
    // What was read with the change may be older than what showed it to have failed.
    observer.session.cache.expire_all();
    let now = read(observer, call, spec).await.ok()?.ok().filter(Value::is_truthy)?;
    observer.script.recheck(&spec.check, [now, false.into(), Value::list([])]).ok()
}

/// The inner error is that of a host that answered.
async fn read(observer: &mut Observer<'_>, call: &Call, spec: &RecheckSpec) -> Result<Result<Value, Stop>, Stop> {
    let values = observer.read(&call.settings.context, std::slice::from_ref(&spec.fact), call.source()).await?;
    Ok(values.map(|mut values| values.pop().unwrap_or_default()))
}

/// A handler needs no memo, since its record makes the next run repeat the call.
fn remember(session: &mut HostSession, call: &Call, spec: &RecheckSpec, finding: &Finding) {
    if let Some(key) = spec.memo.as_ref().filter(|_| finding.remember && call.handler().is_none()) {
        memos::write(session, Record::memo(key, true.into()));
    }
}

/// A finding's error, which ends with its output as a failed command's does.
fn describe(spec: &RecheckSpec, finding: &Finding) -> Option<(String, Option<CommandFailure>)> {
    let (error, stdout) = (tail(finding.error.as_ref()?.as_bytes()), tail(&finding.output));
    if stdout.is_empty() {
        return Some((error, None));
    }
    let command = tail(finding.command.clone().unwrap_or_else(|| spec.fact.to_string()).as_bytes());
    Some((
        format!("{error}: {stdout}"),
        Some(CommandFailure { command, exit_code: None, stdout, stderr: String::new() }),
    ))
}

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
            self.pending.extend(finding.warning.is_none().then_some(check));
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

async fn read_afresh(observer: &mut Observer<'_>, checks: &[Recheck]) -> Result<(), Stop> {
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
    observer.session.fetch(observer.script, pending).await.map(drop)
}
