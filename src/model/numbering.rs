//! Gives each call of one evaluation its keys. Calls that look the same, as in a loop, are told apart by their order.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::Hash;

use super::call::{Block, Call, CallKey, NoStep, hash};
use super::fact::fingerprint;
use super::repeats::{Repeat, Repeats};
use super::request::ScriptRequest;
use crate::value::Value;

#[derive(Default)]
pub struct Numbering {
    calls: usize,
    occurrences: HashMap<CallKey, u32>,
    /// Each stage counts anew for `_run_once`, since a host may have had no part in the last.
    stages: usize,
    /// Each run of a handler counts anew for jobs, since the next deploy makes only the one that is still owed.
    handlers_run: usize,
    repeats: Repeats,
}

impl Numbering {
    /// Numbers the calls that the script has made since it last waited, and takes out a handler's repeats.
    pub fn add(&mut self, calls: &mut Vec<Call>) -> Vec<Repeat> {
        for call in &mut *calls {
            self.calls += 1;
            call.origin.index = self.calls;
        }
        let repeats = self.repeats.remove_from(calls);
        for call in calls.iter_mut().filter(|call| !matches!(call.step, Err(NoStep::NotSelected))) {
            self.set_keys(call);
        }
        repeats
    }

    /// Takes note of what the script asks after its last call.
    pub fn pass(&mut self, request: &mut ScriptRequest) {
        match request {
            ScriptRequest::Peers(request) => request.boundaries = self.stages,
            ScriptRequest::Stage(_) | ScriptRequest::EndOfStage => self.stages += 1,
            ScriptRequest::HandlerDone { .. } => {
                self.handlers_run += 1;
                self.repeats = Repeats::default();
            }
            _ => {}
        }
    }

    fn set_keys(&mut self, call: &mut Call) {
        let mut args = Opening::default();
        if call.step.is_ok() {
            let _ = write!(args, "{}", call.args.unpack());
        }
        let declaration = call.handler().map(|handler| handler.declaration);
        call.plan_key = self.next_key((&call.operation, call.source(), &call.label, declaration));
        call.job_number = self.count((&call.operation, &args.0, declaration.map(|_| self.handlers_run)));
        if call.settings.run_once {
            let line = (&call.operation, call.source(), self.stages);
            // Their own defaults differ, and make no other call of it.
            let what = Value::list([call.args.unpack(), call.settings.without_host_layer().description()]);
            let by_arguments = self.next_key((line, &fingerprint(&what)));
            let by_path = match call.blocks.iter().find(|block| matches!(block, Block::Handler { .. })) {
                // Which app a declaration's number stands for may differ from host to host.
                Some(Block::Handler { is_only: false, .. }) => by_arguments,
                // Hosts may flush a handler at different lines, and still mean the same call.
                Some(_) => self.next_key((line, ())),
                None => self.next_key((line, &call.callers)),
            };
            call.run_once_key = [by_path, by_arguments];
        }
    }

    fn count(&mut self, of: impl Hash) -> u32 {
        *self.occurrences.entry(hash(of)).and_modify(|count| *count += 1).or_default()
    }

    fn next_key(&mut self, of: impl Hash + Copy) -> CallKey {
        hash((of, self.count(of)))
    }
}

/// The start of a text. Arguments may hold whole files, and counting too many calls as alike does no harm.
#[derive(Default)]
struct Opening(String);

impl Write for Opening {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        const LENGTH: usize = 1024;
        self.0.extend(text.chars().take(LENGTH - self.0.len().min(LENGTH)));
        if self.0.len() < LENGTH { Ok(()) } else { Err(std::fmt::Error) }
    }
}
