//! Lists and dicts. They are shared and can be changed, and an item is worked out only when it is read.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use indexmap::IndexMap;

use super::{DEEPEST_VALUE, Object};
use crate::ansible::error::{Error, Result};

type WorkOut = Box<dyn Fn() -> Object>;

#[derive(Clone)]
pub enum Slot {
    Ready(Object),
    Lazy(Rc<(OnceCell<Object>, WorkOut)>),
}

impl Slot {
    pub fn lazy(work_out: impl Fn() -> Object + 'static) -> Self {
        Self::Lazy(Rc::new((OnceCell::new(), Box::new(work_out))))
    }

    pub fn read(&self) -> Object {
        match self {
            Self::Ready(object) => object.clone(),
            // `get_or_init` would panic at an item that refers to itself.
            Self::Lazy(lazy) => self.peek().unwrap_or_else(|| {
                let object = lazy.1();
                lazy.0.get_or_init(|| object).clone()
            }),
        }
    }

    /// If that takes no work.
    pub fn peek(&self) -> Option<Object> {
        match self {
            Self::Ready(object) => Some(object.clone()),
            Self::Lazy(lazy) => lazy.0.get().cloned(),
        }
    }
}

impl From<Object> for Slot {
    fn from(object: Object) -> Self {
        Self::Ready(object)
    }
}

/// A loop can nest lists deeper than the stack has room to drop, so the inner ones wait their turn.
#[derive(Default)]
struct Contents<T: Default + 'static>(RefCell<T>, Cell<bool>);

impl<T: Default> Drop for Contents<T> {
    fn drop(&mut self) {
        thread_local! {
            static IS_DROPPING: Cell<bool> = const { Cell::new(false) };
            static WAITING: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
        }
        WAITING.with_borrow_mut(|waiting| waiting.push(Box::new(self.0.take())));
        if !IS_DROPPING.replace(true) {
            while let Some(next) = WAITING.with_borrow_mut(Vec::pop) {
                drop(next);
            }
            IS_DROPPING.set(false);
        }
    }
}

#[derive(Clone, Default)]
pub struct List(Rc<Contents<Vec<Slot>>>);

impl List {
    pub fn of_slots(slots: impl IntoIterator<Item = Slot>) -> Self {
        Self(Rc::new(Contents(RefCell::new(slots.into_iter().collect()), Cell::new(false))))
    }

    pub fn len(&self) -> usize {
        self.0.0.borrow().len()
    }

    pub fn get(&self, index: usize) -> Option<Object> {
        let slot = self.0.0.borrow().get(index).cloned();
        slot.map(|slot| slot.read())
    }

    /// A copy, in which what has not been read stays so.
    pub fn slots(&self) -> Vec<Slot> {
        self.0.0.borrow().clone()
    }

    pub fn items(&self) -> Vec<Object> {
        self.slots().iter().map(Slot::read).collect()
    }

    /// `change` must not read an item.
    pub fn change<T>(&self, change: impl FnOnce(&mut Vec<Slot>) -> T) -> T {
        change(&mut self.0.0.borrow_mut())
    }

    /// Its `id()`.
    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl FromIterator<Object> for List {
    fn from_iter<I: IntoIterator<Item = Object>>(items: I) -> Self {
        Self::of_slots(items.into_iter().map(Slot::Ready))
    }
}

/// Equal for objects that Python takes for one key, as `1`, `1.0` and `True`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    None,
    Int(i128),
    Float(u64),
    Str(Rc<str>),
    Tuple(Vec<Key>),
}

impl Object {
    /// See `literals`.
    pub(super) fn literal_mark(&self) -> Option<&Cell<bool>> {
        match self {
            Self::List(items) | Self::Tuple(items) => Some(&items.0.1),
            Self::Dict(dict) => Some(&dict.0.1),
            _ => None,
        }
    }

    /// An error for what Python cannot hash.
    pub fn key(&self) -> Result<Key> {
        self.key_within(DEEPEST_VALUE)
    }

    fn key_within(&self, depth: usize) -> Result<Key> {
        Ok(match self {
            Self::None => Key::None,
            Self::Bool(_) | Self::Int(_) => Key::Int(self.as_int()?),
            Self::Float(number) if number.fract() == 0.0 => Key::Int(*number as i128),
            Self::Float(number) => Key::Float(number.to_bits()),
            Self::Str(text) => Key::Str(text.clone()),
            _ if let Ok(text) = self.as_str() => Key::Str(text.into()),
            Self::Tuple(items) if depth > 0 => {
                Key::Tuple(items.items().iter().map(|item| item.key_within(depth - 1)).collect::<Result<_>>()?)
            }
            Self::Undefined(error) => return Err(error.clone()),
            _ => return Err(Error::new(format!("a {} cannot be a key", self.class()))),
        })
    }
}

/// In the order in which the keys came.
#[derive(Clone, Default)]
pub struct Dict(Rc<Contents<IndexMap<Key, (Object, Slot)>>>);

impl Dict {
    /// For keys that are known to be hashable; any other is left out.
    pub fn of_slots(entries: impl IntoIterator<Item = (Object, Slot)>) -> Self {
        let dict = Self::default();
        entries.into_iter().for_each(|(key, slot)| drop(dict.insert(key, slot)));
        dict
    }

    pub fn of_pairs(entries: impl IntoIterator<Item = (Object, Object)>) -> Result<Self> {
        let dict = Self::default();
        entries.into_iter().try_for_each(|(key, value)| dict.insert(key, value))?;
        Ok(dict)
    }

    pub fn len(&self) -> usize {
        self.0.0.borrow().len()
    }

    pub fn slot(&self, key: &Object) -> Option<Slot> {
        let key = key.key().ok()?;
        self.0.0.borrow().get(&key).map(|(_, slot)| slot.clone())
    }

    pub fn get(&self, key: &Object) -> Option<Object> {
        self.slot(key).map(|slot| slot.read())
    }

    /// A key that is there keeps its place.
    pub fn insert(&self, key: Object, value: impl Into<Slot>) -> Result<()> {
        let (hashed, slot) = (key.key()?, value.into());
        self.0.0.borrow_mut().entry(hashed).or_insert((key, Object::None.into())).1 = slot;
        Ok(())
    }

    pub fn remove(&self, key: &Object) -> Option<Object> {
        let key = key.key().ok()?;
        let entry = self.0.0.borrow_mut().shift_remove(&key);
        entry.map(|(_, slot)| slot.read())
    }

    pub fn clear(&self) {
        self.0.0.take();
    }

    pub fn keys(&self) -> Vec<Object> {
        self.0.0.borrow().values().map(|(key, _)| key.clone()).collect()
    }

    /// A copy, in which what has not been read stays so.
    pub fn slots(&self) -> Vec<(Object, Slot)> {
        self.0.0.borrow().values().cloned().collect()
    }

    pub fn entries(&self) -> Vec<(Object, Object)> {
        self.slots().into_iter().map(|(key, slot)| (key, slot.read())).collect()
    }

    /// The error of the first value that is undefined, if any is.
    pub fn defined_entries(&self) -> Result<Vec<(Object, Object)>> {
        self.entries().into_iter().map(|(key, value)| Ok((key, value.defined()?.clone()))).collect()
    }

    /// Its `id()`.
    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}
