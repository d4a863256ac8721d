//! The filters that make lists and dicts of other lists and dicts.

use super::Filter;
use super::given::{defined_entries, defined_items, flag, is_sequence, sequence, text_or, unless_none};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, DEEPEST_VALUE, Dict, List, Object, operators};

pub const FILTERS: &[(&str, Filter)] = &[
    ("combine", combine),
    ("dict2items", dict2items),
    ("items2dict", items2dict),
    ("rekey_on_member", rekey_on_member),
    ("flatten", flatten),
    ("extract", extract),
    ("subelements", subelements),
];

const LIST_MERGES: [&str; 6] = ["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"];

struct Merging<'a> {
    context: &'a Context,
    is_recursive: bool,
    lists: &'a str,
}

fn combine(context: &Context, first: Object, mut arguments: Arguments) -> Result<Object> {
    let (is_recursive, lists) = (flag(arguments.take("recursive"))?, arguments.take("list_merge"));
    let given = Object::list([first].into_iter().chain(std::mem::take(&mut arguments.positional)));
    arguments.none()?;
    let merging = Merging { context, is_recursive, lists: text_or(&lists, "replace")? };
    if !LIST_MERGES.contains(&merging.lists) {
        return Err(Error::new(format!("`list_merge` is one of {}", LIST_MERGES.join(", "))));
    }
    let mut dicts = Flattening { context, skips_nulls: true }.of(&given, Some(1.0))?;
    // From the last to the first, which gives another result where a key is a dict in only some of them.
    let last = dicts.pop().unwrap_or_else(|| Object::Dict(Dict::default()));
    dicts.iter().rev().try_fold(last, |over, under| merging.dicts(under, &over, DEEPEST_VALUE))
}

impl Merging<'_> {
    fn dicts(&self, under: &Object, over: &Object, depth: usize) -> Result<Object> {
        let depth = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
        let (merged, further) = (Dict::of_slots(under.as_dict()?.slots()), over.as_dict()?.slots());
        self.context.pay(1 + (merged.len() + further.len()) / 4)?;
        if operators::equal(under, over)? {
            return Ok(Object::Dict(Dict::of_slots(further)));
        }
        for (key, new) in further {
            let old = if self.is_recursive || self.lists != "replace" { merged.get(&key) } else { None };
            let value = match old.map(|old| (old.as_data(), new.read().as_data())) {
                Some((old @ Object::Dict(_), new @ Object::Dict(_))) if self.is_recursive => {
                    self.dicts(&old, &new, depth)?.into()
                }
                Some((Object::List(old), Object::List(new))) => Object::List(self.lists(old, new)?).into(),
                _ => new,
            };
            merged.insert(key, value)?;
        }
        Ok(Object::Dict(merged))
    }

    fn lists(&self, old: List, new: List) -> Result<List> {
        operators::check_count(old.len() + new.len())?;
        self.context.pay((old.len() + new.len()) / 4)?;
        let kept = match self.lists {
            "replace" => return Ok(new),
            "keep" => return Ok(old),
            "append" | "prepend" => old.slots(),
            _ => List::from_iter(super::sets::sifted(self.context, old.items(), &new.items(), false)?).slots(),
        };
        let parts = if self.lists.starts_with("append") { [kept, new.slots()] } else { [new.slots(), kept] };
        Ok(List::of_slots(parts.concat()))
    }
}

fn entry_names(arguments: Arguments) -> Result<[Object; 2]> {
    let ([], [key, value]) = arguments.bind([], ["key_name", "value_name"])?;
    Ok([key.unwrap_or("key".into()), value.unwrap_or("value".into())])
}

fn dict2items(context: &Context, dict: Object, arguments: Arguments) -> Result<Object> {
    let (names, entries) = (entry_names(arguments)?, defined_entries(&dict)?);
    context.pay(entries.len() * 2)?;
    let item = |(key, value)| Dict::of_pairs(names.clone().into_iter().zip([key, value])).map(Object::Dict);
    entries.into_iter().map(item).collect::<Result<_>>().map(Object::List)
}

/// Python's own `holder[key]`, which is `None` only for a key that a dict lacks.
fn item_of(holder: &Object, key: &Object) -> Result<Option<Object>> {
    let item = match holder.as_data() {
        Object::Dict(dict) => key.key().map(|_| dict.get(key))?,
        Object::List(_) | Object::Tuple(_) if key.as_int().is_ok() => match holder.get(key) {
            Object::Undefined(_) => return Err(Error::new("a list has no item at this index")),
            item => Some(item),
        },
        _ => return Err(holder.not_a("a dict")),
    };
    item.map(|item| item.defined().cloned()).transpose()
}

fn needed_item(holder: &Object, key: &Object) -> Result<Object> {
    item_of(holder, key)?.ok_or_else(|| lacks(key))
}

fn lacks(key: &Object) -> Error {
    Error::new(format!("an item has no `{}`", key.text().unwrap_or_default()))
}

fn items2dict(_: &Context, list: Object, arguments: Arguments) -> Result<Object> {
    let ([key, value], dict) = (entry_names(arguments)?, Dict::default());
    sequence(&list)?.iter().try_for_each(|item| dict.insert(needed_item(item, &key)?, needed_item(item, &value)?))?;
    Ok(Object::Dict(dict))
}

fn values_or_items(holder: &Object) -> Result<Vec<Object>> {
    match holder.as_dict() {
        Ok(_) => Ok(defined_entries(holder)?.into_iter().map(|(_, value)| value).collect()),
        Err(_) => sequence(holder),
    }
}

fn rekey_on_member(_: &Context, dicts: Object, arguments: Arguments) -> Result<Object> {
    let ([member], [duplicates]) = arguments.bind(["key"], ["duplicates"])?;
    let (duplicates, rekeyed) = (text_or(&duplicates, "error")?, Dict::default());
    if !matches!(duplicates, "error" | "overwrite") {
        return Err(Error::new("`duplicates` is error or overwrite"));
    }
    for item in values_or_items(&dicts)? {
        let key = item.as_dict().and_then(|_| needed_item(&item, &member))?;
        if duplicates == "error" && rekeyed.slot(&key).is_some() {
            return Err(Error::new("two items have the same key; with `duplicates='overwrite'` the last one wins"));
        }
        rekeyed.insert(key, item)?;
    }
    Ok(Object::Dict(rekeyed))
}

struct Flattening<'a> {
    context: &'a Context,
    skips_nulls: bool,
}

impl Flattening<'_> {
    fn of(&self, list: &Object, levels: Option<f64>) -> Result<Vec<Object>> {
        let mut flat = Vec::new();
        self.add(&mut flat, list, levels.unwrap_or(f64::INFINITY), DEEPEST_VALUE).map(|()| flat)
    }

    fn add(&self, flat: &mut Vec<Object>, list: &Object, levels: f64, depth: usize) -> Result<()> {
        let depth = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
        for item in defined_items(list)? {
            self.context.pay(1)?;
            operators::check_count(flat.len())?;
            // Ansible's look for a null reads all of a dict's values.
            if self.skips_nulls && matches!(item, Object::Dict(_)) {
                self.context.pay(defined_entries(&item)?.len() / 16)?;
            }
            let is_null = item.is_none() || matches!(&item, Object::Str(text) if matches!(&**text, "None" | "null"));
            if is_sequence(&item) && levels >= 1.0 {
                self.add(flat, &item, levels - 1.0, depth)?;
            } else if !(self.skips_nulls && is_null) {
                flat.push(item);
            }
        }
        Ok(())
    }
}

fn flatten(context: &Context, list: Object, arguments: Arguments) -> Result<Object> {
    let ([], [levels, skips_nulls]) = arguments.bind([], ["levels", "skip_nulls"])?;
    let levels = unless_none(levels).map(|levels| levels.as_float()).transpose()?;
    Flattening { context, skips_nulls: flag(skips_nulls.or(Some(true.into())))? }.of(&list, levels).map(Object::list)
}

fn extract(_: &Context, key: Object, arguments: Arguments) -> Result<Object> {
    let ([container], [further]) = arguments.bind(["container"], ["morekeys"])?;
    let further = match unless_none(further) {
        Some(Object::List(keys)) => keys.items(),
        key => Vec::from_iter(key),
    };
    Ok(further.iter().fold(container.get(&key), |holder, key| holder.get(key)))
}

fn subelements(context: &Context, holders: Object, arguments: Arguments) -> Result<Object> {
    let ([path], [skips_missing]) = arguments.bind(["subelements"], ["skip_missing"])?;
    let (skips_missing, mut pairs) = (flag(skips_missing)?, Vec::new());
    let path = match &path {
        Object::Str(path) => path.split('.').map(Object::from).collect(),
        _ => sequence(&path)?,
    };
    'holders: for holder in values_or_items(&holders)? {
        let mut found = holder.clone();
        for key in &path {
            context.pay(1)?;
            found = match item_of(&found, key)? {
                Some(item) => item,
                None if skips_missing => continue 'holders,
                None => return Err(lacks(key)),
            };
        }
        let Object::List(items) = &found else { return Err(found.not_a("a list at that key")) };
        context.pay(items.len() * 2)?;
        pairs.extend(defined_items(&found)?.into_iter().map(|item| Object::tuple([holder.clone(), item])));
    }
    Ok(Object::list(pairs))
}
