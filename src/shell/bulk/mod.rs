//! File actions that follow each other in an exchange, made by programs that each take many paths.
//!
//! A bulk does only what the plan has foreseen in every detail. The host stops at anything else, with the actions
//! before it made and the others not, and those are then sent singly. Its half is `sh/bulk.sh`.

mod adjusting;
mod member;
mod placing;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use member::{Member, Verb};

use super::answer::Answer;
use super::call::{NOT_RUN, ShellCall};
use super::library::Module;
use super::schedule::{Lane, ReplyUse, Requests, ScheduledCall};
use super::{Error, Identity, PathQuery, Record, Reply, Request, files, inspect, journal};

/// Fewer take no more processes singly.
const FEWEST: usize = 3;
/// Of paths, well under the limit on a program's arguments.
const MOST_PATH_BYTES: usize = 192 << 10;
/// What a temporary name adds to a path.
const PATH_OVERHEAD: usize = 48;
/// The host's shell holds it all in memory.
const MOST_CONTENT: u64 = 8 << 20;
/// Flushing more paths one by one takes longer than flushing their file system.
const MOST_FLUSHED_SINGLY: usize = 64;

pub struct Bulk<'a> {
    /// Its requests in the exchange.
    pub slots: Range<usize>,
    members: Vec<Member<'a>>,
    /// The looks at paths between its actions. No later action alters what one sees, so they are made together after it.
    looks: Vec<(usize, &'a [PathQuery])>,
    /// The requests between its actions that only say again which handlers are owed.
    pub repeats: Vec<usize>,
}

pub enum Outcome {
    /// So many of the first actions were made, and none of the others.
    Made(usize),
    /// So many of the first actions have this result, and the others were not started.
    Ended(usize, Result<Reply, Error>),
}

impl<'a> Bulk<'a> {
    /// The longest that starts at this request. `can_replace` is false once the host has said that it cannot.
    pub fn starting_at(requests: &'a [(Identity, Request)], first: usize, can_replace: bool) -> Option<Self> {
        let (mut bulk, mut extent) = (
            Self { slots: first..first, members: Vec::new(), looks: Vec::new(), repeats: Vec::new() },
            Extent::default(),
        );
        for (slot, (identity, request)) in requests.iter().enumerate().skip(first) {
            match request {
                _ if slot > first && first > 0 && repeats(request, &requests[first - 1].1) => bulk.repeats.push(slot),
                _ if *identity != requests[first].0 => break,
                Request::File(action) => {
                    let member = Member::of(slot, action).filter(|member| can_replace || member.verb != Verb::Replace);
                    let fits = |member: &Member<'a>| {
                        bulk.members.first().is_none_or(|first| first.goes_with(member)) && extent.admit(member)
                    };
                    let Some(member) = member.filter(fits) else { break };
                    bulk.members.push(member);
                }
                Request::Inspect(queries) if slot > first && queries.iter().all(|query| !query.tree) => {
                    extent.taken.extend(queries.iter().map(|query| &*query.path));
                    bulk.looks.push((slot, queries));
                }
                _ => break,
            }
            bulk.slots.end = slot + 1;
        }
        (bulk.members.len() >= FEWEST).then(|| {
            bulk.members.iter_mut().for_each(|member| member.number = journal::next_number());
            bulk
        })
    }

    pub fn is_logged(&self) -> bool {
        self.members.iter().any(|member| member.action.undo.is_some())
    }

    /// `requests` are those that it was made from.
    pub fn call(&self, requests: Arc<Requests>) -> ShellCall {
        let numbers = Vec::from_iter(self.members.iter().map(|member| (member.slot, member.number)));
        let source = move || {
            let member = |&(slot, number): &(usize, u64)| match &requests[slot].1 {
                Request::File(action) => Some(Member { number, ..Member::of(slot, action)? }),
                _ => None,
            };
            let members = Vec::from_iter(numbers.iter().filter_map(member));
            let is_adjusting = members.iter().any(|member| member.verb == Verb::Adjust);
            if is_adjusting { adjusting::call(&members) } else { placing::call(&members) }
        };
        ShellCall::made_when_sent(Module::Bulk, source).change()
    }

    pub fn action_slots(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.slot)
    }

    /// For a bulk's step, those that make its actions one by one, after the `made` ones. Any other step stays.
    pub fn split(bulks: &[Self], made: usize, step: ScheduledCall) -> Vec<ScheduledCall> {
        let ReplyUse::Bulk(index) = step.role else { return vec![step] };
        let single = |member: &Member| ScheduledCall {
            slot: member.slot,
            identity: step.identity.clone(),
            lane: Lane::Shell,
            call: files::numbered_call(member.action, || member.number),
            role: ReplyUse::Answer,
        };
        bulks[index].members.iter().skip(made).map(single).collect()
    }

    pub fn outcome(&self, answer: &Result<Answer, Error>) -> Outcome {
        let all = self.members.len();
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => return Outcome::Ended(all, Err(error.clone())),
        };
        match answer.tagged("made").and_then(|count| count.parse::<usize>().ok()) {
            _ if answer.tagged("unflushed").is_some() => Outcome::Ended(1, Ok(Reply::Refused(answer.output()))),
            Some(count) => Outcome::Made(count.min(all)),
            // The last flush has failed, or the shell was killed. The second looks tell what stands.
            None if answer.tagged("begun").is_some() => Outcome::Ended(all, Ok(Reply::Refused(answer.output()))),
            None if answer.status() == NOT_RUN => Outcome::Ended(all, Ok(Reply::NotRun)),
            None => Outcome::Made(0),
        }
    }

    /// `requests` are those that it was made from.
    pub fn look_call(&self, requests: Arc<Requests>) -> Option<ShellCall> {
        let slots = Vec::from_iter(self.looks.iter().map(|(slot, _)| *slot));
        let source = move || {
            let look = |slot: &usize| match &requests[*slot].1 {
                Request::Inspect(queries) => Some((*slot, &queries[..])),
                _ => None,
            };
            inspect::call(&all_queries(&Vec::from_iter(slots.iter().filter_map(look))))
        };
        (!self.looks.is_empty()).then(|| ShellCall::made_when_sent(Module::Inspect, source))
    }

    /// The reply to each look, with its slot.
    pub fn look_replies(&self, answer: Result<Answer, Error>) -> Vec<(usize, Result<Reply, Error>)> {
        let mut nodes =
            answer.and_then(|answer| inspect::nodes(&all_queries(&self.looks), &answer)).map(Vec::into_iter);
        let mut reply = |count| match &mut nodes {
            Ok(nodes) => Ok(Reply::Nodes(nodes.take(count).collect())),
            Err(error) => Err(error.clone()),
        };
        self.looks.iter().map(|(slot, queries)| (*slot, reply(queries.len()))).collect()
    }
}

fn all_queries<'a>(looks: &[(usize, &'a [PathQuery])]) -> Cow<'a, [PathQuery]> {
    match looks {
        [(_, only)] => Cow::from(*only),
        _ => looks.iter().flat_map(|(_, queries)| *queries).cloned().collect(),
    }
}

/// A bulk starts only once the `earlier` request has succeeded.
fn repeats(request: &Request, earlier: &Request) -> bool {
    let (Request::WriteRecords(records), Request::WriteRecords(written)) = (request, earlier) else { return false };
    let is_written = |record: &Record| written.iter().any(|earlier| earlier.name() == record.name());
    records.iter().all(|record| matches!(record, Record::Handler(_)) && is_written(record))
}

/// What a bulk takes in so far.
#[derive(Default)]
struct Extent<'a> {
    /// What it changes or looks at, which no further action may change.
    taken: HashSet<&'a Path>,
    device: Option<u64>,
    path_bytes: usize,
    content: u64,
}

impl<'a> Extent<'a> {
    fn admit(&mut self, member: &Member<'a>) -> bool {
        let source = member.content().and_then(|content| content.host_path());
        let longest = source.into_iter().chain([member.path()]).map(|path| path.as_os_str().len()).max();
        self.path_bytes += longest.unwrap_or(0) + PATH_OVERHEAD;
        self.content += member.content().map_or(0, |content| content.size());
        // Files are renamed in from one folder.
        let device = member.foreseen.device.filter(|_| member.verb != Verb::Adjust);
        self.device = self.device.or(device);
        self.path_bytes <= MOST_PATH_BYTES
            && self.content <= MOST_CONTENT
            && device.is_none_or(|device| self.device == Some(device))
            && source.is_none_or(|source| !self.taken.contains(source))
            && self.taken.insert(member.path())
    }
}
