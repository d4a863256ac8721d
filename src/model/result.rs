//! The result of a call, as the script reads it.

use crate::shell::Output;
use crate::value::{Unknown, Value};

/// A plan lacks what only execution gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Known<T> {
    Is(T),
    AfterExecution(Unknown),
}

impl<T> Known<T> {
    pub fn later() -> Self {
        Self::AfterExecution(Unknown::fresh())
    }

    pub fn unless(is_unknown: bool, value: T) -> Self {
        if is_unknown { Self::later() } else { Self::Is(value) }
    }

    fn value(&self, of: impl Fn(&T) -> Value) -> Value {
        match self {
            Self::Is(known) => of(known),
            Self::AfterExecution(unknown) => Value::Unknown(*unknown),
        }
    }
}

/// The script derives `status` from these.
#[derive(Clone)]
pub struct ResultFields {
    pub changed: Known<bool>,
    pub executed: Known<bool>,
    pub error: Known<Option<String>>,
    pub output: Known<Option<Output>>,
    /// The fields that its operation declares, by name.
    pub own: Known<Value>,
}

impl ResultFields {
    pub fn skipped() -> Self {
        let no = Known::Is(false);
        Self {
            changed: no.clone(),
            executed: no,
            error: Known::Is(None),
            output: Known::Is(None),
            own: Known::Is(Value::Nil),
        }
    }

    /// All of the own fields of a call with `_dry_run`.
    pub fn of_dry_run(would_change: bool) -> Value {
        Value::map([("would_change", would_change.into())])
    }

    /// Of a call that may do anything but fail.
    pub fn unknown() -> Self {
        let (changed, executed) = (Known::later(), Known::later());
        Self { changed, executed, output: Known::later(), own: Known::later(), ..Self::skipped() }
    }

    /// The fields that every result has.
    pub fn common(&self) -> [(&'static str, Value); 7] {
        let stream = |pick: fn(&Output) -> Value| self.output.value(|output| output.as_ref().map_or("".into(), pick));
        [
            ("changed", self.changed.value(|flag| (*flag).into())),
            ("executed", self.executed.value(|flag| (*flag).into())),
            ("failed", self.error.value(|error| error.is_some().into())),
            ("stdout", stream(|output| Value::Text(output.stdout.clone()))),
            ("stderr", stream(|output| Value::Text(output.stderr.clone()))),
            ("exit_code", self.output.value(|output| output.as_ref().map(|output| i64::from(output.exit_code)).into())),
            ("error", self.error.value(|error| error.clone().into())),
        ]
    }

    pub fn to_value(&self) -> Value {
        Value::map(self.common().into_iter().chain([("own", self.own.value(Value::clone))]))
    }
}

/// The `out` that Lua functions receive.
pub fn output_value(output: &Output) -> Value {
    Value::map([
        ("stdout", Value::Text(output.stdout.clone())),
        ("stderr", Value::Text(output.stderr.clone())),
        ("exit_code", i64::from(output.exit_code).into()),
    ])
}
