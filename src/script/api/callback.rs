//! Calling the Lua functions that the model holds handles to, and what their errors mean.

use std::fmt;
use std::sync::Arc;

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua};

use crate::lua::timed;
use crate::model::{Handle, NoValue};

/// What `refuse` and `missing` raise.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub message: String,
    /// An earlier command might supply what is lacking.
    pub missing: bool,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

impl From<mlua::Error> for NoValue {
    fn from(error: mlua::Error) -> Self {
        let refusal = error.chain().find_map(|cause| cause.downcast_ref::<Refusal>()).cloned();
        match refusal {
            Some(Refusal { message, missing: true }) => Self::Missing(message),
            Some(Refusal { message, missing: false }) => Self::Refused(message),
            None => Self::Script(Arc::new(error)),
        }
    }
}

pub fn target<T: 'static>(handle: &Handle) -> Result<&T, NoValue> {
    handle.target().ok_or_else(|| NoValue::script("internal error: a handle leads to something else"))
}

/// Under the limit on time in Lua.
pub fn invoke<R: FromLuaMulti>(lua: &Lua, function: &Function, args: impl IntoLuaMulti) -> Result<R, NoValue> {
    Ok(timed(lua, || function.call(args))?)
}
