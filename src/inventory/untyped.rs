//! Text from a source that cannot say whether a word is a switch: an INI inventory, or `--data`.
//!
//! To Lua all text is true. Giving a script `false` would be as wrong where it compares the word or writes it to a file.

use super::target::is_password;
use crate::ansible::as_switch;
use crate::value::Value;

/// `value`, which a script may not read if it is a word for "off". `advice` says what to write.
pub fn guard_switch(place: &str, key: &str, value: Value, advice: &str) -> Value {
    match value.as_str() {
        Some(text) if as_switch(&value) == Some(false) && text.trim() != "0" && !is_password(key) => {
            let why = format!("{place}: `{key}` is the text {text:?}, which is true in Lua; {advice}");
            value.refused_in_lua(why)
        }
        _ => value,
    }
}
