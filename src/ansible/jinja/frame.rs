//! A template's own names.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::syntax::Name;
use crate::ansible::python::Object;

#[derive(Clone)]
pub struct Frame(Rc<Names>);

struct Names {
    own: RefCell<HashMap<Name, Object>>,
    outer: Option<Frame>,
    /// What is imported without `with context` sees none of the host's variables.
    sees_variables: bool,
}

impl Frame {
    pub fn root(sees_variables: bool) -> Self {
        Self(Rc::new(Names { own: RefCell::default(), outer: None, sees_variables }))
    }

    pub fn inner(&self) -> Self {
        Self(Rc::new(Names {
            own: RefCell::default(),
            outer: Some(self.clone()),
            sees_variables: self.0.sees_variables,
        }))
    }

    pub fn sees_variables(&self) -> bool {
        self.0.sees_variables
    }

    pub fn get(&self, name: &str) -> Option<Object> {
        let mut frames = std::iter::successors(Some(self), |frame| frame.0.outer.as_ref());
        frames.find_map(|frame| frame.0.own.borrow().get(name).cloned())
    }

    pub fn set(&self, name: Name, value: Object) {
        self.0.own.borrow_mut().insert(name, value);
    }

    pub fn own(&self) -> Vec<(Name, Object)> {
        self.0.own.borrow().iter().map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// A macro holds the frame that holds it, so neither would ever be freed.
    pub fn clear(&self) {
        drop(self.0.own.take());
    }
}
