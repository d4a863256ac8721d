//! The part of a plan that is a promise: for each host, what will or may change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::digests::Digester;
use crate::event::{Change, ChangeKind, Operation, Status};
use crate::report::HostReport;
use crate::value::{Value, quotes_secret, redact};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedHost {
    pub name: String,
    pub steps: Vec<SavedStep>,
    /// The digest of what its `rescue` and `always` clauses would call. Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedStep {
    pub name: String,
    pub operation: String,
    /// For messages only: a line that moved is the same plan.
    pub source: String,
    pub status: Status,
    pub on: Vec<String>,
    pub handler: Option<String>,
    pub stage: Option<String>,
    pub changes: Vec<StepChange>,
    /// Of what it was called with, where the plan cannot show its changes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub digests: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StepChange {
    pub action: ChangeKind,
    pub target: String,
    pub before: String,
    pub after: String,
    /// Of the diff, and of each part that is sent but not shown.
    pub digests: BTreeMap<String, String>,
}

impl SavedHost {
    pub fn new(host: &HostReport, digester: &mut Digester) -> Result<Self, String> {
        let pending =
            host.operations.iter().filter(|record| matches!(record.status, Status::WillChange | Status::MayChange));
        let steps: Vec<_> = pending.map(|record| SavedStep::new(record, digester)).collect::<Result<_, _>>()?;
        let recovery = (!steps.is_empty()).then(|| digester.digest(&host.outcome.recovery, true)).transpose()?;
        Ok(Self { name: plain(&host.name), steps, recovery })
    }
}

impl SavedStep {
    fn new(record: &Operation, digester: &mut Digester) -> Result<Self, String> {
        Ok(Self {
            name: plain(&record.name),
            operation: plain(&record.operation),
            source: plain(&record.source),
            status: record.status,
            on: record.on.iter().map(|target| plain(target)).collect(),
            handler: record.handler.as_deref().map(plain),
            stage: record.stage.as_deref().map(plain),
            changes: record.changes.iter().map(|change| StepChange::new(change, digester)).collect::<Result<_, _>>()?,
            digests: digests(record.inputs.as_map().cloned().unwrap_or_default(), true, digester)?,
        })
    }
}

impl StepChange {
    fn new(change: &Change, digester: &mut Digester) -> Result<Self, String> {
        let mut parts: Vec<(String, Value)> = match change.inputs.as_map() {
            Some(map) => map.iter().map(|(key, part)| (plain(key), part.clone())).collect(),
            None => vec![("input".to_owned(), change.inputs.clone())],
        };
        parts.push(("diff".to_owned(), change.diff.as_ref().map(|diff| diff.text().into_owned()).into()));
        let shown = [
            ("target", change.target.as_str().into()),
            ("old value", change.before.clone()),
            ("new value", change.after.clone()),
        ];
        parts.extend(
            shown.into_iter().filter(|(_, value)| is_masked(value)).map(|(name, value)| (name.to_owned(), value)),
        );
        // A binary or large file has no diff either, but the plan shows its hash to anyone.
        let private = change.is_diff_partial || (change.diff.is_none() && !change.shows_hash);
        Ok(Self {
            action: change.action,
            target: plain(&change.target),
            before: described(&change.before),
            after: described(&change.after),
            digests: digests(parts, private, digester)?,
        })
    }
}

/// Empty parts are left out, so that a later version can add one and still accept this plan.
fn digests(
    parts: impl IntoIterator<Item = (String, Value)>,
    private: bool,
    digester: &mut Digester,
) -> Result<BTreeMap<String, String>, String> {
    let filled = parts.into_iter().filter(|(_, part)| !part.items().is_empty());
    filled.map(|(name, part)| Ok((name, digester.digest(&part, private)?))).collect()
}

/// Whether `described` leaves part of the value out.
fn is_masked(value: &Value) -> bool {
    value.any(&|part| match part {
        Value::Secret(_) | Value::Content(_) => true,
        Value::Text(text) => quotes_secret(text) || std::str::from_utf8(text).is_err(),
        _ => false,
    })
}

fn described(value: &Value) -> String {
    plain(&without_hashes(value).to_string())
}

/// A content's plain hash would let anyone test guesses at a private file.
fn without_hashes(value: &Value) -> Value {
    match value {
        Value::Content(content) if !content.is_secret() => format!("{} bytes", content.size()).into(),
        Value::Map(map) => Value::map(map.iter().map(|(key, item)| (key, without_hashes(item)))),
        Value::List(items) => Value::list(items.iter().map(without_hashes)),
        other => other.clone(),
    }
}

fn plain(text: &str) -> String {
    redact(text).into_owned()
}
