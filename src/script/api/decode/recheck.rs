//! A change's `recheck`, and what its `check` returns.

use mlua::{Error, Result, Table};

use super::fields::Fields;
use crate::model::{Fact, Finding, RecheckSpec, Settling, plain_bytes};

pub fn recheck(table: &Table) -> Result<RecheckSpec> {
    let fields = Fields::of_table("`recheck`", table, &["fact", "after", "check", "memo", "settle"], false)?;
    let memo = match fields.lua("memo", "an fs.memo")? {
        Some(Fact::Memo(key)) => Some(key),
        Some(_) => return Err(Error::runtime("`recheck`: `memo` must be an fs.memo")),
        None => None,
    };
    Ok(RecheckSpec {
        fact: fields.required("fact", fields.lua("fact", "a fact")?)?,
        after: fields.seconds("after")?.unwrap_or_default(),
        check: fields.required("check", fields.function("check")?)?,
        memo,
        settling: fields.lua("settle", "a table")?.as_ref().map(settling).transpose()?,
    })
}

fn settling(table: &Table) -> Result<Settling> {
    let fields = Fields::of_table("`settle`", table, &["seconds", "name", "needs"], false)?;
    Ok(Settling {
        time: fields.required("seconds", fields.seconds("seconds")?)?,
        name: fields.required("name", fields.text("name")?)?,
        needs: fields.words("needs")?.unwrap_or_default(),
    })
}

pub fn finding(returned: &mlua::Value) -> Result<Finding> {
    let table = match returned {
        mlua::Nil => return Ok(Finding::default()),
        mlua::Value::Table(table) => table,
        _ => return Err(Error::runtime("`check` must return nothing, or a table such as { error = \"it died\" }")),
    };
    let known = ["error", "warning", "output", "command", "remember"];
    let fields = Fields::of_table("what `check` returns", table, &known, false)?;
    Ok(Finding {
        error: fields.shown("error")?,
        warning: fields.shown("warning")?,
        output: fields.content("output")?.as_ref().map(plain_bytes).unwrap_or_default(),
        command: fields.shown("command")?,
        remember: fields.is_true("remember")?,
    })
}
