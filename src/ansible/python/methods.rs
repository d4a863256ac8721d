//! The methods of text, lists and dicts.

use super::{Arguments, Object};
use crate::ansible::error::Result;

/// `None` if its class has no such method.
pub fn call(object: &Object, method: &str, arguments: Arguments) -> Option<Result<Object>> {
    let dict = object.as_dict().ok().filter(|_| method == "items")?;
    Some(
        arguments
            .none()
            .map(|()| Object::list(dict.entries().into_iter().map(|(key, value)| Object::tuple([key, value])))),
    )
}
