//! What one run through a template touched: secrets, unknown values, and names that were not there.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use minijinja::{Error, Value as Jinja};
use parking_lot::{Mutex, MutexGuard};

use super::invalid;
use crate::value::{FactReader, Map};

const MOST_MISSES: usize = 64;

pub struct Rendering {
    trace: Mutex<RenderTrace>,
    /// For the values that are worked out from facts.
    pub(super) facts: FactReader,
}

type Advice = dyn Fn(&str) -> Option<String> + Send;

#[derive(Default)]
pub(super) struct RenderTrace {
    pub secrets: HashSet<Bytes>,
    pub used_unknown: bool,
    /// The last error of ours that is safe to show, since it quotes no value.
    pub refusal: Option<String>,
    /// Why the output may be wrong, whatever the template made of a value that could not be read.
    pub unusable: Option<String>,
    pub misses: Vec<Miss>,
    pub advice: Option<Box<Advice>>,
}

/// A name that was not there, and those that were.
pub(super) struct Miss {
    pub name: String,
    pub among: Arc<Map>,
    pub and: &'static [&'static str],
}

impl Rendering {
    /// `advice` says what to write in place of a name that is not defined.
    pub fn new(facts: FactReader, advice: impl Fn(&str) -> Option<String> + Send + 'static) -> Arc<Self> {
        Arc::new(Self {
            trace: Mutex::new(RenderTrace { advice: Some(Box::new(advice)), ..RenderTrace::default() }),
            facts,
        })
    }

    pub(super) fn trace(&self) -> MutexGuard<'_, RenderTrace> {
        self.trace.lock()
    }

    /// If so, neither the output nor an error means anything.
    pub fn used_unknown(&self) -> bool {
        self.trace().used_unknown
    }

    /// Whether `text` holds a secret that the template has read.
    pub fn shows_secret(&self, text: &[u8]) -> bool {
        self.trace().secrets.iter().any(|secret| !secret.is_empty() && memchr::memmem::find(text, secret).is_some())
    }

    /// An error that is shown even if the template uses a secret.
    pub fn refuse(&self, why: &str) -> Error {
        self.trace().refusal = Some(why.to_owned());
        invalid(why)
    }

    /// Stands for a value that cannot be read. It fails the rendering, also where a filter or a test passes over its error.
    pub fn unusable(&self, why: &str) -> Jinja {
        self.trace().unusable.get_or_insert_with(|| why.to_owned());
        self.refuse(why).into()
    }

    pub fn missed(&self, name: &str, among: Arc<Map>, and: &'static [&'static str]) -> Option<Jinja> {
        let misses = &mut self.trace().misses;
        misses.retain(|miss| miss.name != name);
        if misses.len() == MOST_MISSES {
            misses.remove(0);
        }
        misses.push(Miss { name: name.to_owned(), among, and });
        None
    }
}

impl fmt::Debug for Rendering {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("rendering")
    }
}
