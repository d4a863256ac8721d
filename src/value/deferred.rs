//! A value that is worked out each time it is used. Until then it can be carried along, even if that would fail.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Value;

/// Gives a host's fact by name. With `None` it has yet to be read, and what was being worked out means nothing.
pub type FactReader = Arc<dyn Fn(&str, &str) -> Option<Value> + Send + Sync>;

type WorkOut = dyn Fn(&FactReader) -> Result<Value, String> + Send + Sync;
type Written = Arc<dyn Any + Send + Sync>;

#[derive(Clone)]
pub struct Deferred {
    work_out: Arc<WorkOut>,
    /// What it was made from, for the module that made it.
    written: Option<Written>,
    /// Why a script may not read it, though templates and listings may.
    lua_refusal: Option<Arc<String>>,
}

impl Deferred {
    /// Never gives a deferred value, though a list or map may hold some.
    pub fn resolve(&self) -> Result<Value, String> {
        self.resolve_with(&no_facts())
    }

    pub fn resolve_with(&self, facts: &FactReader) -> Result<Value, String> {
        match (self.work_out)(facts)? {
            Value::Deferred(inner) => inner.resolve_with(facts),
            value => Ok(value),
        }
    }

    pub fn written(&self) -> Option<Written> {
        self.written.clone()
    }

    /// The same for clones, and for no other value that is alive.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.work_out).addr()
    }
}

fn no_facts() -> FactReader {
    Arc::new(|_, _| None)
}

impl fmt::Debug for Deferred {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.resolve().fmt(out)
    }
}

impl Value {
    pub fn deferred(work_out: impl Fn() -> Result<Value, String> + Send + Sync + 'static) -> Self {
        Self::deferred_with_facts(move |_| work_out())
    }

    pub fn deferred_with_facts(
        work_out: impl Fn(&FactReader) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        Self::Deferred(Deferred { work_out: Arc::new(work_out), written: None, lua_refusal: None })
    }

    /// For a deferred value.
    pub fn written_as(self, written: Written) -> Self {
        if let Self::Deferred(own) = self { Self::Deferred(Deferred { written: Some(written), ..own }) } else { self }
    }

    /// The same value, except that a script that reads it gets the error `why`.
    pub fn refused_in_lua(self, why: String) -> Self {
        Self::Deferred(Deferred {
            work_out: Arc::new(move |_| Ok(self.clone())),
            written: None,
            lua_refusal: Some(Arc::new(why)),
        })
    }

    /// One whose every use is the error `why`.
    pub fn unusable(why: impl Into<String>) -> Self {
        let why = why.into();
        Self::deferred(move || Err(why.clone()))
    }

    /// A list is resolved whole, while a map's entries wait until they are read.
    /// An item that works out to nothing is left out, since `ipairs` would stop at it.
    pub fn resolve_for_lua(&self, facts: Option<&FactReader>) -> Result<Value, String> {
        match self {
            Self::Deferred(Deferred { lua_refusal: Some(why), .. }) => Err(why.to_string()),
            Self::Deferred(deferred) => deferred.resolve_with(facts.unwrap_or(&no_facts()))?.resolve_for_lua(facts),
            Self::List(items) => {
                let resolved = items.iter().filter_map(|item| match (item, item.resolve_for_lua(facts)) {
                    (Self::Deferred(_), Ok(Self::Nil)) => None,
                    (_, resolved) => Some(resolved),
                });
                resolved.collect::<Result<Vec<_>, _>>().map(Self::list)
            }
            other => Ok(other.clone()),
        }
    }

    /// What a deferred value works out to; any other value as it is.
    pub fn resolve(&self) -> Result<Value, String> {
        match self {
            Self::Deferred(deferred) => deferred.resolve(),
            other => Ok(other.clone()),
        }
    }
}
