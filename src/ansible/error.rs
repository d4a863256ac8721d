//! Why an evaluation stops.

use std::fmt;
use std::rc::Rc;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Error {
    message: Rc<str>,
    /// The files and lines that lead to it, innermost first.
    places: Vec<Rc<str>>,
    /// `default` and `is defined` can answer it. They pass on any other error.
    pub is_undefined: bool,
}

/// A circle of variables would name each many times.
const MOST_PLACES: usize = 4;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into().into(), places: Vec::new(), is_undefined: false }
    }

    pub fn undefined(message: impl Into<String>) -> Self {
        Self { is_undefined: true, ..Self::new(message) }
    }

    /// Says which filter or lookup it is from, unless it only passed through there.
    pub fn of(self, what: &str) -> Self {
        let is_its_own = self.places.is_empty() && !self.is_undefined;
        if is_its_own { Self::new(format!("`{what}`: {}", self.message)) } else { self }
    }

    pub fn at(mut self, place: Rc<str>) -> Self {
        if !self.places.contains(&place) {
            self.places.truncate(MOST_PLACES - 1);
            self.places.push(place);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.places[..] {
            [] => out.write_str(&self.message),
            [place] => write!(out, "{place}: {}", self.message),
            [place, users @ ..] => write!(out, "{place}: {} (used at {})", self.message, users.join(", ")),
        }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}
