//! What a script has read of its host: facts, and the results of calls.
//!
//! A call that an evaluation does not come to was either deleted, or left out by a branch on one of these. To tell
//! which, the script is evaluated again with the answers that it had when it last came to that call.

use std::collections::{BTreeMap, HashMap};

use super::fact::fingerprint;
use crate::shell::Summary;
use crate::source::Source;
use crate::value::{Digest, Unknown, Value};

/// A larger table is summed up as a whole, since each resource's record has a copy.
const MOST_FIELDS: usize = 16;
/// Starts the question for a fact that no secret can be in.
const PUBLIC: char = '+';

pub type Summaries = BTreeMap<String, Summary>;

#[derive(Clone)]
pub struct Answer {
    pub question: String,
    pub source: Source,
    pub summary: Summary,
}

#[derive(Default)]
pub struct Answers {
    pub given: Vec<Answer>,
    occurrences: HashMap<String, usize>,
    /// In a trial, what the script is to read in place of today's answers.
    pub recalled: Summaries,
}

impl Answers {
    /// Notes an answer. In a trial it may give another, in which what cannot be recalled is unknown.
    pub fn give(&mut self, question: &str, is_public: bool, source: Source, value: &Value) -> Option<Value> {
        let number = self.occurrences.entry(question.to_owned()).and_modify(|count| *count += 1).or_default();
        let question = String::from_iter(is_public.then_some(PUBLIC)) + &digest(&format!("{question} {number}"));
        let summary = summarize(value);
        let other = self.recalled.get(&question).filter(|recalled| **recalled != summary);
        let other = other.map(|recalled| match (recalled, &summary, value.as_map()) {
            (Summary::Flag(flag), ..) => (*flag).into(),
            (Summary::Fields(then), Summary::Fields(now), Some(map)) if then.keys().eq(now.keys()) => {
                let is_same = |name: &str| then.get(&digest(name)) == now.get(&digest(name));
                Value::map(
                    map.iter().map(|(name, field)| (name, if is_same(name) { field.clone() } else { unknown() })),
                )
            }
            _ => unknown(),
        });
        self.given.push(Answer { question, source, summary });
        other
    }

    pub fn first(&self, count: usize) -> Summaries {
        self.given.iter().take(count).map(|answer| (answer.question.clone(), answer.summary.clone())).collect()
    }
}

/// For a recording, which may be published: a digest would let a short secret be guessed.
pub fn without_private_digests(summaries: &mut Summaries) {
    for (question, summary) in summaries {
        if !question.starts_with(PUBLIC) && !matches!(summary, Summary::Flag(_)) {
            *summary = Summary::Digest(String::new());
        }
    }
}

fn summarize(value: &Value) -> Summary {
    let of = |value| digest(&fingerprint(value));
    match (value.as_bool(), value.as_map()) {
        (Some(flag), _) => Summary::Flag(flag),
        (_, Some(map)) if map.len() <= MOST_FIELDS => {
            Summary::Fields(map.iter().map(|(name, field)| (digest(name), of(field))).collect())
        }
        _ => Summary::Digest(of(value)),
    }
}

pub(super) fn digest(text: &str) -> String {
    format!("{:.10}", Digest::of(text).to_string())
}

fn unknown() -> Value {
    Value::Unknown(Unknown::fresh())
}
