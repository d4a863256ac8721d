//! Gives each call of one evaluation its keys. Calls that look the same, as in a loop, are told apart by their order.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::Hash;
use std::sync::Arc;

use super::call::{Call, CallKey, NoStep, hash};
use super::request::ScriptRequest;
use super::settings::Layer;
use crate::value::Digest;

#[derive(Default)]
pub struct Numbering {
    calls: usize,
    occurrences: HashMap<CallKey, u32>,
    /// Each stage counts anew for `_run_once`, since a host may have had no part in the last.
    stages: usize,
    /// Each run of a handler counts anew for jobs, since the next deploy makes only the one that is still owed.
    handlers_run: usize,
    /// The calls of the handler that is running, each with its declaration and its index.
    handler_calls: HashMap<Digest, (usize, usize)>,
}

impl Numbering {
    /// Adds the call to `queue`. If another declaration of its handler has made the same call, it
    /// is not made again, and the answer is that call's index.
    pub fn add(&mut self, mut call: Call, queue: &mut Vec<Call>) -> Option<usize> {
        self.calls += 1;
        call.origin.index = self.calls;
        if let Some(earlier) = self.repeated(&call, queue) {
            return Some(earlier);
        } else if !matches!(call.step, Err(NoStep::NotSelected)) {
            self.set_keys(&mut call);
        }
        queue.push(call);
        None
    }

    /// Takes note of what the script asks after its last call.
    pub fn pass(&mut self, request: &ScriptRequest) {
        match request {
            ScriptRequest::Stage(_) | ScriptRequest::EndOfStage => self.stages += 1,
            ScriptRequest::HandlerDone { .. } => {
                self.handlers_run += 1;
                self.handler_calls.clear();
            }
            _ => {}
        }
    }

    fn repeated(&mut self, call: &Call, queue: &mut [Call]) -> Option<usize> {
        let own = (call.handler().filter(|_| call.step.is_ok())?.declaration, call.origin.index);
        let (declaration, index) = *self.handler_calls.entry(call.repeat_key()).or_insert(own);
        if declaration == own.0 {
            return None;
        } else if !call.settings.notify.is_empty() {
            // The earlier call notifies for both, unless it has run already.
            let earlier = queue.iter_mut().find(|earlier| earlier.origin.index == index)?;
            let notify = call.settings.notify.iter().filter(|id| !earlier.settings.notify.contains(id)).cloned();
            earlier.settings = Arc::new(earlier.settings.with(Layer { notify: notify.collect(), ..Layer::default() }));
        }
        Some(index)
    }

    fn set_keys(&mut self, call: &mut Call) {
        let mut args = Opening::default();
        if call.step.is_ok() {
            let _ = write!(args, "{}", call.args);
        }
        let declaration = call.handler().map(|handler| handler.declaration);
        call.plan_key = self.next_key((&call.operation, call.source(), &call.label, declaration));
        call.job_number = self.count((&call.operation, &args.0, declaration.map(|_| self.handlers_run)));
        if call.settings.run_once {
            let line = (&call.operation, call.source(), self.stages);
            // Hosts may flush a handler at different lines, and still mean the same call.
            let path = declaration.ok_or(&call.callers);
            // Their own defaults differ, and make no other call of it.
            let settings = call.settings.without_host_layer().description().to_string();
            call.run_once_key = [self.next_key((line, path)), self.next_key((line, &args.0, &settings))];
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
