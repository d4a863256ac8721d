//! `json_query`. The `jmespath` crate only parses, since its own values would lose the order of keys.

mod functions;

use std::cmp::Ordering;

use jmespath::ast::{Ast, Comparator};

use super::Filter;
use super::formats::json;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, operators};

pub const COLLECTIONS: &[&str] = &["community.general"];
pub const FILTERS: &[(&str, Filter)] = &[("json_query", json_query)];

/// Each may take the parser one level deeper, and it has no limit of its own.
const MOST_OPERATORS: usize = 100;

fn json_query(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([query], []) = arguments.bind(["expr"], [])?;
    context.pay(query.as_str()?.len())?;
    let (query, literals) = without_literals(context, query.as_str()?)?;
    let invalid = |_| Error::new("this query is not valid JMESPath");
    Search { context, literals }.run(&jmespath::parse(&query).map_err(invalid)?, &input)
}

/// Puts its number in the place of each literal, because Python also takes one that is no JSON, as text.
fn without_literals(context: &Context, query: &str) -> Result<(String, Vec<Object>)> {
    let (mut out, mut literals, mut letters, mut count) = (String::new(), Vec::new(), query.chars(), 0);
    while let Some(letter) = letters.next() {
        count += usize::from("([{.|&!*=<>".contains(letter));
        if count > MOST_OPERATORS {
            return Err(Error::new(format!("this query has more than {MOST_OPERATORS} operators")));
        } else if !"`'\"".contains(letter) {
            out.push(letter);
            continue;
        }
        let mut inside = String::new();
        loop {
            match letters.next().ok_or_else(|| Error::new("a quote in this query is not closed"))? {
                '\\' => inside.extend(['\\'].into_iter().chain(letters.next())),
                next if next == letter => break,
                next => inside.push(next),
            }
        }
        let bare = inside.replace(&format!("\\{letter}"), &letter.to_string());
        literals.push(match letter {
            '"' => {
                out += &format!("\"{inside}\"");
                continue;
            }
            '`' => {
                json::parse(context, &bare).or_else(|_| json::parse(context, &format!("\"{}\"", bare.trim_start())))?
            }
            _ => bare.into(),
        });
        out += &format!("`{}`", literals.len() - 1);
    }
    Ok((out, literals))
}

struct Search<'a> {
    context: &'a Context,
    literals: Vec<Object>,
}

/// Unlike in Python, 0 is true.
fn is_true(value: &Object) -> Result<bool> {
    if let Object::Int(_) | Object::Float(_) = value { Ok(true) } else { value.is_true() }
}

fn is_number(value: &Object) -> bool {
    matches!(value, Object::Int(_) | Object::Float(_))
}

/// Whether Python applies the last steps of this projection to the whole list, where the crate has them for each item.
fn ends_early_in_python(list: &Ast, each: &Ast) -> bool {
    fn before(step: &Ast) -> Option<&Ast> {
        match step {
            Ast::Subexpr { lhs: node, .. } | Ast::Projection { lhs: node, .. } | Ast::ObjectValues { node, .. } => {
                Some(&**node).filter(|node| !matches!(node, Ast::Identity { .. }))
            }
            _ => None,
        }
    }
    let each = if let Ast::Condition { then, .. } = each { then } else { each };
    let steps = || std::iter::successors(Some(each), |step| before(step));
    let is_dotted_star = |step: &Ast| matches!(step, Ast::ObjectValues { .. }) && before(step).is_some();
    let binds_loosely = |step: &Ast| match step {
        Ast::Subexpr { rhs, .. } => !matches!(**rhs, Ast::Index { .. }),
        Ast::Projection { rhs, .. } => matches!(**rhs, Ast::Condition { .. }) && before(step).is_some(),
        _ => is_dotted_star(step),
    };
    is_dotted_star(list) && steps().any(binds_loosely)
        || steps().skip(1).last().is_some_and(|first| matches!(first, Ast::MultiHash { .. }))
}

/// Python makes no projection of such a slice.
fn is_slice_after_index(first: &Ast, next: &Ast) -> bool {
    let last = if let Ast::Subexpr { rhs, .. } = first { rhs } else { first };
    matches!((last, next), (Ast::Index { .. }, Ast::Projection { lhs, .. }) if matches!(**lhs, Ast::Slice { .. }))
}

impl Search<'_> {
    fn run(&self, node: &Ast, value: &Object) -> Result<Object> {
        let _level = self.context.descend()?;
        self.context.pay(1)?;
        let found = self.step(node, value.as_data().defined()?)?;
        self.context.pay_to_read(&found)?;
        found.as_data().defined().cloned()
    }

    fn step(&self, node: &Ast, value: &Object) -> Result<Object> {
        let of = |node: &Ast| self.run(node, value);
        Ok(match (node, value) {
            (Ast::Identity { .. }, _) => value.clone(),
            (Ast::Literal { value: place, .. }, _) => {
                place.as_number().and_then(|place| self.literals.get(place as usize)).cloned().into()
            }
            (Ast::Field { name, .. }, Object::Dict(dict)) => dict.get(&name.as_str().into()).into(),
            (Ast::Index { idx, .. }, Object::List(_)) => value.item(&Object::Int((*idx).into())).into(),
            (Ast::Slice { start, stop, step, .. }, Object::List(_)) => {
                let bounds = [*start, *stop, Some(*step)].map(|bound| bound.map(|it| Object::Int(it.into())).into());
                operators::slice(value, &bounds)?
            }
            (Ast::Field { .. } | Ast::Index { .. } | Ast::Slice { .. }, _)
            | (Ast::MultiList { .. } | Ast::MultiHash { .. }, Object::None) => Object::None,
            (Ast::Subexpr { lhs, rhs, .. }, _) if is_slice_after_index(lhs, rhs) => {
                return Err(Error::new("a slice right after an index is not supported; write `[0] | @[1:]`"));
            }
            (Ast::Subexpr { lhs, rhs, .. }, _) => self.run(rhs, &of(lhs)?)?,
            (Ast::Projection { lhs, rhs, .. }, _) if ends_early_in_python(lhs, rhs) => {
                return Err(Error::new(
                    "a further step after `.*.name` or `[*].{...}` is not supported; put `|` or `| [*]` before it",
                ));
            }
            (Ast::Projection { lhs, rhs, .. }, _) => match of(lhs)? {
                Object::List(items) => {
                    let found = items.items().into_iter().map(|item| self.run(rhs, &item));
                    Object::List(found.filter(|found| !matches!(found, Ok(Object::None))).collect::<Result<_>>()?)
                }
                _ => Object::None,
            },
            (Ast::Condition { predicate, then, .. }, _) => {
                is_true(&of(predicate)?)?.then(|| of(then)).transpose()?.into()
            }
            (Ast::ObjectValues { node, .. }, _) => of(node)?.as_dict().ok().map(|dict| functions::values(&dict)).into(),
            (Ast::Flatten { node, .. }, _) => self.flatten(&of(node)?)?,
            (Ast::MultiList { elements, .. }, _) => Object::List(elements.iter().map(of).collect::<Result<_>>()?),
            (Ast::MultiHash { elements, .. }, _) => {
                Object::dict(elements.iter().map(|pair| Ok((&pair.key, of(&pair.value)?))).collect::<Result<Vec<_>>>()?)
            }
            (Ast::Not { node, .. }, _) => (!is_true(&of(node)?)?).into(),
            (Ast::And { lhs, rhs, .. } | Ast::Or { lhs, rhs, .. }, _) => match of(lhs)? {
                left if is_true(&left)? == matches!(node, Ast::Or { .. }) => left,
                _ => of(rhs)?,
            },
            (Ast::Comparison { comparator, lhs, rhs, .. }, _) => compare(comparator, &of(lhs)?, &of(rhs)?)?,
            (Ast::Function { name, args, .. }, _) => self.context.paid_for(self.call(name, args, value)?)?,
            (Ast::Expref { .. }, _) => return Err(Error::new("`&` cannot stand here in a query")),
        })
    }

    fn flatten(&self, value: &Object) -> Result<Object> {
        let Object::List(_) = value else { return Ok(Object::None) };
        let mut all = Vec::new();
        for item in value.defined_items()? {
            all.extend(if let Object::List(items) = item.as_data() { items.items() } else { vec![item] });
            operators::check_count(all.len())?;
        }
        self.context.paid_for(Object::list(all))
    }
}

fn compare(comparator: &Comparator, one: &Object, other: &Object) -> Result<Object> {
    let is_flag = |value: &Object| matches!(value, Object::Bool(_));
    let is_equal = || Ok::<_, Error>(is_flag(one) == is_flag(other) && operators::equal(one, other)?);
    let test = match comparator {
        Comparator::Equal => return is_equal().map(Object::Bool),
        Comparator::NotEqual => return is_equal().map(|is_equal| Object::Bool(!is_equal)),
        Comparator::LessThan => Ordering::is_lt,
        Comparator::LessThanEqual => Ordering::is_le,
        Comparator::GreaterThan => Ordering::is_gt,
        Comparator::GreaterThanEqual => Ordering::is_ge,
    };
    match [one, other].iter().all(|value| is_number(value) || value.as_str().is_ok()) {
        true => Ok(operators::compare(one, other)?.is_some_and(test).into()),
        false => Ok(Object::None),
    }
}
