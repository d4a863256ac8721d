//! What a host keeps between runs: its lock, debts and jobs. `docs/host-state.md` has the formats.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::answer::{Answer, LARGEST_OUTPUT};
use super::call::{CONFLICT, ShellCall, short_hash};
use super::library::Module;
use super::{Command, Error, Identity, Job, Reply, command};
use crate::value::redact;

const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct StatePlace {
    pub identity: Identity,
    /// `None` is `/var/lib/deploy` for root, else `~/.local/state/deploy`.
    pub dir: Option<PathBuf>,
    pub run_id: String,
}

impl StatePlace {
    /// A guest cannot count on access to the state folder, so its jobs and backups have another.
    pub(super) fn is_guest(&self, identity: &Identity) -> bool {
        identity.without_password() != self.identity.without_password()
    }

    /// The run's id, as a file name.
    pub(super) fn run_name(&self) -> String {
        let is_plain = self.run_id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        if is_plain && (1..64).contains(&self.run_id.len()) {
            format!("run-{}", self.run_id)
        } else {
            short_hash(&self.run_id)
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    record: T,
}

/// One line of JSON.
pub fn encode(record: impl Serialize) -> String {
    serde_json::to_string(&Versioned { format: FORMAT, record }).unwrap_or_default()
}

/// `file` is for the error.
pub fn decode<T: DeserializeOwned>(line: &[u8], file: &str) -> Result<T, Error> {
    let format = serde_json::from_slice::<serde_json::Value>(line).ok().and_then(|record| record["format"].as_u64());
    if format > Some(FORMAT.into()) {
        return Err(Error::Host(format!("{file} was written by a newer deploy; upgrade this one")));
    }
    serde_json::from_slice::<Versioned<T>>(line).map(|versioned| versioned.record).map_err(|_| damaged(file))
}

pub fn damaged(file: &str) -> Error {
    Error::Host(format!("the state file {file} is damaged; see what it stood for, then repair or remove it"))
}

#[derive(Serialize, Deserialize)]
struct Debt {
    handler: String,
}

#[derive(Serialize, Deserialize)]
pub struct JobRecord {
    pub key: String,
    pub note: String,
    /// Whose folder holds the job, if not this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guest: Option<Identity>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JobProgress {
    New,
    Running,
    Over,
}

impl JobProgress {
    pub fn parse(word: &str) -> Self {
        match word {
            "running" => Self::Running,
            "over" => Self::Over,
            _ => Self::New,
        }
    }
}

pub fn read_call() -> ShellCall {
    ShellCall::new(Module::State, "_read_state")
}

/// The handlers that are owed, and the jobs.
pub type Listing = (Vec<String>, Vec<(JobRecord, JobProgress)>);

pub fn read_answer(answer: &Answer) -> Result<Listing, Error> {
    if answer.status() != 0 {
        return Err(Error::Host(answer.complaint()));
    }
    let (mut owed, mut jobs) = (Vec::new(), Vec::new());
    for (file, part) in answer.named() {
        let file = String::from_utf8_lossy(file);
        if part.tag == "debt" {
            let Debt { handler } = decode(&part.bytes, &file)?;
            // Under another name it could never be settled.
            if !file.ends_with(&short_hash(&handler)) {
                return Err(damaged(&file));
            }
            owed.push(handler);
        } else {
            jobs.push(decode::<JobRecord>(&part.bytes, &file)?);
        }
    }
    owed.sort();
    let progress = answer.stdout.iter().filter_map(|part| part.tag.strip_prefix("progress ")).map(JobProgress::parse);
    Ok((owed, jobs.into_iter().zip(progress).collect()))
}

pub fn owe_call(handlers: &[String]) -> ShellCall {
    let debts = handlers.iter().flat_map(|name| [short_hash(name), encode(Debt { handler: name.clone() })]);
    ShellCall::new(Module::State, if handlers.is_empty() { ":" } else { "_owe" }).args(debts).change()
}

pub fn settle_call(handlers: &[String]) -> ShellCall {
    ShellCall::new(Module::State, if handlers.is_empty() { ":" } else { "_settle" })
        .args(handlers.iter().map(short_hash))
}

pub fn lock_call() -> ShellCall {
    let user = std::env::var("USER").or_else(|_| std::env::var("LOGNAME"));
    let user = user.unwrap_or_else(|_| format!("uid {}", rustix::process::getuid().as_raw()));
    let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let since = jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M:%S UTC");
    ShellCall::new(Module::Lock, "_lock")
        .arg(format!("{user}@{machine} (process {}) since {since}", std::process::id()))
}

pub fn lock_reply(answer: &Answer) -> Reply {
    match answer.stdout.iter().find(|part| part.tag == "held") {
        Some(holder) if answer.status() == CONFLICT => Reply::Held(String::from_utf8_lossy(&holder.bytes).into()),
        _ => answer.verdict(),
    }
}

pub fn job_call(command: &Command, job: &Job, was_listed: bool) -> ShellCall {
    let runner = command::with_command(ShellCall::new(Module::Runner, "_run_job"), command);
    let call = ShellCall::new(Module::Job, if was_listed { "_rejoin_job" } else { "_job" })
        .args(job_words(job, None))
        .arg(runner.standalone());
    // A job's meter lets it overshoot, and the cap on an answer allows for the marker.
    command::judged(call.arg((LARGEST_OUTPUT - 1024).to_string()).refused(runner.problem()), command)
}

/// Tells the state folder of a job that a guest is about to start.
pub fn list_job_call(job: &Job, guest: &Identity) -> ShellCall {
    ShellCall::new(Module::Job, "_list_job").args(job_words(job, Some(guest.clone()))).change()
}

pub fn job_progress_call(key: &str) -> ShellCall {
    ShellCall::new(Module::State, "_job_progress").arg(short_hash(key))
}

pub fn forget_jobs_call(keys: &[String]) -> ShellCall {
    ShellCall::new(Module::State, "_forget_jobs").args(keys.iter().map(short_hash))
}

fn job_words(job: &Job, guest: Option<Identity>) -> [String; 2] {
    [short_hash(&job.key), encode(JobRecord { key: job.key.clone(), note: redact(&job.note).into_owned(), guest })]
}
