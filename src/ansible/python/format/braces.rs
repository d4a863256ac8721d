//! `text.format()`.

use super::layout::Layout;
use super::{converted, take, take_number};
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, check_size, methods};

pub fn braces(text: &str, arguments: &Arguments) -> Result<String> {
    Fields { arguments, counted: 0, is_numbered: false }.fill(text, 2)
}

struct Fields<'a> {
    arguments: &'a Arguments,
    /// How many were written as `{}`.
    counted: usize,
    is_numbered: bool,
}

fn malformed() -> Error {
    Error::new("a field in the format is not valid; `{{` and `}}` give the braces themselves")
}

impl Fields<'_> {
    /// A field's layout may hold fields, but theirs may not.
    fn fill(&mut self, mut rest: &str, depth: usize) -> Result<String> {
        let mut out = String::new();
        while let Some(at) = rest.find(['{', '}']) {
            let brace = &rest[at..=at];
            out.push_str(&rest[..at]);
            rest = &rest[at + 1..];
            match take(&mut rest, brace) {
                Some(brace) => out.push(brace),
                None if brace == "{" && depth > 0 => out.push_str(&self.field(&mut rest, depth)?),
                None => return Err(malformed()),
            }
            check_size(out.len())?;
        }
        Ok(out + rest)
    }

    fn field(&mut self, rest: &mut &str, depth: usize) -> Result<String> {
        let mut value = self.value(rest)?;
        if take(rest, "!").is_some() {
            value = converted(&value, take(rest, "sra").ok_or_else(malformed)?)?.into();
        }
        if take(rest, ":").is_none() && !rest.starts_with('}') {
            return Err(malformed());
        }
        let mut open = 1;
        let end = rest.find(|letter| {
            open += i32::from(letter == '{') - i32::from(letter == '}');
            open == 0
        });
        let (layout, after) = rest.split_at(end.ok_or_else(malformed)?);
        *rest = &after[1..];
        formatted(&value, &self.fill(layout, depth - 1)?)
    }

    fn value(&mut self, rest: &mut &str) -> Result<Object> {
        let name = take_until(rest, ".[!:{}")?;
        self.is_numbered |= as_place(name).is_some();
        self.counted += usize::from(name.is_empty());
        if self.is_numbered && self.counted > 0 {
            return Err(Error::new("a format cannot have both `{}` and numbered fields"));
        }
        let found = match if name.is_empty() { Some(self.counted - 1) } else { as_place(name) } {
            Some(place) => self.arguments.positional.get(place),
            None => self.arguments.named.iter().find(|(given, _)| **given == *name).map(|(_, value)| value),
        };
        let missing = || Error::new("a field in the format has no value");
        let mut value = found.ok_or_else(missing)?.clone();
        // Unlike Jinja, Python tells an attribute from an item.
        while let Some(mark) = take(rest, ".[") {
            let name = take_until(rest, if mark == '.' { ".[!:{}" } else { "]" })?;
            let found = match (mark, value.defined()?) {
                ('.', Object::Foreign(object)) if value.as_dict().is_err() => object.get(name),
                ('.', _) => methods::attribute(&value, name),
                _ => take(rest, "]").and_then(|_| value.item(&as_place(name).map_or(name.into(), Object::from))),
            };
            value = found.ok_or_else(missing)?;
        }
        Ok(value)
    }
}

fn take_until<'a>(rest: &mut &'a str, ends: &str) -> Result<&'a str> {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|letter| ends.contains(letter)).ok_or_else(malformed)?);
    Ok(taken)
}

fn as_place(mut name: &str) -> Option<usize> {
    take_number(&mut name).filter(|_| name.is_empty())
}

/// Python's `format(value, written)`.
fn formatted(value: &Object, written: &str) -> Result<String> {
    if written.is_empty() {
        return converted(value, 's');
    }
    let unfit = || Error::new(format!("this layout of a field is not supported for `{}`", value.class()));
    let (layout, kind) = parse(written, matches!(value, Object::Str(_))).ok_or_else(unfit)?;
    let is_plain = layout.sign.is_none() && !layout.is_alternate && layout.grouping.is_none();
    match (value.defined()?, kind) {
        (Object::Str(text), None | Some('s')) if is_plain && layout.align != Some('=') => layout.text(text),
        (Object::Float(number), None) => layout.float(*number, None),
        (_, Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%')) => layout.float(value.as_float()?, kind),
        (Object::Bool(_) | Object::Int(_), _) if layout.precision.is_none() => match kind.unwrap_or('d') {
            'c' if is_plain => layout.letter(value.as_int()?),
            'd' => layout.integer(value.as_int()?, 'd'),
            kind @ ('b' | 'o' | 'x' | 'X') if layout.grouping != Some(',') => layout.integer(value.as_int()?, kind),
            _ => Err(unfit()),
        },
        _ => Err(unfit()),
    }
}

fn parse(mut written: &str, is_text: bool) -> Option<(Layout, Option<char>)> {
    const ALIGNS: &str = "<>=^";
    let mut letters = written.chars();
    let fill = letters.next().filter(|_| letters.as_str().starts_with(|letter| ALIGNS.contains(letter)));
    if fill.is_some() {
        written = letters.as_str();
    }
    let rest = &mut written;
    let (align, sign, is_alternate) = (take(rest, ALIGNS), take(rest, "+- "), take(rest, "#").is_some());
    let zero = if fill.is_none() { take(rest, "0") } else { None };
    let (width, grouping) = (take_number(rest).unwrap_or(0), take(rest, ",_"));
    let precision = if take(rest, ".").is_some() { Some(take_number(rest)?) } else { None };
    let (fill, align) = (fill.or(zero), align.or(zero.filter(|_| !is_text).map(|_| '=')));
    let kind = take(rest, "sbcdoxXeEfFgG%");
    rest.is_empty().then_some((Layout { fill, align, sign, is_alternate, width, grouping, precision }, kind))
}
