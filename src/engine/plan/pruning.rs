//! Decides what the script's `owned` blocks no longer declare, from evaluations that removed nothing.

use super::evaluation::{Trial, trial};
use super::findings::Findings;
use crate::engine::peers::Peers;
use crate::engine::records::owned;
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::model::{Answer, Declarations, Pruning, Summaries};
use crate::shell::{Owner, Resource, Summary};

/// Each trial evaluates the whole script. What more of them could clear is kept.
const MOST_RECALLS: usize = 16;
const MOST_OPPOSITES: usize = 32;

type Candidate<'a> = (&'a Resource, &'a Owner);

/// Gives the notes for the plan too.
pub async fn decide(
    run: &Run,
    session: &mut HostSession,
    peers: &dyn Peers,
    found: &[&Findings],
) -> Result<(Pruning, Vec<String>), Stop> {
    let (resources, paths) = (session.resources.clone(), Vec::from_iter(found.iter().map(|it| &it.declarations)));
    let ends_early = |found: &&Findings| matches!(found.stop, Some(Stop::PlanEnded(_)));
    if found.iter().any(ends_early) || found.iter().all(|found| found.stop.is_some()) {
        let is_unmet = |it: &Resource| {
            let is_unmet = |owner| owned::deployment(session).has(owner) && !paths[0].keeps(it, owner);
            it.owners.iter().any(is_unmet)
        };
        let note =
            "a run removes what an `owned` block no longer declares at the script's end, which this plan does not show";
        let is_open = found.iter().any(ends_early) && resources.values().any(is_unmet);
        let mut pruning = Pruning::default();
        pruning.is_left_to_the_run = true;
        return Ok((pruning, Vec::from_iter(is_open.then(|| note.to_owned()))));
    }
    let candidates = Pruning::candidates(&resources, owned::deployment(session), &paths);
    let is_moved = |(resource, _): &Candidate| paths.iter().any(|path| path.declares(resource));
    let (moved, unmet): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_moved);
    let answers = Vec::from_iter(found.iter().flat_map(|found| found.answers.clone()));
    let (mut trials, mut notes) = (Trials { run, session, peers }, Vec::new());
    let deleted = trials.with_old_answers(unmet, &answers, &mut notes).await?;
    let deleted = trials.with_opposite_answers(deleted, found[0]).await?;

    let mut pruning = Pruning::new(moved.into_iter().chain(deleted.iter().copied()), &paths);
    found.iter().for_each(|found| pruning.handlers.add(found.handlers.clone()));
    for key in trials.harmful_removals(&pruning).await? {
        pruning.spare(&key);
        notes.extend(
            resources.get(&key).map(|it| format!("{} stays, since another line of the script needs it", it.label)),
        );
    }
    for (resource, _) in deleted.iter().filter(|(resource, _)| !pruning.removes(resource)) {
        let stays = |other: &&Owner| deleted.iter().all(|(_, owner)| !std::ptr::eq(*owner, *other));
        if let Some(Owner { block, script, host, .. }) = resource.owners.iter().filter(|it| !it.is_implied).find(stays)
        {
            notes.push(format!(
                "{} stays, since the block \"{block}\" of {script} on {host} owns it too",
                resource.label
            ));
        }
    }
    notes.dedup();
    Ok((pruning, notes))
}

struct Trials<'a> {
    run: &'a Run,
    session: &'a mut HostSession,
    peers: &'a dyn Peers,
}

impl Trials<'_> {
    async fn declarations(&mut self, recalled: Summaries) -> Result<Declarations, Stop> {
        Ok(Box::pin(trial(self.run, self.session, self.peers, Trial::Recalled(recalled))).await?.declarations)
    }

    /// The keys of those that would undo a call of the script. As a rule there is none, and one trial shows that.
    async fn harmful_removals(&mut self, pruning: &Pruning) -> Result<Vec<String>, Stop> {
        let (all, mut harmful) = (pruning.removed_keys(), Vec::new());
        let mut suspects = vec![&all[..]];
        while let Some(keys) = suspects.pop().filter(|keys| !keys.is_empty()) {
            let removals = Trial::Removals(pruning.only(keys));
            match (Box::pin(trial(self.run, self.session, self.peers, removals)).await?.is_undone_by_removal, keys) {
                (false, _) => {}
                (true, [key]) => harmful.push(key.clone()),
                (true, _) => suspects.extend(keys.chunks(keys.len().div_ceil(2))),
            }
        }
        Ok(harmful)
    }

    /// Gives those that the script would not come to even if it read what it did when it last came to them.
    async fn with_old_answers<'c>(
        &mut self,
        unmet: Vec<Candidate<'c>>,
        answers: &[Answer],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Candidate<'c>>, Stop> {
        let (mut deleted, mut groups) = (Vec::new(), Vec::<(Summaries, Vec<_>)>::new());
        for candidate @ (_, owner) in unmet {
            let Some(differing) = owned::differing_answer(answers, owner) else {
                deleted.push(candidate);
                continue;
            };
            let agrees =
                |all: &Summaries| owner.answers.iter().all(|(it, own)| all.get(it).is_none_or(|its| its == own));
            let place = groups.iter().position(|(all, _)| agrees(all)).unwrap_or_else(|| {
                groups.push(Default::default());
                groups.len() - 1
            });
            groups[place].0.extend(owner.answers.clone());
            groups[place].1.push((candidate, differing));
        }
        for (number, (recalled, members)) in groups.into_iter().enumerate() {
            let then = if number < MOST_RECALLS { self.declarations(recalled).await? } else { Declarations::default() };
            for (candidate @ (resource, owner), differing) in members {
                match (then.keeps(resource, owner), then.has_ended(&owner.block)) {
                    (true, _) => {}
                    (false, true) => deleted.push(candidate),
                    (false, false) => notes.push(owned::kept_for(resource, differing)),
                }
            }
        }
        Ok(deleted)
    }

    /// A call may have been put into a branch since it last ran. So each answer that its record lacks is turned round.
    async fn with_opposite_answers<'c>(
        &mut self,
        mut deleted: Vec<Candidate<'c>>,
        found: &Findings,
    ) -> Result<Vec<Candidate<'c>>, Stop> {
        let mut left = MOST_OPPOSITES;
        for (index, Answer { question, summary, .. }) in found.answers.iter().enumerate().rev() {
            let is_new = |(_, owner): &Candidate| {
                let end = found.declarations.ended.iter().find(|ended| *ended.name == *owner.block);
                end.is_some_and(|end| index < end.answers) && !owner.answers.contains_key(question)
            };
            if left > 0 && deleted.iter().any(is_new) {
                left -= 1;
                let opposite = Summary::Flag(*summary == Summary::Flag(false));
                let otherwise = self.declarations([(question.clone(), opposite)].into()).await?;
                deleted.retain(|(resource, owner)| !otherwise.keeps(resource, owner));
            }
        }
        Ok(deleted)
    }
}
