//! JMESPath's functions.

use jmespath::ast::Ast;

use super::{Search, is_number, json};
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Dict, List, Object, numbers, operators, sorting, strings};

pub fn values(dict: &Dict) -> Object {
    Object::List(List::of_slots(dict.slots().into_iter().map(|(_, slot)| slot)))
}

fn misfit() -> Error {
    Error::new("a function in this query is not known, or does not take such arguments")
}

impl Search<'_> {
    pub fn call(&self, name: &str, arguments: &[Ast], value: &Object) -> Result<Object> {
        match (name, arguments) {
            ("map", [Ast::Expref { ast, .. }, list])
            | ("sort_by" | "min_by" | "max_by", [list, Ast::Expref { ast, .. }]) => {
                let Object::List(items) = self.run(list, value)? else { return Err(misfit()) };
                let keys = items.items().iter().map(|item| self.run(ast, item)).collect::<Result<Vec<_>>>()?;
                if name == "map" { Ok(Object::list(keys)) } else { self.order(name, keys, items.items()) }
            }
            _ => self.apply(name, &arguments.iter().map(|it| self.run(it, value)).collect::<Result<Vec<_>>>()?),
        }
    }

    fn order(&self, name: &str, keys: Vec<Object>, items: Vec<Object>) -> Result<Object> {
        if !keys.iter().all(is_number) && !keys.iter().all(|key| key.as_str().is_ok()) {
            return Err(Error::new(format!("`{name}` needs only numbers or only texts")));
        }
        self.context.pay(sorting::cost(keys.len()))?;
        let sorted = sorting::sorted(keys.into_iter().zip(items).collect(), name.starts_with("max"))?;
        Ok(if name.starts_with("sort") { Object::list(sorted) } else { sorted.into_iter().next().into() })
    }

    fn apply(&self, name: &str, arguments: &[Object]) -> Result<Object> {
        use Object::{Dict as Map, Float, Int, List as Array, Str};
        Ok(match (name, arguments) {
            ("abs", [Int(number)]) => Int(number.checked_abs().ok_or_else(operators::too_large)?),
            ("abs", [Float(number)]) => Float(number.abs()),
            ("ceil" | "floor" | "to_number", [same @ Int(_)])
            | ("to_number", [same @ Float(_)])
            | ("to_string", [same @ Str(_)])
            | ("to_array", [same @ Array(_)]) => same.clone(),
            ("ceil", [Float(number)]) => Int(numbers::truncated(number.ceil())?),
            ("floor", [Float(number)]) => Int(numbers::truncated(number.floor())?),
            ("sum", [list @ Array(_)]) => list.defined_items()?.iter().try_fold(Int(0), |sum, item| {
                if is_number(item) { operators::arithmetic("+", &sum, item) } else { Err(misfit()) }
            })?,
            ("avg", [Array(items)]) if items.len() == 0 => Object::None,
            ("avg", [Array(items)]) => operators::arithmetic("/", &self.apply("sum", arguments)?, &items.len().into())?,
            ("contains", [within @ (Array(_) | Str(_)), item]) => operators::contains(within, item)?.into(),
            ("starts_with", [Str(text), Str(part)]) => text.starts_with(&**part).into(),
            ("ends_with", [Str(text), Str(part)]) => text.ends_with(&**part).into(),
            ("join", [Str(separator), Array(items)]) => {
                strings::join(separator, items.items().iter().map(Object::as_str))?.into()
            }
            ("keys", [Map(dict)]) => Object::list(dict.keys()),
            ("values", [Map(dict)]) => values(dict),
            ("length", [value @ (Array(_) | Str(_) | Map(_))]) => value.len()?.into(),
            ("sort" | "min" | "max", [list @ Array(_)]) => self.order(name, list.defined_items()?, list.items()?)?,
            ("merge", [_, ..]) => {
                let dicts = arguments.iter().map(Object::as_dict).collect::<Result<Vec<_>>>()?;
                Map(Dict::of_slots(dicts.iter().flat_map(Dict::slots)))
            }
            ("not_null", [_, ..]) => arguments.iter().find(|value| !value.is_none()).cloned().into(),
            ("reverse", [value @ (Array(_) | Str(_))]) => {
                operators::slice(value, &[Object::None, Object::None, Int(-1)])?
            }
            ("to_array", [value]) => Object::list([value.clone()]),
            ("to_string", [value]) => json::compact(self.context, value)?.into(),
            ("to_number", [value @ Str(text)]) => match numbers::parse_int(text, 10)? {
                Some(number) => Int(number),
                None => numbers::to_float(value)?.map(Float).into(),
            },
            ("to_number", [_]) => Object::None,
            ("type", [value]) => Object::from(match value {
                Str(_) => "string",
                Object::Bool(_) => "boolean",
                Array(_) => "array",
                Map(_) => "object",
                Int(_) | Float(_) => "number",
                Object::None => "null",
                _ => return Err(misfit()),
            }),
            _ => return Err(misfit()),
        })
    }
}
