//! One value of a template.

use std::any::Any;
use std::rc::Rc;

use super::classes::Markup;
use super::{Arguments, Dict, List, methods};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};

#[derive(Clone)]
pub enum Object {
    /// Stands where a value could not be had. It can be passed along, and any use of it is this error.
    Undefined(Error),
    /// Ansible's `omit`, which leaves its key or item out of the result.
    Omit,
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Rc<str>),
    List(List),
    Tuple(List),
    Dict(Dict),
    Foreign(Rc<dyn Foreign>),
}

/// An object of any other class: a loop, a macro, a date, `hostvars`.
pub trait Foreign: Any {
    /// Python's name for the class.
    fn class(&self) -> &'static str;

    /// An attribute or an item.
    fn get(&self, _name: &str) -> Option<Object> {
        None
    }

    /// What it is as a list or a dict, if it can be read as one.
    fn as_data(&self) -> Option<Object> {
        None
    }

    /// Its `bool()`, unless it can be read as a list or a dict.
    fn is_true(&self) -> bool {
        true
    }

    /// Its `str()`.
    fn text(&self) -> Result<String> {
        match self.as_data() {
            Some(data) => data.text().map(|text| text.to_string()),
            None => Err(Error::new(format!("a {} cannot be printed", self.class()))),
        }
    }

    /// Its `repr()`.
    fn repr(&self) -> Result<String> {
        self.text()
    }

    /// A method, or without one the object itself. `None` if there is no such thing to call.
    fn call(&self, _: &Context, _method: Option<&str>, _: Arguments) -> Option<Result<Object>> {
        None
    }

    /// `self OPERATOR other`, for a class that has arithmetic.
    fn operate(&self, _operator: &str, _other: &Object) -> Option<Result<Object>> {
        None
    }

    fn compare(&self, _other: &Object) -> Option<std::cmp::Ordering> {
        None
    }
}

impl Object {
    pub fn list(items: impl IntoIterator<Item = Object>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn tuple(items: impl IntoIterator<Item = Object>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }

    /// With texts as keys.
    pub fn dict<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, Object)>) -> Self {
        Self::Dict(Dict::of_slots(entries.into_iter().map(|(key, value)| (key.as_ref().into(), value.into()))))
    }

    pub fn foreign(object: impl Foreign) -> Self {
        Self::Foreign(Rc::new(object))
    }

    pub fn downcast<T: Foreign>(&self) -> Option<&T> {
        if let Self::Foreign(object) = self { (&**object as &dyn Any).downcast_ref() } else { None }
    }

    /// Python's name for its class.
    pub fn class(&self) -> &'static str {
        match self {
            Self::Undefined(_) => "UndefinedMarker",
            Self::Omit => "_OmitType",
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Dict(_) => "dict",
            Self::Foreign(object) => object.class(),
        }
    }

    pub fn defined(&self) -> Result<&Self> {
        if let Self::Undefined(error) = self { Err(error.clone()) } else { Ok(self) }
    }

    /// The error for an object that is not what was `wanted`. It quotes no value, which may be secret.
    pub fn not_a(&self, wanted: &str) -> Error {
        self.defined().err().unwrap_or_else(|| Error::new(format!("this needs {wanted}, not `{}`", self.class())))
    }

    /// A foreign object that can be read as a list or a dict becomes one.
    pub fn as_data(&self) -> Self {
        if let Self::Foreign(object) = self { object.as_data() } else { None }.unwrap_or_else(|| self.clone())
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// `bool(self)`.
    pub fn is_true(&self) -> Result<bool> {
        Ok(match self.as_data().defined()? {
            Self::None => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::List(items) | Self::Tuple(items) => items.len() > 0,
            Self::Dict(dict) => dict.len() > 0,
            Self::Foreign(object) => object.is_true(),
            _ => true,
        })
    }

    /// Only for a `str`; `text` converts.
    pub fn as_str(&self) -> Result<&str> {
        match (self, self.downcast()) {
            (Self::Str(text), _) | (_, Some(Markup(text))) => Ok(text),
            _ => Err(self.not_a("text")),
        }
    }

    /// Only for an `int` or a `bool`.
    pub fn as_int(&self) -> Result<i128> {
        match self {
            Self::Int(number) => Ok(*number),
            Self::Bool(flag) => Ok((*flag).into()),
            _ => Err(self.not_a("a whole number")),
        }
    }

    pub fn as_float(&self) -> Result<f64> {
        match self {
            Self::Float(number) => Ok(*number),
            _ => self.as_int().map(|number| number as f64).map_err(|_| self.not_a("a number")),
        }
    }

    pub fn as_dict(&self) -> Result<Dict> {
        if let Self::Dict(dict) = self.as_data() { Ok(dict) } else { Err(self.not_a("a dict")) }
    }

    /// `list(self)`. An item may be undefined.
    pub fn items(&self) -> Result<Vec<Object>> {
        match self.as_data() {
            Self::List(items) | Self::Tuple(items) => Ok(items.items()),
            Self::Dict(dict) => Ok(dict.keys()),
            Self::Str(text) if text.len() <= super::MOST_ITEMS => {
                Ok(text.chars().map(|letter| letter.to_string().into()).collect())
            }
            _ => Err(self.not_a("something to loop over")),
        }
    }

    /// The error of the first item that is undefined, if any is.
    pub fn defined_items(&self) -> Result<Vec<Object>> {
        let items = self.items()?;
        items.iter().try_for_each(|item| item.defined().map(drop)).map(|()| items)
    }

    pub fn as_pair(&self) -> Result<(Object, Object)> {
        <[Object; 2]>::try_from(self.items()?).map(Into::into).map_err(|_| self.not_a("pairs"))
    }

    /// `len(self)`.
    pub fn len(&self) -> Result<usize> {
        match self.as_data() {
            Self::List(items) | Self::Tuple(items) => Ok(items.len()),
            Self::Dict(dict) => Ok(dict.len()),
            Self::Str(text) => Ok(text.chars().count()),
            _ => Err(self.not_a("something with a length")),
        }
    }

    /// `self[key]` as Python has it.
    pub fn item(&self, key: &Self) -> Option<Self> {
        let place = |length: usize| {
            let index = isize::try_from(key.as_int().ok()?).ok()?;
            if index < 0 { length.checked_add_signed(index) } else { Some(index.unsigned_abs()) }
        };
        match (self, key) {
            (Self::Undefined(_), _) => Some(self.clone()),
            (_, Self::Undefined(_)) => Some(key.clone()),
            (Self::Dict(dict), _) => dict.get(key),
            (Self::List(items) | Self::Tuple(items), _) => place(items.len()).and_then(|place| items.get(place)),
            (Self::Str(text), Self::Int(_)) => {
                place(text.chars().count()).and_then(|place| text.chars().nth(place)).map(|it| it.to_string().into())
            }
            (Self::Foreign(object), Self::Str(name)) => object.get(name),
            (Self::Foreign(object), _) => object.as_data()?.item(key),
            _ => None,
        }
    }

    /// `self.name` as Jinja has it, where a method wins over a key.
    pub fn attribute(&self, name: &str) -> Self {
        methods::attribute(self, name).unwrap_or_else(|| self.get(&name.into()))
    }

    /// `self[key]` as Jinja has it, which is undefined if there is neither such an item nor such a method.
    pub fn get(&self, key: &Self) -> Self {
        self.item(key).or_else(|| methods::attribute(self, key.as_str().ok()?)).unwrap_or_else(|| {
            let key = key.text().unwrap_or_default();
            let names = if let Self::Dict(dict) = self { dict.keys() } else { Vec::new() };
            let near = crate::text::suggestion(&key, names.iter().take(200).filter_map(|name| name.as_str().ok()));
            Self::Undefined(Error::undefined(format!("this {} has no `{key}`{near}", self.class())))
        })
    }
}

impl From<bool> for Object {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Object {
    fn from(number: usize) -> Self {
        Self::Int(number as i128)
    }
}

impl From<&str> for Object {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Object {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl<T: Into<Object>> From<Option<T>> for Object {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

impl From<Result<Object>> for Object {
    fn from(result: Result<Object>) -> Self {
        result.unwrap_or_else(Self::Undefined)
    }
}
