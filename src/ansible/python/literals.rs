//! A list or a dict that a template has written out, which Ansible copies where it would share any other.
//!
//! So `all.append(item)` stores a copy of a literal `item`, and a macro cannot change a literal that it is given.

use super::{Dict, List, Object, Slot};

impl Object {
    pub fn is_literal(&self) -> bool {
        self.literal_mark().is_some_and(std::cell::Cell::get)
    }

    /// For one that has just been made.
    pub fn literal_if(self, is_literal: bool) -> Self {
        self.literal_mark().inspect(|mark| mark.set(is_literal));
        self
    }

    /// As it goes into a call, a filter or the output, or comes out of a call.
    pub fn passed(self) -> Self {
        let of_slot = |slot: Slot| match slot.peek() {
            Some(item) if item.is_literal() => Slot::lazy(move || item.clone().passed()),
            _ => slot,
        };
        match &self {
            _ if !self.is_literal() => self,
            Self::List(items) => Self::List(List::of_slots(items.slots().into_iter().map(of_slot))),
            Self::Tuple(items) => Self::Tuple(List::of_slots(items.slots().into_iter().map(of_slot))),
            Self::Dict(dict) => {
                Self::Dict(Dict::of_slots(dict.slots().into_iter().map(|(key, it)| (key, of_slot(it)))))
            }
            _ => self,
        }
    }
}
