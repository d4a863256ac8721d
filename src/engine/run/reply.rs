//! What the host's reply to one command or file action means.

use super::result::{StepResult, Trouble, add_output};
use crate::engine::command::{complaint, failure, tail};
use crate::engine::observe::Action;
use crate::engine::secrecy::conceal_quotes;
use crate::engine::stop::Stop;
use crate::event::CommandFailure;
use crate::shell::{Error, Output, Reply};

pub fn note_reply(action: &Action, reply: Result<Reply, Error>, result: &mut StepResult) -> Result<(), Trouble> {
    let what = match action {
        Action::Run(spec, _) => spec.shown(),
        Action::File(file) => file.validation().map_or_else(|| format!("change {}", file.named.display()), Into::into),
    };
    let (output, message) = match (action, reply.map_err(|error| note_error(error, &what, result))?) {
        (_, Reply::NotRun) => return Err(Stop::unsent().into()),
        (Action::File(action), Reply::Conflict) => return Err(Trouble::Conflict(action.named.to_path_buf())),
        (Action::File(action), Reply::Refused(mut output)) => {
            conceal_quotes(action, &mut output);
            let said = tail(&output.stderr);
            let why = match action.validation() {
                None => said.lines().last().unwrap_or("the host refused"),
                // The host's own refusals always say why.
                Some(_) if said.is_empty() => "`validate` rejected the new content",
                // A validator's last line is often only a pointer into the line above.
                Some(_) => &said,
            };
            (output, format!("could not change {}: {why}", action.named.display()))
        }
        (Action::Run(spec, command), Reply::Output(output) | Reply::Refused(output)) => {
            if spec.conflict_code == Some(output.exit_code) {
                return Err(Trouble::Conflict(tail(&output.stdout).into()));
            }
            (result.executed, result.may_have_changed) = (true, true);
            add_output(&mut result.output, Some(output.clone()));
            let ending = match command.timeout.filter(|_| output.timed_out) {
                Some(timeout) => format!("the command timed out after {} s, and was ended", timeout.as_secs_f64()),
                None if !output.timed_out && command.success_codes.contains(&output.exit_code) => return Ok(()),
                None => format!("the command exited with {}", output.exit_code),
            };
            let said = complaint(&output);
            (output, if said.is_empty() { ending } else { format!("{ending}: {said}") })
        }
        _ => {
            (result.executed, result.files_done) = (true, result.files_done + usize::from(action.as_file().is_some()));
            return Ok(());
        }
    };
    (result.executed, result.failure) = (true, Some(failure(what, &output)));
    Err(Stop::Failed(message).into())
}

pub fn note_error(error: Error, what: &str, result: &mut StepResult) -> Stop {
    if !matches!(error, Error::Unreachable(_) | Error::Privilege { .. } | Error::Displaced(_)) {
        (result.executed, result.may_have_changed) = (true, true);
        result.failure = Some(CommandFailure { exit_code: None, ..failure(what.to_owned(), &Output::default()) });
    }
    match error {
        Error::Lost(why) => Stop::Fatal(format!("its outcome is unknown, and it was not sent again: {why}")),
        other => other.into(),
    }
}
