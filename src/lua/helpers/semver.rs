//! `semver`: versions and ranges as npm reads them.

use mlua::{Error, Lua, Result, Table};
use nodejs_semver::{Range, Version};

use super::define;

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    define(lua, &table, "is_range", |_, text: String| Ok(Range::parse(text).is_ok()))?;
    define(lua, &table, "satisfies", |_, (version, range): (String, String)| {
        let range =
            Range::parse(&range).map_err(|_| Error::runtime(format!("`{range}` is not a range of versions")))?;
        Ok(Version::parse(version).is_ok_and(|version| range.satisfies(&version)))
    })?;
    define(lua, &table, "highest", |lua, versions: Table| {
        crate::lua::lazy::fill(&versions)?;
        let versions: Vec<String> = lua.convert(versions)?;
        Ok(versions.into_iter().max_by_key(|version| Version::parse(version).ok()))
    })?;
    Ok(table)
}
