//! Macros, and the templates that they are imported from.

use std::collections::HashMap;
use std::sync::Arc;

use super::frame::Frame;
use super::statements::Renderer;
use super::syntax::{Macro, Name};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Foreign, Object};

pub struct BoundMacro {
    pub definition: Arc<Macro>,
    pub renderer: Renderer,
    pub frame: Frame,
}

impl BoundMacro {
    fn run(&self, mut arguments: Arguments) -> Result<Object> {
        let (Macro { name, parameters, body }, frame) = (&*self.definition, self.frame.inner());
        let mut positional = std::mem::take(&mut arguments.positional).into_iter();
        for (parameter, default) in parameters {
            let value = match (positional.next().or_else(|| arguments.take(parameter)), default) {
                (Some(given), _) => given,
                (None, Some(default)) => self.renderer.evaluate(default, &frame)?,
                (None, None) => {
                    Object::Undefined(Error::undefined(format!("the macro `{name}` was not given `{parameter}`")))
                }
            };
            frame.set(parameter.clone(), value);
        }
        arguments.take("caller").into_iter().for_each(|caller| frame.set("caller".into(), caller));
        let uses = |special: &str| self.renderer.template.names.contains(special);
        if positional.len() > 0 && !uses("varargs") || !arguments.named.is_empty() && !uses("kwargs") {
            return Err(Error::new(format!("the macro `{name}` does not take all of these arguments")));
        }
        for (special, value) in [("varargs", Object::tuple(positional)), ("kwargs", Object::dict(arguments.named))] {
            if uses(special) && parameters.iter().all(|(parameter, _)| **parameter != *special) {
                frame.set(special.into(), value);
            }
        }
        self.renderer.captured(body, &frame)
    }
}

impl Foreign for BoundMacro {
    fn class(&self) -> &'static str {
        "Macro"
    }

    fn get(&self, name: &str) -> Option<Object> {
        (name == "name").then(|| (*self.definition.name).into())
    }

    fn call(&self, _: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        method.is_none().then(|| self.run(arguments))
    }
}

/// The names that an imported template has set.
pub struct Module(pub HashMap<Name, Object>);

impl Foreign for Module {
    fn class(&self) -> &'static str {
        "TemplateModule"
    }

    fn get(&self, name: &str) -> Option<Object> {
        self.0.get(name).filter(|_| !name.starts_with('_')).cloned()
    }
}
