//! The calls that work on a host's state folder: its records and jobs.

use std::path::PathBuf;

use super::answer::{Answer, LARGEST_OUTPUT, Part};
use super::call::{ShellCall, short_hash};
use super::library::Module;
use super::stored::{is_newer, removal};
use super::{Command, Error, Identity, Job, Record, command, journal, record};

#[derive(Clone, Debug)]
pub struct StatePlace {
    /// The host's default user.
    pub identity: Identity,
    /// `None` is `/var/lib/deploy` for root, else `~/.local/state/deploy`.
    pub dir: Option<PathBuf>,
    pub run_id: String,
}

impl StatePlace {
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

#[derive(Clone, Copy, PartialEq)]
pub enum JobProgress {
    New,
    Running,
    /// With its exit code, if it came to one.
    Over(Option<i32>),
}

impl JobProgress {
    pub fn parse(word: &str) -> Self {
        match word.strip_prefix("over") {
            Some(outcome) => Self::Over(outcome.trim().parse().ok()),
            None if word == "running" => Self::Running,
            _ => Self::New,
        }
    }
}

pub fn read_call() -> ShellCall {
    ShellCall::new(Module::State, "_read_state")
}

/// The records in the order of their names, and how far each job among them has come.
pub fn read_answer(answer: &Answer) -> Result<(Vec<Record>, Vec<JobProgress>), Error> {
    if answer.status() != 0 {
        return Err(Error::Host(answer.complaint()));
    }
    let mut progress =
        answer.stdout.iter().filter_map(|part| part.tag.strip_prefix("progress ")).map(JobProgress::parse);
    let (mut records, mut of_jobs) = (Vec::new(), Vec::new());
    for (file, part) in answer.named() {
        let file = String::from_utf8_lossy(file);
        let job = file.strip_suffix("/job").filter(|folder| parent_is(folder, "jobs"));
        let progress = job.map(|_| progress.next().unwrap_or(JobProgress::New));
        // Anywhere else it could never be deleted.
        let is_in_place = |record: &Record| {
            record.as_job().is_some() == job.is_some()
                && matches!(record, Record::Resource(it) if !it.owners.is_empty()) == parent_is(&file, "owned")
                && job.unwrap_or(&file).rsplit('/').next() == Some(&record.name())
        };
        match Record::decode(&part.bytes, &file) {
            Err(newer) if is_newer(record::FORMAT, &part.bytes) => return Err(newer),
            Ok(record) if is_in_place(&record) => {
                records.push(record);
                of_jobs.extend(progress);
            }
            _ => records.extend(match job.zip(progress) {
                Some((folder, progress)) => damaged_job(folder, progress, part),
                // An operation writes a memo that is lacking.
                None if parent_is(&file, "memos") => None,
                None if parent_is(&file, "owned") => Some(damaged_resource(&file, part)),
                None => Some(damaged_debt(&file, part, answer)),
            }),
        }
    }
    Ok((records, of_jobs))
}

fn parent_is(path: &str, folder: &str) -> bool {
    path.rsplit('/').nth(1) == Some(folder)
}

/// Its name is a digest of what it stood for, which an undo log may still have. If not, the script is searched.
fn damaged_debt(file: &str, part: &Part, answer: &Answer) -> Record {
    let name = file.rsplit('/').next().unwrap_or_default().to_owned();
    let logs = answer.stdout.iter().filter(|part| part.tag == "notified");
    let mut logged = logs.flat_map(|log| log.bytes.split(|byte| *byte == b'\n')).flat_map(journal::notified_by);
    logged.find(|owed| owed.name() == name).map(Record::Handler).unwrap_or_else(|| Record::Damaged {
        name,
        warning: format!(
            "{file} is damaged, and may stand for an owed handler that no call of this script notifies; \
             see that no service still needs a restart, and then run this on the host: {}",
            removal(part, file)
        ),
    })
}

fn damaged_resource(file: &str, part: &Part) -> Record {
    Record::DamagedResource {
        name: file.rsplit('/').next().unwrap_or_default().to_owned(),
        error: format!(
            "{file} is damaged, so it is not known what the `owned` blocks have made, and nothing was changed; \
             to forget the one thing that it stood for, run this on the host: {}",
            removal(part, file)
        ),
    }
}

/// If its call comes, the host decides whether it may start again.
fn damaged_job(folder: &str, progress: JobProgress, part: &Part) -> Option<Record> {
    let how = match progress {
        JobProgress::New | JobProgress::Over(Some(0)) => return None,
        JobProgress::Running => "is still running",
        JobProgress::Over(_) => "may have failed",
    };
    let warning = format!(
        "{folder}/job is damaged, and its job {how}; see the output beside it, and once it is over, \
         run this on the host: {}",
        removal(part, folder)
    );
    Some(Record::Damaged { name: folder.to_owned(), warning })
}

pub fn write_call(records: &[Record]) -> ShellCall {
    let folder = |record: &Record| match record {
        Record::Memo { .. } => "memos",
        Record::Resource(_) => "owned",
        _ => "owed",
    };
    let words = |record: &Record| [format!("{}/{}", folder(record), record.name()), record.encode()];
    let (work, needed): (Vec<&Record>, Vec<&Record>) = records.iter().partition(|record| record.is_work());
    let call = ShellCall::new(Module::State, if needed.is_empty() { ":" } else { "_write_records" });
    let call = call.args(needed.into_iter().flat_map(words)).change();
    work.into_iter().fold(call, |call, record| call.syntax(" && _write_if_room").args(words(record)))
}

/// Of records that are not jobs.
pub fn delete_call(records: &[&Record]) -> ShellCall {
    let (resources, debts): (Vec<&Record>, Vec<_>) = records.iter().partition(|it| matches!(it, Record::Resource(_)));
    let call = ShellCall::new(Module::State, if debts.is_empty() { ":" } else { "_delete_records" });
    let call = call.args(debts.into_iter().map(Record::name));
    resources.into_iter().fold(call, |call, record| call.syntax(" && _disown").arg(record.name()))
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

pub fn forget_jobs_call(keys: &[&String]) -> ShellCall {
    ShellCall::new(Module::State, "_forget_jobs").args(keys.iter().map(short_hash))
}

fn job_words(job: &Job, guest: Option<Identity>) -> [String; 2] {
    let record = Record::Job(Job { guest, ..job.clone() });
    [record.name(), record.encode()]
}
