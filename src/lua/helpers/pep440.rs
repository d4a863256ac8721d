//! `pep440`: versions and specifiers as pip reads them.

use mlua::{Error, Lua, Result, Table};
use uv_pep440::VersionSpecifiers;

use super::define;

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    define(lua, &table, "is_range", |_, text: String| Ok(range(&text).is_ok()))?;
    define(lua, &table, "satisfies", |_, (version, text): (String, String)| {
        range(&text).map(|range| version.parse().is_ok_and(|version| range.contains(&version)))
    })?;
    Ok(table)
}

fn range(text: &str) -> Result<VersionSpecifiers> {
    text.parse().map_err(|_| Error::runtime(format!("`{text}` is not a range of versions")))
}
