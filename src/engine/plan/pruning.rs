//! Decides what the script's `owned` blocks no longer declare, from evaluations that removed nothing.

use std::collections::HashSet;
use std::sync::Arc;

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
    let (mut trials, mut notes) =
        (Trials { run, session, peers, met: HashSet::new(), untried: Vec::new() }, Vec::new());
    trials.note_branches(&Summaries::new(), found[0], &unmet);
    let deleted = trials.with_old_answers(unmet, &answers, &mut notes).await?;
    let deleted = trials.with_opposite_answers(deleted).await?;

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
    /// The questions that some evaluation has asked.
    met: HashSet<String>,
    /// The last is tried first.
    untried: Vec<Branch>,
}

/// The other way that the script may go on an answer.
struct Branch {
    /// What the script must read to come to the question.
    premises: Arc<Summaries>,
    question: String,
    opposite: Summary,
    /// Of the blocks. A call that the other way merely leaves out is then none of theirs.
    is_below: bool,
}

impl Trials<'_> {
    async fn declarations(&mut self, recalled: Summaries, unmet: &[Candidate<'_>]) -> Result<Declarations, Stop> {
        let found = Box::pin(trial(self.run, self.session, self.peers, Trial::Recalled(recalled.clone()))).await?;
        self.note_branches(&recalled, &found, unmet);
        Ok(found.declarations)
    }

    /// Those nearest above the end of the candidates' blocks are to be tried first, and those below it last.
    fn note_branches(&mut self, premises: &Summaries, found: &Findings, unmet: &[Candidate]) {
        let ended = found.declarations.ended.iter().rev();
        let mut ended = ended.filter(|ended| unmet.iter().any(|(_, owner)| *owner.block == *ended.name));
        let end = ended.next().map_or(found.answers.len(), |ended| ended.answers);
        let premises = Arc::new(premises.clone());
        let answers = found.answers.iter().enumerate();
        for (index, Answer { question, summary, .. }) in answers.clone().skip(end).rev().chain(answers.take(end)) {
            if self.met.insert(question.clone()) {
                let opposite = Summary::Flag(*summary == Summary::Flag(false));
                self.untried.push(Branch {
                    premises: premises.clone(),
                    question: question.clone(),
                    opposite,
                    is_below: index >= end,
                });
            }
        }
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
        for candidate @ (_, owner) in unmet.iter().copied() {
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
            let then = if number < MOST_RECALLS {
                self.declarations(recalled, &unmet).await?
            } else {
                Declarations::default()
            };
            for (candidate @ (resource, owner), differing) in members {
                match (then.declares(resource) || then.keeps(resource, owner), then.has_ended(&owner.block)) {
                    (true, _) => {}
                    (false, true) => deleted.push(candidate),
                    (false, false) => notes.push(owned::kept_for(resource, differing)),
                }
            }
        }
        Ok(deleted)
    }

    /// A call may have been put into a branch since it last ran. So each answer that its record lacks is turned round.
    async fn with_opposite_answers<'c>(&mut self, mut deleted: Vec<Candidate<'c>>) -> Result<Vec<Candidate<'c>>, Stop> {
        let mut left = MOST_OPPOSITES;
        while let Some(Branch { premises, question, opposite, is_below }) = self.untried.pop().filter(|_| left > 0) {
            if deleted.iter().any(|(_, owner)| !owner.answers.contains_key(&question)) {
                left -= 1;
                let mut recalled = Summaries::clone(&premises);
                recalled.insert(question, opposite);
                let otherwise = self.declarations(recalled, &deleted).await?;
                deleted.retain(|(it, owner)| !otherwise.declares(it) && (is_below || !otherwise.keeps(it, owner)));
            }
        }
        Ok(deleted)
    }
}
