//! Ansible's filters and tests for text, lists and maps.

use std::sync::Arc;

use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value};
use regex::bytes::{Match, Regex};

use super::{LARGEST_OUTPUT, MOST_ITEMS, TOO_LARGE, invalid};
use crate::lua::helpers::haystack::Haystack;
use crate::lua::helpers::regex::{Replacement, compile, replace_matches};
use crate::lua::helpers::version::{Version, satisfies};
use crate::path_text::{basename, dirname, splitext};

type Result<T> = std::result::Result<T, Error>;

const DEEPEST: usize = 64;

pub fn register(environment: &mut Environment<'static>) {
    environment.add_filter("bool", to_bool);
    environment.add_filter("mandatory", mandatory);
    environment.add_filter("ternary", ternary);
    environment.add_filter("comment", comment);
    environment.add_filter("basename", |path: String| basename(&path).to_owned());
    environment.add_filter("dirname", |path: String| dirname(&path).to_owned());
    environment.add_filter("splitext", |path: String| splitext(&path).map(str::to_owned).to_vec());
    environment.add_filter("regex_escape", |text: String| regex::escape(&text));
    environment.add_filter("regex_replace", regex_replace);
    environment.add_filter("regex_search", regex_search);
    environment.add_filter("regex_findall", regex_findall);
    environment.add_filter("dict2items", dict2items);
    environment.add_filter("items2dict", items2dict);
    environment.add_filter("combine", combine);
    environment.add_filter("flatten", |list: &Value, levels: Option<usize>| {
        flatten(list, levels.unwrap_or(DEEPEST).min(DEEPEST), &mut 0)
    });
    environment.add_filter("union", |a: &Value, b: &Value| Ok(distinct([items(a)?, items(b)?].concat())));
    environment.add_filter("intersect", |a: &Value, b: &Value| sift(a, b, true));
    environment.add_filter("difference", |a: &Value, b: &Value| sift(a, b, false));
    // Jinja's own would print an undefined item as nothing.
    environment.add_filter("join", strict(Value::from_function(minijinja::filters::join)));
    environment.add_filter("format", strict(Value::from_function(minijinja::filters::format)));
    environment.add_filter("tojson", strict(Value::from_function(minijinja::filters::tojson)));
    environment.add_filter("indent", indent_with_last_newline(environment));

    environment.add_test("match", |text: String, pattern: String, options| {
        search(&text, &format!(r"\A(?:{pattern})"), options)
    });
    environment.add_test("search", |text: String, pattern: String, options| search(&text, &pattern, options));
    environment.add_test("contains", |list: &Value, item: &Value| Ok(items(list)?.contains(item)));
    environment.add_test("version", version);
}

/// Jinja's own drops it, and so joins the last line to whatever follows.
fn indent_with_last_newline(
    environment: &Environment<'static>,
) -> impl Fn(&mut State, Rest<ValueOrKwargs>) -> Result<Value> + use<> {
    let unwrapped = environment.clone();
    move |state, args| {
        let (args, mut inner) = (args.into_values(), unwrapped.empty_state());
        let indented = inner.apply_filter("indent", &args)?;
        state.consume_fuel(inner.fuel_levels().map_or(0, |(used, _)| used))?;
        let had_newline = args.first().and_then(Value::as_str).is_some_and(|text| text.ends_with('\n'));
        Ok(if had_newline { format!("{indented}\n").into() } else { indented })
    }
}

fn strict(filter: Value) -> impl Fn(&mut State, Rest<ValueOrKwargs>) -> Result<Value> + Send + Sync {
    move |state, args| {
        let args = args.into_values();
        args.iter().try_for_each(refuse_undefined_items)?;
        filter.call(state, &args)
    }
}

pub fn refuse_undefined_items(value: &Value) -> Result<()> {
    match defined(value)?.kind() {
        ValueKind::Seq | ValueKind::Iterable => items(value).map(drop),
        _ => Ok(()),
    }
}

pub fn defined(value: &Value) -> Result<&Value> {
    if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(value) }
}

pub fn items(list: &Value) -> Result<Vec<Value>> {
    let numbered = defined(list)?.try_iter()?.checked().enumerate();
    numbered
        .map(|(place, item)| if place < MOST_ITEMS { defined(&item?).cloned() } else { Err(invalid(TOO_LARGE)) })
        .collect()
}

pub fn entries(map: &Value) -> Result<Vec<(Value, Value)>> {
    if defined(map)?.kind() != ValueKind::Map {
        return Err(invalid(format!("this filter needs a map, not a {}", map.kind())));
    }
    map.try_iter()?.map(|key| Ok((key.clone(), map.get_item(&key)?))).collect()
}

fn to_bool(value: &Value) -> Result<bool> {
    Ok(matches!(defined(value)?.to_string().trim().to_lowercase().as_str(), "true" | "yes" | "on" | "1" | "1.0"))
}

fn mandatory(value: &Value, message: Option<String>) -> Result<Value> {
    defined(value).cloned().map_err(|error| message.map_or(error, invalid))
}

fn ternary(test: &Value, yes: Value, no: Value, if_none: Option<Value>) -> Result<Value> {
    Ok(match if_none {
        Some(value) if test.is_none() => value,
        _ if defined(test)?.is_true() => yes,
        _ => no,
    })
}

/// What stands above a comment, before each of its lines, and below it.
pub fn comment_style(name: &str) -> Option<(&'static str, &'static str, &'static str)> {
    Some(match name {
        "plain" => ("", "# ", ""),
        "erlang" => ("", "% ", ""),
        "c" => ("", "// ", ""),
        "cblock" => ("/*", " * ", " */"),
        "xml" => ("<!--", " - ", "-->"),
        _ => return None,
    })
}

fn comment(text: String, style: Option<&str>, options: Kwargs) -> Result<String> {
    let style = style.map_or_else(|| options.get("style"), |style| Ok(Some(style)))?;
    let style = style.unwrap_or("plain");
    let (beginning, decoration, end) = comment_style(style)
        .ok_or_else(|| invalid(format!("`{style}` is no comment style; use plain, c, cblock, erlang or xml")))?;
    let option = |name, default| options.get::<Option<&str>>(name).map(|given| given.unwrap_or(default));
    let decoration = option("decoration", decoration)?;
    let bare = decoration.trim_end();
    let body =
        text.split('\n').map(|line| if line.is_empty() { bare.to_owned() } else { format!("{decoration}{line}") });
    let body = body.collect::<Vec<_>>().join("\n");
    let above = [option("beginning", beginning)?, option("prefix", bare)?];
    let below = [option("postfix", bare)?, option("end", end)?];
    options.assert_all_used()?;
    Ok(above.into_iter().chain([&*body]).chain(below).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}

fn regex_with(pattern: &str, options: &Kwargs) -> Result<Arc<Regex>> {
    let flag = |name, flag| options.get::<Option<bool>>(name).map(|set| if set == Some(true) { flag } else { "" });
    let regex = compile(&format!("{}{}{pattern}", flag("ignorecase", "(?i)")?, flag("multiline", "(?m)")?));
    options.assert_all_used()?;
    regex.map_err(invalid)
}

fn found_text(found: Option<Match>) -> Value {
    found.map_or(Value::from(()), |found| String::from_utf8_lossy(found.as_bytes()).into_owned().into())
}

fn search(text: &str, pattern: &str, options: Kwargs) -> Result<bool> {
    Ok(regex_with(pattern, &options)?.is_match(text.as_bytes()))
}

fn regex_replace(text: String, pattern: String, replacement: Option<&str>, options: Kwargs) -> Result<String> {
    let count = options.get::<Option<usize>>("count")?.unwrap_or(0);
    let regex = regex_with(&pattern, &options)?;
    let replacement = Replacement::parse(&regex, &restore_groups(replacement.unwrap_or_default())).map_err(invalid)?;
    let haystack = Haystack::new(text.as_bytes());
    let (result, _) = replace_matches(&regex, &haystack, count, |captures, size| {
        if size > LARGEST_OUTPUT { Err(invalid(TOO_LARGE)) } else { Ok(replacement.expand(captures, &haystack)) }
    })?;
    Ok(String::from_utf8_lossy(&result).into_owned())
}

/// Jinja reads '\1' as a control character, which nobody means here.
fn restore_groups(replacement: &str) -> Vec<u8> {
    replacement
        .bytes()
        .flat_map(|byte| if (1..=7).contains(&byte) { vec![b'\\', b'0' + byte] } else { vec![byte] })
        .collect()
}

/// The match, or a list of the groups that are named after the pattern, such as '\\1'.
fn regex_search(text: String, pattern: String, rest: Rest<ValueOrKwargs>) -> Result<Value> {
    let rest = rest.into_values();
    let (groups, options): (&[Value], Kwargs) = minijinja::value::from_args(&rest)?;
    let regex = regex_with(&pattern, &options)?;
    let Some(captures) = regex.captures(text.as_bytes()) else { return Ok(().into()) };
    if groups.is_empty() {
        return Ok(found_text(captures.get(0)));
    }
    let expand = |group: &Value| {
        let group = restore_groups(&group.to_string());
        if !group.starts_with(b"\\") {
            return Err(invalid(r"after its pattern, `regex_search` takes groups such as '\\1' or '\\g<name>'"));
        }
        let group = Replacement::parse(&regex, &group).map_err(invalid)?;
        Ok(String::from_utf8_lossy(&group.expand(&captures, &Haystack::new(text.as_bytes()))).into_owned())
    };
    groups.iter().map(expand).collect::<Result<Vec<_>>>().map(Value::from)
}

fn regex_findall(text: String, pattern: String, options: Kwargs) -> Result<Vec<Value>> {
    let regex = regex_with(&pattern, &options)?;
    if regex.find_iter(text.as_bytes()).nth(MOST_ITEMS).is_some() {
        return Err(invalid(TOO_LARGE));
    }
    let matches = regex.captures_iter(text.as_bytes()).map(|captures| match captures.len() {
        groups @ (1 | 2) => found_text(captures.get(groups - 1)),
        _ => captures.iter().skip(1).map(found_text).collect(),
    });
    Ok(matches.collect())
}

fn entry_names(options: &Kwargs) -> Result<(&str, &str)> {
    let key = options.get::<Option<&str>>("key_name")?.unwrap_or("key");
    let value = options.get::<Option<&str>>("value_name")?.unwrap_or("value");
    options.assert_all_used().map(|()| (key, value))
}

fn dict2items(map: &Value, options: Kwargs) -> Result<Vec<Value>> {
    let (key_name, value_name) = entry_names(&options)?;
    Ok(entries(map)?
        .into_iter()
        .map(|(key, value)| Value::from_pairs([(key_name, key), (value_name, value)]))
        .collect())
}

fn items2dict(list: &Value, options: Kwargs) -> Result<Value> {
    let (key_name, value_name) = entry_names(&options)?;
    let field = |item: &Value, name| defined(&item.get_attr(name)?).cloned();
    let pairs = items(list)?.into_iter().map(|item| Ok((field(&item, key_name)?, field(&item, value_name)?)));
    pairs.collect::<Result<Vec<_>>>().map(Value::from_pairs)
}

fn combine(args: Rest<ValueOrKwargs>) -> Result<Value> {
    let args = args.into_values();
    let (maps, options): (&[Value], Kwargs) = minijinja::value::from_args(&args)?;
    let depth = if options.get::<Option<bool>>("recursive")? == Some(true) { DEEPEST } else { 0 };
    options.assert_all_used()?;
    let empty = Value::from_pairs::<_, Value, Value>([]);
    flatten(&maps.to_vec().into(), 1, &mut 0)?.iter().try_fold(empty, |under, over| overlay(&under, over, depth))
}

fn overlay(under: &Value, over: &Value, depth: usize) -> Result<Value> {
    let mut merged = entries(under)?;
    for (key, value) in entries(over)? {
        let old = under.get_item(&key)?;
        let is_deep = depth > 0 && old.kind() == ValueKind::Map && value.kind() == ValueKind::Map;
        merged.push((key, if is_deep { overlay(&old, &value, depth - 1)? } else { value }));
    }
    Ok(Value::from_pairs(merged))
}

/// `seen` adds up, since a list may hold another many times over.
fn flatten(list: &Value, levels: usize, seen: &mut usize) -> Result<Vec<Value>> {
    let mut flat = Vec::new();
    for item in items(list)? {
        *seen += 1;
        match item.kind() {
            _ if *seen > MOST_ITEMS => return Err(invalid(TOO_LARGE)),
            ValueKind::Seq | ValueKind::Iterable if levels > 0 => flat.extend(flatten(&item, levels - 1, seen)?),
            ValueKind::None => {}
            _ => flat.push(item),
        }
    }
    Ok(flat)
}

fn distinct(mut items: Vec<Value>) -> Vec<Value> {
    let mut seen = std::collections::BTreeSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}

fn sift(list: &Value, other: &Value, keep_shared: bool) -> Result<Vec<Value>> {
    let other: std::collections::BTreeSet<_> = items(other)?.into_iter().collect();
    Ok(distinct(items(list)?.into_iter().filter(|item| other.contains(item) == keep_shared).collect()))
}

fn version(own: String, other: String, operator: Option<&str>) -> Result<bool> {
    let order = Version::parse(&own).map_err(invalid)?.compare(&Version::parse(&other).map_err(invalid)?);
    let operator = operator.unwrap_or("==");
    satisfies(order, operator)
        .ok_or_else(|| invalid(format!("`{operator}` is no comparison; use <, <=, ==, !=, >= or >")))
}
