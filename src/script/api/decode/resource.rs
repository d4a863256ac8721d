//! What an operation's `owns` returns.

use mlua::{Error, Result, Table};

use super::fields::Fields;
use crate::lua::helpers::json::to_json;
use crate::model::{Declared, plain_bytes};
use crate::shell::{Arguments, Resource};
use crate::value::{Value, redact};

const FIELDS: &[&str] = &["kind", "id", "label", "exists", "implied", "args", "found", "replaces"];

/// Unless it `is_stored`, it only needs to be told from others.
pub fn resource(table: &Table, is_stored: bool) -> Result<Declared> {
    let fields = Fields::of_table("a resource", table, FIELDS, false)?;
    let (kind, id) = (fields.required("kind", fields.text("kind")?)?, fields.required("id", fields.content("id")?)?);
    let label = fields.shown("label")?.unwrap_or_else(|| id.to_string());
    let stored = |name| if is_stored { arguments(&fields, name) } else { Ok(Arguments::new()) };
    Ok(Declared {
        key: Resource::key_of(&kind, &plain_bytes(&id)),
        id: redact(&id.to_string()).into_owned(),
        label: redact(&label).into_owned(),
        exists: fields.is_true("exists")?,
        is_implied: fields.is_true("implied")?,
        args: stored("args")?,
        found: stored("found")?,
        replaces: fields.content("replaces")?.map(|id| Resource::key_of(&kind, &plain_bytes(&id))),
        kind,
    })
}

/// What only execution gives is left out, since only execution writes a record.
fn arguments(fields: &Fields, name: &str) -> Result<Arguments> {
    let is_table = |value: &Value| value.as_map().is_some() || matches!(value, Value::List(items) if items.is_empty());
    let table = fields.get(name, "a table of named values", |value| is_table(value).then(|| value.clone()))?;
    let known = table.iter().filter_map(Value::as_map).flatten().filter(|(_, value)| !value.holds_unknown());
    let argument = |(argument, value): (&String, &Value)| {
        let unfit =
            |why: &str| Error::runtime(format!("an `owned` block cannot remember the `{argument}` of this: {why}"));
        let reveals = |part: &Value| part.as_str().is_some_and(|text| redact(text) != text);
        if value.holds_secret() || value.any(&reveals) {
            return Err(unfit("it holds a secret, and the host's record may hold none"));
        }
        Ok((argument.clone(), to_json(value).map_err(|why| unfit(&why))?))
    };
    known.map(argument).collect()
}
