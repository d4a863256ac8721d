//! `datetime` and `date`.

mod delta;
mod format;
mod parse;

use std::cmp::Ordering;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, civil};

use super::{Arguments, Foreign, Object};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use delta::{SECOND, TimeDelta};

pub use format::Fields;
pub use parse::parse;

const FIELDS: [&str; 7] = ["year", "month", "day", "hour", "minute", "second", "microsecond"];
const EPOCH: civil::DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Copy)]
pub struct DateTime {
    time: civil::DateTime,
    /// From UTC, in seconds.
    offset: Option<i32>,
    is_date: bool,
}

pub fn out_of_range() -> Error {
    Error::new("there is no such date or time")
}

impl DateTime {
    pub fn naive(time: civil::DateTime) -> Self {
        Self { time, offset: None, is_date: false }
    }

    /// From the year to the microsecond.
    pub fn of([year, month, day, hour, minute, second, microsecond]: [i128; 7], offset: Option<i128>) -> Result<Self> {
        let small = |number: i128| i8::try_from(number).unwrap_or(-1);
        let year = i16::try_from(year).ok().filter(|year| *year > 0).ok_or_else(out_of_range)?;
        let nanos = i32::try_from(microsecond.saturating_mul(1000)).unwrap_or(-1);
        let time =
            civil::DateTime::new(year, small(month), small(day), small(hour), small(minute), small(second), nanos);
        let time = time.ok().filter(|_| offset.is_none_or(|offset| offset.abs() < 86_400)).ok_or_else(out_of_range)?;
        Ok(Self { time, offset: offset.map(|offset| offset as i32), is_date: false })
    }

    pub fn date(self) -> Self {
        Self { time: self.time.start_of_day(), offset: None, is_date: true }
    }

    pub fn plus(self, microseconds: i128) -> Result<Self> {
        let span = i64::try_from(microseconds).ok().map(SignedDuration::from_micros);
        let time = span.and_then(|span| self.time.checked_add(span).ok()).filter(|time| time.year() > 0);
        Ok(Self { time: time.ok_or_else(out_of_range)?, ..self })
    }

    fn numbers(&self) -> [i128; 7] {
        let time = self.time;
        let [month, day, hour, minute, second] =
            [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i128::from);
        [time.year().into(), month, day, hour, minute, second, (time.subsec_nanosecond() / 1000).into()]
    }

    fn field_names(&self) -> &[&str] {
        if self.is_date { &FIELDS[..3] } else { &FIELDS }
    }

    fn microseconds(&self) -> i128 {
        self.time.duration_since(EPOCH).as_micros() - i128::from(self.offset.unwrap_or(0)) * SECOND
    }

    /// `None` unless Python would compare the two.
    fn since(&self, other: &Object) -> Option<i128> {
        let other = other.downcast::<Self>()?;
        let is_alike = self.is_date == other.is_date && self.offset.is_some() == other.offset.is_some();
        is_alike.then(|| self.microseconds() - other.microseconds())
    }

    pub fn iso(&self, separator: &str) -> String {
        let [.., hour, minute, second, microsecond] = self.numbers();
        let fraction = if microsecond == 0 { String::new() } else { format!(".{microsecond:06}") };
        let zone = self.offset.map(|offset| format::offset_text(offset, ":")).unwrap_or_default();
        match self.is_date {
            true => self.time.date().to_string(),
            false => format!("{}{separator}{hour:02}:{minute:02}:{second:02}{fraction}{zone}", self.time.date()),
        }
    }

    pub fn fields(&self) -> Fields {
        let name =
            |offset| format!("UTC{}", if offset == 0 { String::new() } else { format::offset_text(offset, ":") });
        Fields { time: self.time, zone: self.offset.map(|offset| (offset, name(offset))), has_fraction: true }
    }

    fn timestamp(&self) -> Result<Object> {
        let local = || TimeZone::system().to_timestamp(self.time).map(|time| time.as_microsecond().into());
        let microseconds = if self.offset.is_some() { Ok(self.microseconds()) } else { local() };
        Ok(Object::Float(microseconds.map_err(|_| out_of_range())? as f64 / SECOND as f64))
    }

    fn replace(&self, mut arguments: Arguments) -> Result<Object> {
        let keeps_zone = match arguments.take("tzinfo") {
            Some(zone) if !zone.is_none() => return Err(zone.not_a("`none` as `tzinfo`")),
            zone => zone.is_none(),
        };
        let mut numbers = self.numbers();
        for (number, given) in numbers.iter_mut().zip(arguments.bind([], FIELDS)?.1) {
            *number = given.map_or(Ok(*number), |given| given.as_int())?;
        }
        let time = Self::of(numbers, self.offset.filter(|_| keeps_zone).map(Into::into))?;
        Ok(Object::foreign(if self.is_date { time.date() } else { time }))
    }

    fn isoformat(&self, arguments: Arguments) -> Result<Object> {
        let ([], [separator, precision]) = arguments.bind([], ["sep", "timespec"])?;
        let separator = separator.as_ref().map_or(Ok("T"), Object::as_str)?;
        match precision.as_ref().map_or(Ok("auto"), Object::as_str)? {
            _ if separator.chars().count() != 1 => Err(Error::new("`sep` is one character")),
            "auto" => Ok(self.iso(separator).into()),
            "seconds" => Ok(self.plus(-self.numbers()[6])?.iso(separator).into()),
            _ => Err(Error::new("of `timespec`, only `auto` and `seconds` are supported")),
        }
    }
}

impl Foreign for DateTime {
    fn class(&self) -> &'static str {
        if self.is_date { "date" } else { "datetime" }
    }

    fn get(&self, name: &str) -> Option<Object> {
        self.field_names().iter().position(|field| *field == name).map(|place| Object::Int(self.numbers()[place]))
    }

    fn text(&self) -> Result<String> {
        Ok(self.iso(" "))
    }

    fn repr(&self) -> Result<String> {
        let numbers = self.numbers();
        let shown = if self.is_date { 3 } else { numbers.iter().rposition(|it| *it != 0).unwrap_or(0).max(4) + 1 };
        let mut parts = Vec::from_iter(numbers[..shown].iter().map(i128::to_string));
        match self.offset.map(i128::from) {
            Some(0) => parts.push("tzinfo=datetime.timezone.utc".to_owned()),
            Some(offset) => parts.push(format!("tzinfo=datetime.timezone({})", TimeDelta(offset * SECOND).repr()?)),
            None => {}
        }
        Ok(format!("datetime.{}({})", self.class(), parts.join(", ")))
    }

    fn call(&self, context: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        let weekday = i128::from(self.time.weekday().to_monday_zero_offset());
        let strftime = |([format], []): ([Object; 1], [_; 0])| self.fields().format(context, format.as_str()?);
        let result = match method? {
            "strftime" => return Some(arguments.bind(["format"], []).and_then(strftime).map(Object::from)),
            "isoformat" => return Some(self.isoformat(arguments)),
            "replace" => return Some(self.replace(arguments)),
            "timestamp" if !self.is_date => self.timestamp(),
            "date" if !self.is_date => Ok(Object::foreign(self.date())),
            "weekday" => Ok(Object::Int(weekday)),
            "isoweekday" => Ok(Object::Int(weekday + 1)),
            "ctime" => self.fields().format(context, "%c").map(Object::from),
            other => return Some(Err(Error::new(format!("`{other}` of a {} is not supported", self.class())))),
        };
        Some(arguments.none().and(result))
    }

    fn operate(&self, operator: &str, other: &Object) -> Option<Result<Object>> {
        let length = |delta: &TimeDelta| if self.is_date { delta.whole_days() } else { delta.0 };
        match (operator, other.downcast().map(length)) {
            ("+", Some(length)) => Some(self.plus(length).map(Object::foreign)),
            ("-", Some(length)) => Some(self.plus(-length).map(Object::foreign)),
            ("-", None) => Some(Ok(Object::foreign(TimeDelta(self.since(other)?)))),
            _ => None,
        }
    }

    fn compare(&self, other: &Object) -> Option<Ordering> {
        self.since(other).map(|length| length.cmp(&0))
    }
}
