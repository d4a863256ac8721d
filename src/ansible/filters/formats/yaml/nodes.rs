//! Python's objects as the nodes of a YAML document.

use std::collections::HashMap;
use std::rc::Rc;

use super::scalars::Style;
use super::{Options, plain};
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::python::classes::{Group, Range};
use crate::ansible::python::time::DateTime;
use crate::ansible::python::{DEEPEST_VALUE, Object, float_text, operators, sorting};

pub struct Scalar {
    pub text: Rc<str>,
    /// Whether it keeps its type without quotes.
    pub can_be_plain: bool,
    pub is_text: bool,
}

pub enum Node {
    Scalar(Scalar),
    Alias(usize),
    /// A mapping if its items have keys.
    Collection {
        address: Option<usize>,
        brackets: [&'static str; 2],
        flows: bool,
        items: Vec<(Option<Scalar>, Node)>,
    },
}

pub struct Document {
    pub root: Node,
    /// The number of each list or dict that occurs twice, by its address.
    pub anchors: HashMap<usize, usize>,
}

impl Document {
    pub fn of(context: &Context, object: &Object, options: &Options) -> Result<Self> {
        let mut walk = Walk { context, options, seen: HashMap::new(), anchors: HashMap::new() };
        Ok(Self { root: walk.node(object, DEEPEST_VALUE)?, anchors: walk.anchors })
    }
}

struct Walk<'a> {
    context: &'a Context,
    options: &'a Options,
    /// It holds each, so that no address is used again.
    seen: HashMap<usize, Object>,
    anchors: HashMap<usize, usize>,
}

impl Walk<'_> {
    fn node(&mut self, object: &Object, depth: usize) -> Result<Node> {
        self.context.pay(4).and_then(|()| self.context.pay_to_read(object))?;
        let inner = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
        let address = match object {
            Object::List(items) => Some(items.address()),
            Object::Dict(dict) => Some(dict.address()),
            _ => None,
        };
        if let Some(address) = address.filter(|address| self.seen.insert(*address, object.clone()).is_some()) {
            let next = self.anchors.len() + 1;
            return Ok(Node::Alias(*self.anchors.entry(address).or_insert(next)));
        }
        let (brackets, entries) = match object.as_data() {
            _ if object.downcast::<Range>().is_some() || object.downcast::<Group>().is_some() => {
                return Err(object.not_a("something that YAML can hold"));
            }
            Object::List(items) | Object::Tuple(items) => {
                (["[", "]"], Vec::from_iter(items.items().into_iter().map(|item| (None, item))))
            }
            Object::Dict(dict) => {
                let entries = Vec::from_iter(dict.entries().into_iter().map(|(key, value)| (Some(key), value)));
                (["{", "}"], if self.options.sorts { self.sorted(entries)? } else { entries })
            }
            _ => return scalar(object).map(Node::Scalar),
        };
        let item =
            |(key, value): (Option<Object>, _)| Ok((key.as_ref().map(scalar).transpose()?, self.node(&value, inner)?));
        let items = entries.into_iter().map(item).collect::<Result<Vec<_>>>()?;
        let is_flat = self.options.style == Style::Plain && items.iter().all(|(_, it)| matches!(it, Node::Scalar(_)));
        Ok(Node::Collection { address, brackets, flows: self.options.flows.unwrap_or(is_flat), items })
    }

    /// Keys that have no order stay as they are.
    fn sorted(&self, entries: Vec<(Option<Object>, Object)>) -> Result<Vec<(Option<Object>, Object)>> {
        self.context.pay(sorting::cost(entries.len()))?;
        let keyed = entries.iter().map(|entry| (entry.0.clone().into(), entry.clone())).collect();
        Ok(sorting::sorted(keyed, false).unwrap_or(entries))
    }
}

fn scalar(object: &Object) -> Result<Scalar> {
    let text = match object {
        Object::Str(text) => {
            return Ok(Scalar { text: text.clone(), can_be_plain: plain::is_text(text), is_text: true });
        }
        Object::None => "null".to_owned(),
        Object::Bool(flag) => flag.to_string(),
        Object::Int(number) => number.to_string(),
        Object::Float(number) => match float_text(*number) {
            text if text.contains('.') => text,
            text => text.replace('e', ".0e").replace("inf", ".inf").replace("nan", ".nan"),
        },
        _ if let Some(time) = object.downcast::<DateTime>() => time.iso(" "),
        other => return Err(other.not_a("something that YAML can hold")),
    };
    Ok(Scalar { text: text.into(), can_be_plain: true, is_text: false })
}
