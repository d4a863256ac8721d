//! `timedelta`, which one time less another gives.

use std::cmp::Ordering;

use super::{DateTime, out_of_range};
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::python::{Arguments, Foreign, Object, operators};

pub const SECOND: i128 = 1_000_000;
const DAY: i128 = 86_400 * SECOND;
const LONGEST: i128 = 999_999_999 * DAY;

/// In microseconds.
pub struct TimeDelta(pub i128);

impl TimeDelta {
    /// Only the days can be negative.
    fn parts(&self) -> [(&'static str, i128); 3] {
        let rest = self.0.rem_euclid(DAY);
        [("days", self.0.div_euclid(DAY)), ("seconds", rest / SECOND), ("microseconds", rest % SECOND)]
    }

    pub fn whole_days(&self) -> i128 {
        self.0.div_euclid(DAY) * DAY
    }
}

impl Foreign for TimeDelta {
    fn class(&self) -> &'static str {
        "timedelta"
    }

    fn is_true(&self) -> bool {
        self.0 != 0
    }

    fn get(&self, name: &str) -> Option<Object> {
        self.parts().into_iter().find(|(part, _)| *part == name).map(|(_, number)| Object::Int(number))
    }

    fn text(&self) -> Result<String> {
        let [days, seconds, microseconds] = self.parts().map(|(_, number)| number);
        let days = match days {
            0 => String::new(),
            1 | -1 => format!("{days} day, "),
            _ => format!("{days} days, "),
        };
        let fraction = if microseconds == 0 { String::new() } else { format!(".{microseconds:06}") };
        Ok(format!("{days}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60))
    }

    fn repr(&self) -> Result<String> {
        let parts = self.parts().into_iter().filter(|(_, number)| *number != 0);
        let parts = Vec::from_iter(parts.map(|(name, number)| format!("{name}={number}"))).join(", ");
        Ok(format!("datetime.timedelta({})", if parts.is_empty() { "0" } else { &parts }))
    }

    fn call(&self, _: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        (method? == "total_seconds").then(|| arguments.none().map(|()| Object::Float(self.0 as f64 / SECOND as f64)))
    }

    fn operate(&self, operator: &str, other: &Object) -> Option<Result<Object>> {
        let with = |number: i128| operators::arithmetic(operator, &Object::Int(self.0), &Object::Int(number));
        let length = match (operator, other.downcast::<Self>()) {
            ("/" | "//", Some(other)) => return Some(with(other.0)),
            ("+" | "-" | "%", Some(other)) => with(other.0),
            ("*" | "//", None) => with(other.as_int().ok()?),
            ("+", None) => return other.downcast::<DateTime>()?.operate("+", &Object::foreign(Self(self.0))),
            _ => return None,
        };
        Some(length.and_then(|length| match length.as_int()? {
            length if (-LONGEST..=LONGEST).contains(&length) => Ok(Object::foreign(Self(length))),
            _ => Err(out_of_range()),
        }))
    }

    fn compare(&self, other: &Object) -> Option<Ordering> {
        other.downcast::<Self>().map(|other| self.0.cmp(&other.0))
    }
}
