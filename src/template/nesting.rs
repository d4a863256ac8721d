//! Only a namespace carries a value from one turn of a loop to the next, so only through one can a
//! value nest without bound. Jinja prints and drops values by recursion, and would overflow the stack.

use std::collections::HashMap;

use minijinja::value::ValueKind;
use minijinja::{Error, State, Value};

use super::{MOST_ITEMS, TOO_LARGE, data, invalid};

const DEEPEST: usize = 200;
/// A list that grows by one item a turn would take quadratic time if each assignment were checked.
const ASSIGNMENTS_PER_CHECK: usize = 64;

/// How often each field has been assigned in this rendering.
#[derive(Default)]
struct Assignments(HashMap<String, usize>);

/// The filter for what was just assigned to `field`.
pub fn kept(state: &mut State, value: Value, field: String) -> Result<Value, Error> {
    if value.as_object().is_none() {
        return Ok(value);
    }
    let count = state.get_or_insert_extension_with(Assignments::default).0.entry(field).or_default();
    *count += 1;
    if *count > ASSIGNMENTS_PER_CHECK && !count.is_multiple_of(ASSIGNMENTS_PER_CHECK) {
        return Ok(value);
    }
    // A slice is a view of what it was cut from, which may be a slice too.
    let value = match value.len() {
        Some(length) if value.kind() == ValueKind::Iterable && length <= MOST_ITEMS => value.try_iter()?.collect(),
        _ => value,
    };
    let mut budget = MOST_ITEMS;
    descend(&value, DEEPEST, &mut budget)?;
    state.consume_fuel((MOST_ITEMS - budget) as u64 / 4)?;
    Ok(value)
}

fn descend(value: &Value, levels: usize, budget: &mut usize) -> Result<(), Error> {
    *budget = budget.checked_sub(1).ok_or_else(|| invalid(TOO_LARGE))?;
    // The script's data is shallow, and to look at it would count as reading it.
    if value.as_object().is_none() || data::is_view(value) || value.len().is_none() {
        return Ok(());
    }
    let too_deep =
        || invalid(format!("this value holds itself, or is over {DEEPEST} levels deep; add to a list with `+`"));
    let levels = levels.checked_sub(1).ok_or_else(too_deep)?;
    value.try_iter().into_iter().flatten().try_for_each(|item| {
        descend(&item, levels, budget)?;
        match value.kind() {
            ValueKind::Map => descend(&value.get_item(&item)?, levels, budget),
            _ => Ok(()),
        }
    })
}
