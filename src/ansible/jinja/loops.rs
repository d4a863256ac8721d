//! `for`, and its `loop`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::frame::Frame;
use super::statements::{Flow, Output, Renderer};
use super::syntax::Loop;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Foreign, Object, operators};

/// What all turns of one loop share.
struct Looping {
    items: Vec<Object>,
    depth: usize,
    last_changed: RefCell<Option<Object>>,
    /// For a recursive loop, what it takes to run it on other items.
    recursion: Option<(Renderer, Arc<Loop>, Frame)>,
}

struct Turn(Rc<Looping>, usize);

impl Renderer {
    pub fn run_loop(
        &self,
        each: &Arc<Loop>,
        over: Object,
        depth: usize,
        frame: &Frame,
        output: &mut Output,
    ) -> Result<()> {
        let mut items = Vec::new();
        for item in over.items()? {
            self.context.pay(1)?;
            let is_wanted = |condition| {
                let inner = frame.inner();
                self.assign(&each.target, item.clone(), &inner)?;
                self.evaluate(condition, &inner)?.is_true()
            };
            if each.condition.as_ref().map_or(Ok(true), is_wanted)? {
                items.push(item);
            }
        }
        if items.is_empty() {
            return self.run(&each.otherwise, &frame.inner(), output).map(drop);
        }
        let recursion = each.is_recursive.then(|| (self.clone(), each.clone(), frame.clone()));
        let looping = Rc::new(Looping { items, depth, last_changed: RefCell::default(), recursion });
        let mut ending = Ok(());
        let size = || if let Object::List(_) | Object::Dict(_) = over { over.len().ok() } else { None };
        let first_size = size();
        for (index, item) in looping.items.iter().enumerate() {
            let inner = frame.inner();
            self.assign(&each.target, item.clone(), &inner)?;
            inner.set("loop".into(), Object::foreign(Turn(looping.clone(), index)));
            match self.run(&each.body, &inner, output) {
                Ok(Flow::Break) => break,
                Ok(_) if size() != first_size => {
                    return Err(Error::new(
                        "this loop adds to what it loops over, or takes from it; loop over `| list`",
                    ));
                }
                Ok(_) => {}
                // The other turns ask for the same fact of their hosts, so that all are read at once.
                Err(error) if self.context.lacks_fact() => ending = ending.and(Err(error)),
                Err(error) => return Err(error),
            }
        }
        ending
    }
}

impl Turn {
    fn has_changed(&self, values: Object) -> Result<Object> {
        let last = self.0.last_changed.replace(Some(values.clone()));
        last.map_or(Ok(true), |last| operators::equal(&last, &values).map(|is_same| !is_same)).map(Object::Bool)
    }

    fn recurse(&self, arguments: Arguments) -> Result<Object> {
        let (renderer, each, frame) =
            self.0.recursion.as_ref().ok_or_else(|| Error::new("this loop is not `recursive`"))?;
        let (([items], []), mut output) = (arguments.bind(["iterable"], [])?, Output::default());
        renderer.run_loop(each, items, self.0.depth + 1, frame, &mut output)?;
        Ok(output.into_object())
    }
}

impl Foreign for Turn {
    fn class(&self) -> &'static str {
        "LoopContext"
    }

    fn get(&self, name: &str) -> Option<Object> {
        let (Looping { items, depth, .. }, index) = (&*self.0, self.1);
        Some(match name {
            "index" => (index + 1).into(),
            "index0" => index.into(),
            "revindex" => (items.len() - index).into(),
            "revindex0" => (items.len() - index - 1).into(),
            "first" => (index == 0).into(),
            "last" => (index + 1 == items.len()).into(),
            "length" => items.len().into(),
            "depth" => (depth + 1).into(),
            "depth0" => (*depth).into(),
            "previtem" => items.get(index.checked_sub(1)?)?.clone(),
            "nextitem" => items.get(index + 1)?.clone(),
            _ => return None,
        })
    }

    fn call(&self, _: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        let values = &arguments.positional;
        match method {
            None => Some(self.recurse(arguments)),
            Some("cycle") => Some(Ok(values[self.1.checked_rem(values.len())?].clone())),
            Some("changed") => Some(self.has_changed(Object::tuple(arguments.positional))),
            Some(_) => None,
        }
    }
}
