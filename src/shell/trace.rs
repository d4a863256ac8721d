//! What `-vv` shows of requests. Variables, input and content may be secret, and are left out.

use super::{FileActionKind, Identity, Request};
use crate::connect::Target;
use crate::text::count;
use crate::value::{Author, redact_by};

const MOST_PATHS: usize = 100;

pub fn request(target: &Target, identity: &Identity, request: &Request) {
    tracing::trace!("{} ({identity}): {}", name(target), redact_by(Author::Script, &describe(request)));
}

fn name(target: &Target) -> String {
    match target {
        Target::Local => "@local".to_owned(),
        Target::Chroot(root) => format!("@chroot{}", root.display()),
        Target::Docker(name) => format!("@docker/{name}"),
        Target::Podman(name) => format!("@podman/{name}"),
        Target::Ssh(target) => target.host.clone(),
        Target::Unusable(_) => "an unusable host".to_owned(),
    }
}

fn describe(request: &Request) -> String {
    match request {
        Request::Read { facts, .. } => format!("read {facts}"),
        Request::Inspect(queries) => {
            let paths = Vec::from_iter(queries.iter().take(MOST_PATHS).map(|query| query.path.to_string_lossy()));
            let rest = if queries.len() > MOST_PATHS { ", ..." } else { "" };
            format!("inspect {}: {}{rest}", count(queries.len(), "path"), paths.join(", "))
        }
        Request::Check(_) => "check that it may go on".to_owned(),
        Request::Run(command) if command.is_hidden => "run a hidden command".to_owned(),
        Request::Run(command) if command.job.is_some() => format!("run as a job: {}", command.body),
        Request::Run(command) => format!("run {}", command.body),
        Request::File(action) => format!("{} {}", verb(&action.kind), action.path.display()),
        Request::Revert(path, _) => format!("restore {}", path.display()),
        Request::BackUp(_) => "back up what a command will write".to_owned(),
        Request::LogWritten(..) | Request::LogIrreversible(_) => "log what a command writes".to_owned(),
        Request::Fetch { path, .. } => format!("fetch {}", path.display()),
        Request::ReadRecords => "read its records".to_owned(),
        Request::ReadSecretFiles => "read its list of secret files".to_owned(),
        Request::ListSecretFiles(_) => "add to its list of secret files".to_owned(),
        Request::Lock => "take the lock".to_owned(),
        Request::WriteRecords(records) => format!("write {}", count(records.len(), "record")),
        Request::DeleteRecords(records) => format!("delete {}", count(records.len(), "record")),
    }
}

fn verb(kind: &FileActionKind) -> &'static str {
    match kind {
        FileActionKind::Write { .. } => "write",
        FileActionKind::MakeDirectory(_) => "make the folder",
        FileActionKind::Symlink { .. } | FileActionKind::HardLink { .. } => "link",
        FileActionKind::SetAttributes(_) => "set the owner and mode of",
        FileActionKind::Touch { .. } => "touch",
        FileActionKind::Remove => "remove",
        FileActionKind::Move { .. } => "move",
    }
}
