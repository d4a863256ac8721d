//! `text % values`.

use super::Object;
use crate::ansible::error::{Error, Result};

pub fn percent(_text: &str, _values: &Object) -> Result<String> {
    Err(Error::new("`%` on text is not supported"))
}
