//! Keeps the host's records of ownership in step with what the calls make and remove.

use std::collections::HashMap;
use std::sync::Arc;

use super::result::{CallResult, OwningStep};
use crate::engine::observe::{Decision, Observer, PlannedState, View};
use crate::engine::records::owned;
use crate::engine::session::{HostSession, Lock};
use crate::engine::stop::Stop;
use crate::model::{Call, Declarations, Declared, Moment, Pruning, Step};
use crate::shell::{Record, Request, Resource};
use crate::value::Value;

#[derive(Default)]
pub struct OwnershipLedger {
    pub declarations: Declarations,
    pub pruning: Pruning,
    /// The keys of what was removed in the present guarded block, whose revert would bring it back.
    unconfirmed: Vec<String>,
    guarded_changes: Vec<GuardedChange>,
}

/// A call of the present guarded block that has written records.
struct GuardedChange {
    call: Arc<Call>,
    steps: Vec<Step>,
    replaced_records: Vec<Resource>,
}

/// Adds what a step declares to its call's result.
pub fn note_step(
    observer: &Observer,
    (call, step): (&Call, &Step),
    decision: &Decision,
    result: &mut CallResult,
) -> Result<(), Stop> {
    let declared = owned::declared_by(observer, call, decision)?;
    result.let_go = result.let_go.take().or_else(|| owned::let_go(observer.session, call, step, decision));
    // A step that is planned again speaks anew.
    result.owning.retain(|earlier| !earlier.step.handle.is(&step.handle));
    result.owning.extend((!declared.is_empty()).then(|| OwningStep { step: step.clone(), declared }));
    Ok(())
}

impl OwnershipLedger {
    /// The request that must precede the call's change, if one must.
    pub fn request(&mut self, observer: &mut Observer, call: &Call, result: &mut CallResult) -> Option<Request> {
        let mut records = Vec::new();
        for declared in result.owning.iter().flat_map(|step| &step.declared) {
            let wanted = owned::wanted(observer, &mut self.declarations, (call, declared), Moment::BeforeChange, true);
            let Some(record) = wanted else { continue };
            let earlier = observer.session.resources.insert(record.key.clone(), record.clone());
            result
                .replaced_records
                .push(earlier.unwrap_or(Resource { key: record.key.clone(), ..Resource::default() }));
            records.push(Record::Resource(record));
        }
        (!records.is_empty()).then_some(Request::WriteRecords(records))
    }

    /// For a call that has ended on this host.
    pub async fn settle(&mut self, observer: &mut Observer<'_>, call: &Arc<Call>, result: &mut CallResult) {
        let is_here = call.step.is_ok() && call.target().is_none() && !result.is_shared;
        let declared = Vec::from_iter(result.owning.iter().flat_map(|step| step.declared.clone()));
        self.declarations.note(call, Some(&declared[..]).filter(|_| is_here && result.stop.is_none()));
        result.let_go.iter().for_each(|warning| observer.session.warn(warning));
        match (call.pruned_key(), &result.stop) {
            (Some(key), None) if call.is_guarded() => {
                self.unconfirmed.push(key.to_owned());
            }
            (Some(key), None) => owned::forget(observer.session, key),
            (None, None | Some(Stop::Failed(_))) if call.owned_block().is_some() => {
                let recorded = self.record_outcome(observer, call, declared, result).await;
                result.stop = result.stop.take().or(recorded.err());
                if call.is_guarded() && !result.replaced_records.is_empty() {
                    self.guarded_changes.push(GuardedChange {
                        call: call.clone(),
                        steps: result.owning.iter().map(|owning| owning.step.clone()).collect(),
                        replaced_records: result.replaced_records.clone(),
                    });
                }
            }
            _ => {}
        }
    }

    async fn record_outcome(
        &mut self,
        observer: &mut Observer<'_>,
        call: &Call,
        mut declared: Vec<Declared>,
        result: &CallResult,
    ) -> Result<(), Stop> {
        if result.executed || !result.replaced_records.is_empty() {
            let earlier = std::mem::take(&mut declared).into_iter().filter(|one| one.exists);
            let found_before = HashMap::<_, _>::from_iter(earlier.map(|one| (one.key, one.found)));
            for OwningStep { step, .. } in &result.owning {
                declared.extend(declared_now(observer, call, step).await?);
            }
            // What the change left as it was may be someone else's work, such as data in a file whose mode it set.
            for one in declared.iter_mut().filter(|one| observer.session.resources.contains_key(&one.key)) {
                if found_before.get(&one.key) == Some(&one.found) {
                    one.found.clear();
                }
            }
        }
        let moment = if result.changed { Moment::AfterChange } else { Moment::AlreadyRight };
        for one in &declared {
            let is_new = result.replaced_records.iter().any(|old| old.key == one.key && old.owners.is_empty());
            if is_new && !one.exists {
                // Someone else may yet make it.
                owned::forget(observer.session, &one.key);
            } else if result.stop.is_none() {
                let is_at_work = observer.session.lock == Lock::Held;
                if let Some(record) = owned::wanted(observer, &mut self.declarations, (call, one), moment, is_at_work) {
                    observer.session.take_lock(observer.script).await?;
                    owned::write(observer.session, record);
                }
            }
        }
        Ok(())
    }

    pub async fn end_guard(&mut self, observer: &mut Observer<'_>, is_confirmed: bool) {
        self.unconfirmed.drain(..).filter(|_| is_confirmed).for_each(|key| owned::forget(observer.session, &key));
        for change in std::mem::take(&mut self.guarded_changes).into_iter().rev().filter(|_| !is_confirmed) {
            // The guard's own failure is the one to report, and each further look might wait for a lost host.
            if follow_revert(observer, change).await.is_err() {
                break;
            }
        }
    }

    /// Gives what is still to be removed. A block lets go of the rest only now, since that may have moved to a
    /// block further down.
    pub fn end_script(&mut self, observer: &mut Observer) -> Value {
        let due = self.pruning.is_left_to_the_run.then(|| self.decide_late(observer));
        let session = &mut *observer.session;
        let released = self.pruning.released(&session.resources, owned::deployment(session), &self.declarations);
        released.into_iter().for_each(|resource| owned::write(session, resource));
        Value::map([("removals", due.into())])
    }

    /// No trial can show by now that a call was deleted, so whatever a branch might have left out stays.
    fn decide_late(&mut self, observer: &Observer) -> Value {
        let (session, paths) = (&*observer.session, [&self.declarations]);
        let (deployment, answers) = (owned::deployment(session), observer.script.answers(|it| it.given.clone()));
        let mut dropped = Pruning::candidates(&session.resources, deployment, &paths);
        dropped.retain(|(resource, owner)| match owned::differing_answer(&answers, owner) {
            Some(answer) if !self.declarations.declares(resource) => {
                session.warn(owned::kept_for(resource, answer));
                false
            }
            _ => true,
        });
        self.pruning = Pruning::new(dropped, &paths);
        self.pruning.due(None, &session.resources, deployment, &self.declarations)
    }
}

async fn declared_now(observer: &mut Observer<'_>, call: &Call, step: &Step) -> Result<Vec<Declared>, Stop> {
    let look = |view: &mut View| view.observe(step, &mut Vec::new());
    let seen = observer.fresh(&PlannedState::default(), call.site(), None, look).await?.value;
    let seen = seen.map_err(|why| observer.explain(why, call.source()))?;
    owned::declared(observer, call, Some(&seen))
}

/// Only a look tells what a revert has taken back: as a rule a new file goes, and a new package stays.
async fn follow_revert(observer: &mut Observer<'_>, change: GuardedChange) -> Result<(), Stop> {
    let mut declared = Vec::new();
    for step in &change.steps {
        declared.extend(declared_now(observer, &change.call, step).await?);
    }
    for earlier in change.replaced_records.into_iter().rev() {
        let Some(record) = observer.session.resources.get(&earlier.key).cloned() else { continue };
        if !earlier.owners.is_empty() && earlier.args != record.args {
            owned::write(observer.session, Resource { pending: Some(earlier.args), ..record });
        } else if earlier.owners.is_empty() && declared.iter().any(|one| one.key == record.key && !one.exists) {
            owned::forget(observer.session, &record.key);
        }
    }
    Ok(())
}

/// Takes back the records that were written for a change that the host surely did not make.
pub fn take_back(session: &mut HostSession, result: &mut CallResult) {
    result.replaced_records.drain(..).rev().for_each(|earlier| owned::write(session, earlier));
}
