//! The methods of a list, two of which a tuple has too.

use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, List, Object, Slot, operators, sorting};

pub fn call(list: &List, method: &str, arguments: Arguments) -> Result<Object> {
    match method {
        "copy" => arguments.none().map(|()| Object::List(List::of_slots(list.slots()))),
        "count" => {
            let ([value], []) = arguments.bind(["value"], [])?;
            let count = |count, item: &Object| Ok::<_, Error>(count + usize::from(operators::equal(item, &value)?));
            list.items().iter().try_fold(0, count).map(Object::from)
        }
        "index" => {
            let ([value], [start, stop]) = arguments.bind(["value"], ["start", "stop"])?;
            let bound = |given: Option<Object>, default| given.map_or(Ok(default), |it| place(&it, list.len()));
            Object::List(list.clone()).defined_items()?;
            find(list, &value, bound(start, 0)?..bound(stop, list.len())?).map(Object::from)
        }
        "pop" => {
            let ([], [index]) = arguments.bind([], ["index"])?;
            let index = index.map_or(Ok(-1), |index| index.as_int())?;
            let at = usize::try_from(if index < 0 { index + list.len() as i128 } else { index }).ok();
            let taken = at.and_then(|at| remove(list, at));
            taken.map(|slot| slot.read()).ok_or_else(|| Error::new("the list has no item there"))
        }
        _ => change(list, method, arguments).map(|()| Object::None),
    }
}

fn change(list: &List, method: &str, mut arguments: Arguments) -> Result<()> {
    match method {
        "append" => {
            let ([item], []) = arguments.bind(["object"], [])?;
            list.change(|slots| slots.push(item.into()));
        }
        "insert" => {
            let ([index, item], []) = arguments.bind(["index", "object"], [])?;
            let at = place(&index, list.len())?;
            list.change(|slots| slots.insert(at, item.into()));
        }
        "extend" => {
            let ([more], []) = arguments.bind(["iterable"], [])?;
            let more = more.defined_items()?;
            operators::check_count(list.len() + more.len())?;
            list.change(|slots| slots.extend(more.into_iter().map(Slot::Ready)));
        }
        "remove" => {
            let ([value], []) = arguments.bind(["value"], [])?;
            remove(list, find(list, &value, 0..list.len())?);
        }
        "sort" => {
            let is_reversed = arguments.take("reverse").map_or(Ok(0), |flag| flag.as_int())? != 0;
            arguments.none()?;
            let keyed = list.items().into_iter().map(|item| (item.clone(), Slot::Ready(item)));
            let sorted = sorting::sorted(keyed.collect(), is_reversed)?;
            list.change(|slots| *slots = sorted);
        }
        "reverse" => arguments.none().map(|()| list.change(|slots| slots.reverse()))?,
        "clear" => arguments.none().map(|()| list.change(Vec::clear))?,
        _ => return Err(super::unsupported()),
    }
    Ok(())
}

/// Reading an item may have shortened the list.
fn remove(list: &List, at: usize) -> Option<Slot> {
    list.change(|slots| (at < slots.len()).then(|| slots.remove(at)))
}

/// As a slice takes a bound.
fn place(index: &Object, length: usize) -> Result<usize> {
    let (index, length) = (index.as_int()?, length as i128);
    Ok(if index < 0 { index + length } else { index }.clamp(0, length) as usize)
}

fn find(list: &List, value: &Object, places: std::ops::Range<usize>) -> Result<usize> {
    for at in places {
        if list.get(at).map_or(Ok(false), |item| operators::equal(&item, value))? {
            return Ok(at);
        }
    }
    Err(Error::new("this value is not in the list"))
}
