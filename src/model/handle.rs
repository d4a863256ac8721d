//! A reference to something that stays in Lua, such as a function.

use std::any::Any;
use std::sync::Arc;

/// Only `script`, which made it, knows what is behind it.
#[derive(Clone)]
pub struct Handle(Arc<dyn Any + Send + Sync>);

impl Handle {
    pub fn new(target: impl Any + Send + Sync) -> Self {
        Self(Arc::new(target))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn target<T: Any>(&self) -> Option<&T> {
        self.0.downcast_ref()
    }
}
