//! A change that may not last, such as the start of a service, gets a check as it is made.

use std::sync::Arc;
use std::time::Instant;

use super::result::{CallResult, Recheck, Trouble};
use crate::engine::command::tail;
use crate::engine::observe::{Ahead, ChangeSet, Decision, Observer};
use crate::engine::records::memos;
use crate::engine::session::{Forecast, HostSession};
use crate::engine::stop::Stop;
use crate::event::CommandFailure;
use crate::model::{Call, Finding, RecheckSpec, Settling, reboots};
use crate::shell::Record;
use crate::value::Value;

const SHUTDOWN_WORDS: [&str; 3] = ["shutdown", "poweroff", "halt"];
/// Set for the commands of a change whose watch the engine takes over.
pub const WATCHES_LATER: &str = "DEPLOY_WATCHES_LATER";

pub fn settlings(set: &ChangeSet) -> impl Iterator<Item = &Settling> {
    set.changes.iter().flat_map(|change| &change.rechecks).filter_map(|spec| spec.settling.as_ref())
}

/// Whether to go on while the step's service settles. Its command watches it unless something could use that time.
pub fn may_watch_later(set: &ChangeSet, Ahead { call, steps, calls, .. }: Ahead, forecast: &Forecast) -> bool {
    let next_handler_can = call.handler().and(forecast.below(call).first()).is_some_and(|next| next.is_independent);
    let is_of_use = calls.first().map_or(next_handler_can, |next| next.is_independent());
    let is_last = steps.is_empty() && call.settings.notify.is_empty();
    settlings(set).next().is_some() && call.is_independent() && is_last && is_of_use
}

/// Reads what the checks of a verified step will compare with. A step that failed only ends earlier checks.
pub async fn begin(
    observer: &mut Observer<'_>,
    call: &Arc<Call>,
    (set, watches_later): (&ChangeSet, bool),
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
        let settles = spec.settling.as_ref().filter(|_| watches_later).map(|settling| Instant::now() + settling.time);
        let check = new_check(observer, call, spec, first, settles.unwrap_or_else(Instant::now));
        result.rechecks.push(Recheck { settles, ..check });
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
    result.rechecks.push(Recheck { is_adopted: true, ..new_check(observer, call, spec, first, ended) });
    Ok(())
}

fn new_check(observer: &Observer, call: &Arc<Call>, spec: RecheckSpec, first: Value, ended: Instant) -> Recheck {
    let (call, host, due) = (call.clone(), observer.session.host.name.clone(), ended + spec.after);
    let (settles, is_read, earlier, since, is_adopted) = Default::default();
    Recheck { spec, call, host, due, settles, is_read, first, earlier, since, is_adopted }
}

pub fn call_value(call: &Call, commands: &[String]) -> Value {
    let commands = Value::list(commands.iter().map(|text| text.as_str().into()));
    Value::map([("operation", (&*call.operation).into()), ("args", call.args.unpack()), ("commands", commands)])
}

/// What the check says of a change that has failed at once.
async fn diagnose(observer: &mut Observer<'_>, call: &Call, spec: &RecheckSpec) -> Option<Finding> {
    // What was read with the change may be older than what showed it to have failed.
    observer.session.cache.expire_all();
    let now = read(observer, call, spec).await.ok()?.ok().filter(Value::is_truthy)?;
    observer.script.recheck(&spec.check, [now, false.into(), Value::list([])]).ok()
}

/// The inner error is that of a host that answered.
pub async fn read(observer: &mut Observer<'_>, call: &Call, spec: &RecheckSpec) -> Result<Result<Value, Stop>, Stop> {
    let values = observer.read(&call.settings.context, std::slice::from_ref(&spec.fact), call.source()).await?;
    Ok(values.map(|mut values| values.pop().unwrap_or_default()))
}

/// A handler needs no memo, since its record makes the next run repeat the call.
pub fn remember(session: &mut HostSession, call: &Call, spec: &RecheckSpec, finding: &Finding) {
    if let Some(key) = spec.memo.as_ref().filter(|_| finding.remember && call.handler().is_none()) {
        memos::write(session, Record::memo(key, true.into()));
    }
}

/// A finding's error, which ends with its output as a failed command's does.
pub fn describe(spec: &RecheckSpec, finding: &Finding) -> Option<(String, Option<CommandFailure>)> {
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
