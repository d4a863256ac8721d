//! Python's regular expressions, for the modules that edit files.

use mlua::{BString, Error, Lua, Result, Table, UserData, UserDataMethods};

use crate::ansible::FilePattern;

pub struct Pattern(FilePattern);

impl Pattern {
    pub fn new(_: &Lua, (pattern, is_for_bytes): (BString, bool)) -> Result<Self> {
        FilePattern::new(&pattern, is_for_bytes).map(Self).map_err(Error::runtime)
    }

    /// Each group that took part is `{ first, last }` as `string.sub` counts, under its number and its name.
    fn search(&self, lua: &Lua, text: &[u8], template: Option<&[u8]>) -> Result<(Option<Table>, Option<BString>)> {
        let Some(found) = self.0.first(text, template).map_err(Error::runtime)? else { return Ok((None, None)) };
        let groups = lua.create_table()?;
        for (number, span) in found.spans.into_iter().enumerate() {
            let span = span.map(|span| [span.start + 1, span.end]);
            groups.set(number, span)?;
            if let Some(Some(name)) = number.checked_sub(1).and_then(|index| found.names.get(index)) {
                groups.set(name.as_str(), span)?;
            }
        }
        Ok((Some(groups), found.expanded.map(BString::from)))
    }
}

impl UserData for Pattern {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("search", |lua, this, (text, template): (BString, Option<BString>)| {
            this.search(lua, &text, template.as_ref().map(|template| template.as_slice()))
        });
        methods.add_method("substitute", |_, this, (text, template): (BString, BString)| {
            let (new, count) = this.0.substitute(&text, &template).map_err(Error::runtime)?;
            Ok((BString::from(new), count))
        });
    }
}
