//! Pending reads to requests, and replies to values.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::cache::{FactCache, ReadResult, Reading};
use super::stale::FactScope;
use crate::engine::command::{complaint, input};
use crate::engine::pending::{FactKey, PendingFact, PendingReads};
use crate::engine::stop::Stop;
use crate::model::{NamedFact, NoValue};
use crate::script::api::Script;
use crate::shell::{self, Command, Identity, Output, PathQuery, Reply, Request};
use crate::value::{Author, Value, redact_by};

/// Keeps a batch's command line well under the limit on one argument list.
const MOST_IN_A_BATCH: usize = 400;

/// Facts that one command gives. It is never empty.
type FactBatch = Vec<(FactKey, Arc<NamedFact>)>;

/// What one request is for.
pub enum Read {
    Facts(FactBatch),
    Paths(Identity, Vec<PathQuery>),
}

/// A fact whose command cannot be made has its error stored at once.
///
/// The user's own check may be a wait, and the lines below it count on what is true afterwards. So it goes first, and
/// outdates what was read for lines that the script had yet to declare.
pub fn reads_for(script: &Script, cache: &mut FactCache, pending: PendingReads) -> Vec<(Read, (Identity, Request))> {
    if pending.has_volatile() {
        cache.expire_guessed();
    }
    let (mut checks, mut reads) = (Vec::new(), Vec::new());
    for (identity, paths) in pending.paths {
        let queries = Vec::from_iter(paths.into_iter().map(|(path, (detail, tree))| PathQuery {
            path: path.into(),
            detail,
            tree,
        }));
        reads.push((Read::Paths(identity.clone(), queries.clone()), (identity, Request::Inspect(queries))));
    }
    let mut facts: Vec<_> = pending.facts.into_iter().collect();
    facts.sort_by(|a, b| a.0.fact.cmp(&b.0.fact));
    let (mut groups, mut open_batches) = (Vec::<FactBatch>::new(), HashMap::new());
    for (key, PendingFact { fact, .. }) in facts {
        let batched = !key.preview && script.definition(&fact.name).is_ok_and(|definition| definition.batch);
        let batch = (key.context.clone(), fact.name.clone());
        let open = open_batches.get(&batch).and_then(|index: &usize| groups.get_mut(*index));
        match open.filter(|group| batched && group.len() < MOST_IN_A_BATCH) {
            Some(group) => group.push((key, fact)),
            None => {
                open_batches.extend(batched.then_some((batch, groups.len())));
                groups.push(vec![(key, fact)]);
            }
        }
    }
    for group in groups {
        let is_check = script.definition(&group[0].1.name).is_ok_and(|definition| definition.volatile);
        match request(script, &group) {
            Ok(request) if is_check => checks.push((Read::Facts(group), request)),
            Ok(request) => reads.push((Read::Facts(group), request)),
            Err(why) => cache.store(readings(script, &group, Err(why))),
        }
    }
    checks.append(&mut reads);
    checks
}

fn request(script: &Script, group: &FactBatch) -> Result<(Identity, Request), NoValue> {
    let (FactKey { context, preview, .. }, fact) = &group[0];
    let definition = script.definition(&fact.name)?;
    let spec = definition.command(script, &Vec::from_iter(group.iter().map(|(_, fact)| &**fact)), *preview)?;
    // The user's variables must not translate the output that a parser reads.
    let locale = (!definition.volatile && !context.env.is_empty()).then(|| ("LC_ALL".to_owned(), "C".into()));
    let command = Command {
        env: context.env.iter().cloned().chain(spec.command.env).chain(locale).collect(),
        chdir: spec.command.chdir.or(context.chdir.clone()),
        stdin: input(&spec.stdin)?,
        timeout: context.timeout,
        ..spec.command
    };
    let facts =
        if group.len() > 1 { format!("{} ({} of them)", fact.name, group.len()) } else { fact.name.to_string() };
    Ok((context.identity.clone(), shell::read_request(&command, &definition.requires, definition.volatile, facts)))
}

impl Read {
    /// An error that concerns one fact waits until that is used.
    pub fn result(self, script: &Script, reply: Result<Reply, shell::Error>) -> Result<ReadResult, Stop> {
        let (message, no_value): (_, fn(_) -> _) = match reply {
            Err(shell::Error::Privilege { ref message, .. }) => (message.clone(), NoValue::NoShell),
            Err(shell::Error::Host(ref message)) => (message.clone(), NoValue::Unreadable),
            Err(error) => return Err(error.into()),
            Ok(_) => ("the host's reply was of another kind".to_owned(), NoValue::Unreadable),
        };
        Ok(match (self, reply) {
            (Self::Paths(identity, queries), Ok(Reply::Nodes(nodes))) => ReadResult::Nodes(identity, queries, nodes),
            (Self::Paths(identity, _), _) => ReadResult::NoShell(identity, message),
            (Self::Facts(group), Ok(Reply::Output(output))) => readings(script, &group, parse(script, &group, &output)),
            (Self::Facts(group), _) => readings(script, &group, Err(no_value(message))),
        })
    }
}

fn readings(script: &Script, group: &FactBatch, values: Result<Vec<Value>, NoValue>) -> ReadResult {
    let readings = group.iter().cloned().enumerate().map(|(index, (key, fact))| {
        let lacking = || NoValue::Unreadable(format!("could not read {fact}: its parser gave no value"));
        let value = values.as_ref().map_err(Clone::clone).and_then(|all| all.get(index).cloned().ok_or_else(lacking));
        (key, Reading { scope: FactScope::of(script, &fact).unwrap_or_default(), fact, value, stale: false })
    });
    ReadResult::Facts(readings.collect())
}

fn parse(script: &Script, group: &FactBatch, output: &Output) -> Result<Vec<Value>, NoValue> {
    let (key, fact) = &group[0];
    let definition = script.definition(&fact.name)?;
    let unreadable = |why: &str| NoValue::Unreadable(format!("could not read {fact}: {why}"));
    if let Some(what) = shell::lacking(output) {
        return Err(NoValue::Missing(what));
    } else if let Some(timeout) = key.context.timeout.filter(|_| output.timed_out) {
        return Err(unreadable(&format!("it timed out after {} s, and was ended", timeout.as_secs_f64())));
    } else if !definition.success_codes.is_empty() && !definition.success_codes.contains(&output.exit_code) {
        let why = format!("exit code {}: {}", output.exit_code, complaint(output));
        return Err(unreadable(why.trim_end_matches([':', ' '])));
    }
    // A parser's message may quote the host, and is left whole where that has said no secret.
    let says_secret =
        |stream: &[u8]| matches!(redact_by(Author::Host, &String::from_utf8_lossy(stream)), Cow::Owned(_));
    let masked = |why: String| match says_secret(&output.stdout) || says_secret(&output.stderr) {
        true => redact_by(Author::Host, &why).into_owned(),
        false => why,
    };
    // A parser that trips over a host's text is that host's failure, not an error in the script.
    definition.parse(script, &Vec::from_iter(group.iter().map(|(_, fact)| &**fact)), output).map_err(|why| match why {
        NoValue::Refused(why) => unreadable(&masked(why)),
        NoValue::Missing(why) => NoValue::Missing(masked(why)),
        NoValue::Script(error) => unreadable(&script.describe(&*error, None)),
        other => other,
    })
}

/// What may be read only because the plan read it.
pub fn worth_a_guess(script: &Script, pending: PendingReads) -> PendingReads {
    let mut pending = pending.harmless();
    pending.facts.retain(|_, wanted| !script.is_costly(&wanted.fact));
    pending
}
