//! Finds one member of an object or a list in JSON text, for `files.json`, without making a value of the others.

use std::ops::Range;

use mlua::{Error, Lua, LuaString, Result, Table};

use crate::value::Value;
use crate::work;

/// Offsets in the text.
#[derive(Clone)]
struct Member {
    /// The spaces before it.
    gap: Range<usize>,
    /// From the end of its name to its value. It is empty in a list.
    colon: Range<usize>,
    end: usize,
}

/// Gives the `JsonPlace` of lib/deploy/files/json.lua. The text is known to be JSON, and `open` counts from 1.
pub fn find_member(lua: &Lua, (text, open, name): (LuaString, usize, Value)) -> Result<Table> {
    let (text, open) = (text.as_bytes(), open.saturating_sub(1));
    let members = members(&text, open).ok_or_else(|| Error::runtime("this text is not JSON"))?;
    work::count_bytes(text.len());
    work::count_steps(members.len());
    let index = match (text.get(open), &name) {
        (Some(b'{'), Value::Text(name)) => {
            members.iter().rposition(|it| is_name(&text[it.gap.end..it.colon.start], name))
        }
        (Some(b'['), number) => (0..members.len()).find(|index| Value::Int(*index as i64 + 1) == *number),
        _ => None,
    };
    let describe = |member: &Member| {
        let table = lua.create_table_from([("start", member.gap.end + 1), ("first", member.colon.end + 1)])?;
        table.raw_set("last", member.end)?;
        table.raw_set("gap", lua.create_string(&text[member.gap.clone()])?)?;
        table.raw_set("colon", lua.create_string(&text[member.colon.clone()])?)?;
        Result::Ok(table)
    };
    let place = lua.create_table()?;
    let (earlier, later) = (index.and_then(|index| index.checked_sub(1)), index.map(|index| index + 1));
    for (key, index) in
        [("own", index), ("earlier", earlier), ("later", later), ("final", members.len().checked_sub(1))]
    {
        place.raw_set(key, index.and_then(|index| members.get(index)).map(describe).transpose()?)?;
    }
    Ok(place)
}

fn is_name(quoted: &[u8], name: &[u8]) -> bool {
    match quoted.contains(&b'\\') {
        true => serde_json::from_slice::<String>(quoted).is_ok_and(|decoded| decoded.as_bytes() == name),
        false => quoted.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")) == Some(name),
    }
}

/// What the value at `open` holds, which is nothing unless it is an object or a list.
fn members(text: &[u8], open: usize) -> Option<Vec<Member>> {
    let after_spaces = |at: usize| Some(at + text.get(at..)?.iter().position(|byte| !byte.is_ascii_whitespace())?);
    let (mut found, mut at) = (Vec::new(), open);
    while matches!(text.get(at)?, b'{' | b'[' | b',') {
        let start = after_spaces(at + 1)?;
        let colon = match (text[start], text[open]) {
            (b'}' | b']', _) => break,
            (_, b'{') => {
                let name_end = value_end(text, start)?;
                name_end..after_spaces(after_spaces(name_end)? + 1)?
            }
            _ => start..start,
        };
        let end = value_end(text, colon.end)?;
        found.push(Member { gap: at + 1..start, colon, end });
        at = after_spaces(end)?;
    }
    Some(found)
}

/// The offset after the value that starts at `start`.
fn value_end(text: &[u8], start: usize) -> Option<usize> {
    let (mut depth, mut is_quoted, mut at) = (0_usize, false, start);
    loop {
        match (text.get(at)?, is_quoted) {
            (b'\\', true) => at += 1,
            (b'"', _) => is_quoted = !is_quoted,
            (_, true) => {}
            (b'{' | b'[', _) => depth += 1,
            (b'}' | b']', _) if depth > 0 => depth -= 1,
            (byte, _) if depth == 0 && (byte.is_ascii_whitespace() || b",:]}".contains(byte)) => return Some(at),
            _ => {}
        }
        at += 1;
    }
}
