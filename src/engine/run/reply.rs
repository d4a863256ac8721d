//! What the host's reply to one command or file action means.

use std::path::PathBuf;

use super::outcome::Outcome;
use crate::engine::work::Action;
use crate::engine::{Stop, command, secrecy};
use crate::shell::{self, Output, Reply};

pub enum Trouble {
    /// Someone else changed this file since it was read.
    Conflict(PathBuf),
    Stop(Stop),
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// Notes what came of one command or file action.
pub fn note_reply(action: &Action, reply: Result<Reply, shell::Error>, outcome: &mut Outcome) -> Result<(), Trouble> {
    let what = match action {
        Action::Run(spec, _) => spec.shown(),
        Action::File(action) => {
            action.validation().map_or_else(|| format!("change {}", action.named.display()), str::to_owned)
        }
    };
    let reply = reply.map_err(|error| note_error(error, &what, outcome))?;
    let failed = |outcome: &mut Outcome, output: &Output, message: String| {
        outcome.failure = Some(command::failure(what.clone(), output));
        Err(Stop::Failed(message).into())
    };
    match (action, reply) {
        (_, Reply::NotRun) => Err(unsent().into()),
        (Action::File(action), Reply::Conflict) => Err(Trouble::Conflict(action.named.clone())),
        (Action::Run(spec, _), Reply::Output(output) | Reply::Refused(output))
            if spec.conflict_code == Some(output.exit_code) =>
        {
            Err(Trouble::Conflict(command::tail(&output.stdout).into()))
        }
        (Action::File(action), Reply::Refused(mut output)) => {
            outcome.executed = true;
            if let Some((_, content)) = action.written().filter(|_| action.validation().is_some()) {
                secrecy::conceal_quotes(content, &mut output);
            }
            let said = command::tail(&output.stderr);
            let why = match action.validation() {
                None => said.lines().last().unwrap_or("the host refused").to_owned(),
                // The host's own refusals always say why.
                Some(_) if said.is_empty() => "`validate` rejected the new content".to_owned(),
                // A validator's last line is often only a pointer into the line above.
                Some(_) => said,
            };
            failed(outcome, &output, format!("could not change {}: {why}", action.named.display()))
        }
        (Action::Run(_, command), Reply::Output(output) | Reply::Refused(output)) => {
            (outcome.executed, outcome.may_have_changed) = (true, true);
            outcome.add_output(output.clone());
            if !output.timed_out && command.success_codes.contains(&output.exit_code) {
                return Ok(());
            }
            let said = command::tail(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
            let ending = match command.timeout.filter(|_| output.timed_out) {
                Some(timeout) => format!("the command timed out after {} s, and was ended", timeout.as_secs_f64()),
                None => format!("the command exited with {}", output.exit_code),
            };
            failed(outcome, &output, if said.is_empty() { ending } else { format!("{ending}: {said}") })
        }
        _ => {
            outcome.executed = true;
            outcome.files_done += usize::from(matches!(action, Action::File(_)));
            Ok(())
        }
    }
}

pub fn note_error(error: shell::Error, what: &str, outcome: &mut Outcome) -> Stop {
    if !matches!(error, shell::Error::Unreachable(_) | shell::Error::Privilege(_) | shell::Error::Displaced(_)) {
        (outcome.executed, outcome.may_have_changed) = (true, true);
        outcome.failure = Some(crate::event::CommandFailure {
            exit_code: None,
            ..command::failure(what.to_owned(), &Output::default())
        });
    }
    match error {
        shell::Error::Lost(why) => Stop::Fatal(format!("its outcome is unknown, and it was not sent again: {why}")),
        other => other.into(),
    }
}

/// For a change that was not started, although nothing before it was refused.
pub fn unsent() -> Stop {
    Stop::Unreachable { message: "the connection was lost before the change was sent".to_owned(), transient: true }
}
