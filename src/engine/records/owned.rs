//! That a block owns a resource is written on the host before the change that makes it, and deleted after its removal.

use crate::engine::observe::{Decision, Observer};
use crate::engine::session::HostSession;
use crate::engine::stop::Stop;
use crate::model::{
    ALREADY_RIGHT, Answer, Call, Declarations, Declared, Deployment, EndedBlock, Moment, NoValue, Pruning, Step,
    Verdict,
};
use crate::script::api::Observation;
use crate::shell::{Owner, Record, Request, Resource};
use crate::value::Value;

pub fn deployment(session: &HostSession) -> Deployment<'_> {
    let script = &session.shell.script;
    Deployment { script: &script.name, place: &script.place, host: &session.host.name }
}

/// A damaged record may have been of any block, so no block can tell what it owns.
pub fn check_records(session: &HostSession) -> Result<(), Stop> {
    session.records().find_map(Record::damage_to_resource).map_or(Ok(()), |why| Err(Stop::Fatal(why.to_owned())))
}

/// Whether what the call declares can matter, which it does not on a host where no block owns anything.
pub fn is_of_interest(session: &HostSession, call: &Call) -> bool {
    call.owned_block().is_some() || !session.resources.is_empty()
}

/// What a step says that it owns, given what it has seen.
pub fn declared(observer: &Observer, call: &Call, seen: Option<&Observation>) -> Result<Vec<Declared>, Stop> {
    let is_wanted = call.may_own && call.target().is_none() && is_of_interest(observer.session, call);
    let Some(seen) = seen.filter(|_| is_wanted) else { return Ok(Vec::new()) };
    let is_stored = call.owned_block().is_some();
    if is_stored {
        check_records(observer.session)?;
    }
    seen.owns(observer.script, is_stored).map_err(|why: NoValue| observer.explain(why, call.source()))
}

/// The same for a step that has been planned, unless it was refused.
pub fn declared_by(observer: &Observer, call: &Call, decision: &Decision) -> Result<Vec<Declared>, Stop> {
    declared(observer, call, decision.observation.as_ref().filter(|_| decision.verdict.is_ok()))
}

/// For a call that removes a resource: the warning if its definition gives a reason to leave it.
pub fn let_go(session: &HostSession, call: &Call, step: &Step, decision: &Decision) -> Option<String> {
    let is_whole_call = call.step.as_ref().is_ok_and(|whole| whole.handle.is(&step.handle));
    let (Ok(Verdict::Right(reason)), true) = (&decision.verdict, is_whole_call) else { return None };
    let resource = session.resources.get(call.pruned_key()?).filter(|_| reason != ALREADY_RIGHT)?;
    Some(format!("{} is no longer declared, but it stays and is no longer owned: {reason}", resource.label))
}

/// The record that the host should have of one of a call's resources, if that is not the one that it has.
/// A difference in what the script has read counts only with `renews_answers`, since some facts differ in every run.
pub fn wanted(
    observer: &Observer,
    declarations: &mut Declarations,
    (call, declared): (&Call, &Declared),
    moment: Moment,
    renews_answers: bool,
) -> Option<Resource> {
    let (session, (block, adopts)) = (&*observer.session, call.owned_block()?);
    let (known, deployment) = (session.resources.get(&declared.key), deployment(session));
    let mut record = declared.record(&session.resources, adopts, moment)?;
    if known.is_none() {
        record.order = session.resources.values().map(|other| other.order.saturating_add(1)).max().unwrap_or(0);
    }
    record.is_private |= call.has_secret && !declared.is_implied;
    let mut owner = deployment.owner(call, block, declared);
    let place = record.owners.iter().position(|other| deployment.has(other) && other.block == owner.block);
    let speaks_for_block = declarations.speaks_for(call, block, declared);
    match place.map(|place| &mut record.owners[place]) {
        Some(_) if !speaks_for_block => {}
        Some(old) if !renews_answers => {
            owner.answers = std::mem::take(&mut old.answers);
            *old = owner;
        }
        old => {
            owner.answers = observer.script.answers(|answers| answers.first(call.answers));
            match old {
                Some(old) => *old = owner,
                None => record.owners.push(owner),
            }
        }
    }
    (Some(&record) != known).then_some(record)
}

/// Gives what the script is to remove at the end of this block.
pub async fn end_block(
    observer: &mut Observer<'_>,
    declarations: &mut Declarations,
    pruning: &Pruning,
    block: EndedBlock,
) -> Result<Value, Stop> {
    let (session, name) = (&mut *observer.session, block.name.clone());
    session.make_contact(observer.script).await?;
    check_records(session)?;
    declarations.ended.push(block);
    Ok(pruning.due(Some(&name), &session.resources, deployment(session), declarations))
}

/// It travels with the next exchange. A resource with no owner is forgotten.
pub fn write(session: &mut HostSession, resource: Resource) {
    let record = vec![Record::Resource(resource.clone())];
    if resource.owners.is_empty() {
        session.resources.remove(&resource.key);
        session.deferred_requests.push(Request::DeleteRecords(record));
    } else {
        session.resources.insert(resource.key.clone(), resource);
        session.deferred_requests.push(Request::WriteRecords(record));
    }
}

pub fn forget(session: &mut HostSession, key: &str) {
    write(session, Resource { key: key.to_owned(), ..Resource::default() });
}

/// The first thing that the script has read, and that was different when it last came to the owner's call.
pub fn differing_answer<'a>(answers: &'a [Answer], owner: &Owner) -> Option<&'a Answer> {
    answers.iter().find(|answer| owner.answers.get(&answer.question).is_some_and(|then| *then != answer.summary))
}

pub fn kept_for(resource: &Resource, answer: &Answer) -> String {
    format!(
        "{} is kept although the script did not come to it, since what {} reads has changed; \
         to remove it, declare it with `present = false`",
        resource.label, answer.source
    )
}
