//! Ansible's facts, each of which is a field of one of the facts in `facts/ansible`.

use super::context::Context;
use super::python::{Foreign, Object};

/// By its name without `ansible_`. `None` if the host has no such fact. Nothing is read for a name that is no fact's.
pub fn find(_context: &Context, _name: &str) -> Option<Object> {
    None
}

/// `ansible_facts`.
pub struct Facts(pub Context);

impl Foreign for Facts {
    fn class(&self) -> &'static str {
        "dict"
    }

    fn get(&self, name: &str) -> Option<Object> {
        find(&self.0, name)
    }
}
