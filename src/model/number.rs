//! An id, a size or a time of a file.

use crate::value::{Unknown, Value};

/// A tree has many, and a `Value` is more than twice as large.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Known(i64),
    Unknown(Unknown),
}

impl Number {
    pub fn unknown() -> Self {
        Self::Unknown(Unknown::fresh())
    }

    pub fn whole(number: u64) -> Self {
        Self::Known(i64::try_from(number).unwrap_or(i64::MAX))
    }

    pub fn as_int(self) -> Option<i64> {
        if let Self::Known(number) = self { Some(number) } else { None }
    }
}

impl From<u32> for Number {
    fn from(id: u32) -> Self {
        Self::Known(id.into())
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Known(number) => Self::Int(number),
            Number::Unknown(unknown) => Self::Unknown(unknown),
        }
    }
}
