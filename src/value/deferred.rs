//! A value that is worked out each time it is used. Until then it can be carried along, even if that would fail.

use std::fmt;
use std::sync::Arc;

use super::Value;

#[derive(Clone)]
pub struct Deferred {
    work_out: Arc<dyn Fn() -> Result<Value, String> + Send + Sync>,
    /// Why a script may not read it, though templates and listings may.
    lua_refusal: Option<Arc<String>>,
}

impl Deferred {
    /// Never gives a deferred value, though a list or map may hold some.
    pub fn resolve(&self) -> Result<Value, String> {
        (self.work_out)()?.resolve()
    }

    pub fn resolve_for_lua(&self) -> Result<Value, String> {
        self.lua_refusal.as_ref().map_or_else(|| self.resolve(), |why| Err(why.to_string()))
    }

    /// The same for clones, and for no other value that is alive.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.work_out).addr()
    }
}

impl fmt::Debug for Deferred {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.resolve().fmt(out)
    }
}

impl Value {
    pub fn deferred(work_out: impl Fn() -> Result<Value, String> + Send + Sync + 'static) -> Self {
        Self::Deferred(Deferred { work_out: Arc::new(work_out), lua_refusal: None })
    }

    /// The same value, except that a script that reads it gets the error `why`.
    pub fn refused_in_lua(self, why: String) -> Self {
        Self::Deferred(Deferred { work_out: Arc::new(move || Ok(self.clone())), lua_refusal: Some(Arc::new(why)) })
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
