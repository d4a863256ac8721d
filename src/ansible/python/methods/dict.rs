//! The methods of a dict.

use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Dict, Object, operators};

/// Ansible makes a list of what `keys`, `values` and `items` give.
pub fn call(dict: &Dict, method: &str, arguments: Arguments) -> Result<Object> {
    match method {
        "get" | "pop" | "setdefault" => {
            let ([key], [default]) = arguments.bind(["key"], ["default"])?;
            key.key()?;
            match (if method == "pop" { dict.remove(&key) } else { dict.get(&key) }, method) {
                (Some(found), _) => Ok(found),
                (None, "pop") => default.ok_or_else(|| Error::new("the dict has no such key")),
                (None, "setdefault") => dict.insert(key, Object::from(default.clone())).map(|()| default.into()),
                (None, _) => Ok(default.into()),
            }
        }
        "update" => update(dict, arguments).map(|()| Object::None),
        "fromkeys" => {
            let ([keys], [value]) = arguments.bind(["iterable"], ["value"])?;
            Dict::of_pairs(keys.items()?.into_iter().map(|key| (key, value.clone().into()))).map(Object::Dict)
        }
        _ => arguments.none().and_then(|()| without_arguments(dict, method)),
    }
}

fn without_arguments(dict: &Dict, method: &str) -> Result<Object> {
    Ok(match method {
        "keys" => Object::list(dict.keys()),
        "values" => Object::list(dict.defined_entries()?.into_iter().map(|(_, value)| value)),
        "items" => Object::list(dict.defined_entries()?.into_iter().map(|(key, value)| Object::tuple([key, value]))),
        "copy" => Object::Dict(Dict::of_slots(dict.slots())),
        "popitem" => {
            let key = dict.keys().pop().ok_or_else(|| Error::new("the dict is empty"))?;
            Object::tuple([key.clone(), dict.remove(&key).into()])
        }
        "clear" => {
            dict.clear();
            Object::None
        }
        _ => return Err(super::unsupported()),
    })
}

/// From a dict or pairs, and then from the named arguments.
pub fn update(dict: &Dict, arguments: Arguments) -> Result<()> {
    let ([], [from]) = Arguments::of(arguments.positional).bind([], ["mapping"])?;
    match from {
        None => {}
        Some(from) if let Ok(other) = from.as_dict() => {
            other.slots().into_iter().try_for_each(|(key, slot)| dict.insert(key, slot))?;
        }
        Some(pairs) => {
            pairs.items()?.iter().try_for_each(|pair| pair.as_pair().and_then(|(key, it)| dict.insert(key, it)))?;
        }
    }
    arguments.named.into_iter().try_for_each(|(name, value)| dict.insert(Object::Str(name), value))?;
    operators::check_count(dict.len())
}
