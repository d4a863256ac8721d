//! `lookup` and `query`.

use super::context::Context;
use super::error::{Error, Result};
use super::python::{Arguments, Object};

pub fn call(_: &Context, _: Arguments, _wants_list: bool) -> Result<Object> {
    Err(Error::new("there is no such lookup"))
}
