//! The methods of text, numbers, lists, tuples and dicts.

mod dict;
mod list;
mod search;
mod text;

use std::rc::Rc;

use super::{Arguments, Foreign, Object, sorting};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::secrecy;

pub use dict::update;

/// All that Python has, so that one which is missing here is refused rather than undefined.
fn names(object: &Object) -> &'static str {
    match object {
        Object::Str(_) => {
            "capitalize casefold center count encode endswith expandtabs find format format_map index isalnum isalpha \
             isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join ljust \
             lower lstrip maketrans partition removeprefix removesuffix replace rfind rindex rjust rpartition rsplit \
             rstrip split splitlines startswith strip swapcase title translate upper zfill"
        }
        Object::List(_) => "append clear copy count extend index insert pop remove reverse sort",
        Object::Tuple(_) => "count index",
        Object::Dict(_) => "clear copy fromkeys get items keys pop popitem setdefault update values",
        Object::Bool(_) | Object::Int(_) => "as_integer_ratio bit_count bit_length conjugate from_bytes to_bytes",
        Object::Float(_) => "as_integer_ratio conjugate fromhex hex is_integer",
        _ => "",
    }
}

fn has(object: &Object, method: &str) -> bool {
    names(object).split_ascii_whitespace().any(|name| name == method)
}

/// Python's `getattr`, for the classes here.
pub fn attribute(object: &Object, name: &str) -> Option<Object> {
    match (object, name) {
        (Object::Float(_), "real") => Some(object.clone()),
        (Object::Float(_), "imag") => Some(Object::Float(0.0)),
        (_, "real" | "numerator") => object.as_int().ok().map(Object::Int),
        (_, "imag" | "denominator") => object.as_int().ok().map(|_| Object::Int((name == "denominator").into())),
        _ => has(object, name).then(|| Object::foreign(Method(object.clone(), name.into()))),
    }
}

/// One that has been named, but not yet called.
struct Method(Object, Rc<str>);

impl Foreign for Method {
    fn class(&self) -> &'static str {
        "method"
    }

    fn text(&self) -> Result<String> {
        let Self(holder, name) = self;
        let advice = if let Object::Dict(_) = holder { format!(", or `['{name}']` for a key") } else { String::new() };
        Err(Error::new(format!("`.{name}` is a method of a {}; write `.{name}()`{advice}", holder.class())))
    }

    fn call(&self, context: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        method.is_none().then(|| invoke(context, &self.0, &self.1, arguments)).flatten()
    }
}

/// As a template calls it: paid for, and with secrets followed. `None` if its class has no such method.
pub fn invoke(context: &Context, holder: &Object, method: &str, arguments: Arguments) -> Option<Result<Object>> {
    // `hostvars` answers to more names than it lists, and a host that it lacks is undefined whatever the default.
    if let (Object::Foreign(object), "get", [Object::Str(name), ..]) = (holder, method, &arguments.positional[..])
        && (object.class() == "HostVars" || object.class() == "HostVarsVars" && object.get(name).is_some())
    {
        return Some(Ok(holder.get(&Object::Str(name.clone()))));
    }
    // What these give of a literal's items is copied, as any result is.
    let holder =
        if matches!(method, "copy" | "items" | "values") { holder.as_data().passed() } else { holder.as_data() };
    let run = |holder: Object, arguments| call(&holder, method, arguments).unwrap_or_else(|| Err(unsupported()));
    let paid = || {
        match method {
            "append" | "get" | "setdefault" => {}
            "update" => arguments.all().try_for_each(|given| context.pay_to_read(given))?,
            _ => context.pay_to_read(&holder)?,
        }
        if let Object::Str(_) = holder {
            return secrecy::deriving(context, holder.clone(), arguments, run);
        }
        // It may change its object, and so must not be called twice.
        let before = holder.len().unwrap_or(0);
        context.pay(if method == "sort" { sorting::cost(before) } else { 0 })?;
        let result = run(holder.clone(), arguments)?;
        context.pay(holder.len().unwrap_or(0).saturating_sub(before)).map(|()| result)
    };
    has(&holder, method).then(|| paid().map_err(|error| error.of(method)))
}

/// `None` if its class has no such method.
pub fn call(object: &Object, method: &str, arguments: Arguments) -> Option<Result<Object>> {
    let run = || {
        arguments.all().try_for_each(|given| given.defined().map(drop))?;
        let takes_names =
            matches!(method, "expandtabs" | "format" | "get" | "rsplit" | "sort" | "split" | "splitlines" | "update");
        if let Some((name, _)) = arguments.named.first().filter(|_| !takes_names) {
            return Err(Error::new(format!("it takes arguments by position only, and so no `{name}`")));
        }
        match object {
            Object::Str(text) => text::call(text, method, arguments),
            Object::List(items) | Object::Tuple(items) => list::call(items, method, arguments),
            Object::Dict(dict) => dict::call(dict, method, arguments),
            _ => arguments.none().and_then(|()| of_number(object, method)),
        }
    };
    has(object, method).then(run)
}

fn of_number(number: &Object, method: &str) -> Result<Object> {
    Ok(match method {
        "bit_length" => Object::Int((u128::BITS - number.as_int()?.unsigned_abs().leading_zeros()).into()),
        "bit_count" => Object::Int(number.as_int()?.unsigned_abs().count_ones().into()),
        "is_integer" => (number.as_float()?.fract() == 0.0).into(),
        "conjugate" => number.as_int().map_or_else(|_| number.clone(), Object::Int),
        _ => return Err(unsupported()),
    })
}

fn unsupported() -> Error {
    Error::new("this method is not supported")
}
