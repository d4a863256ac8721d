//! A value that is worked out each time it is used. Until then it can be carried along, even if that would fail.

use std::fmt;
use std::sync::Arc;

use super::Value;

#[derive(Clone)]
pub struct Deferred(Arc<dyn Fn() -> Result<Value, String> + Send + Sync>);

impl Deferred {
    /// Never gives a deferred value, though a list or map may hold some.
    pub fn resolve(&self) -> Result<Value, String> {
        (self.0)()?.resolve()
    }

    /// The same for clones, and for no other value that is alive.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl fmt::Debug for Deferred {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.resolve().fmt(out)
    }
}

impl Value {
    pub fn deferred(work_out: impl Fn() -> Result<Value, String> + Send + Sync + 'static) -> Self {
        Self::Deferred(Deferred(Arc::new(work_out)))
    }

    /// One whose every use is the error `why`.
    pub fn unusable(why: impl Into<String>) -> Self {
        let why = why.into();
        Self::deferred(move || Err(why.clone()))
    }

    /// What a deferred value works out to; any other value as it is.
    pub fn resolve(&self) -> Result<Value, String> {
        match self {
            Self::Deferred(deferred) => deferred.resolve(),
            other => Ok(other.clone()),
        }
    }
}
