//! JSON as Python reads it. Unlike serde_json, it takes `NaN` and keeps every digit of a number.

use std::sync::LazyLock;

use regex::Regex;

use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{DEEPEST_VALUE, Dict, Object, operators};

const RESERVED_KEYS: [&str; 3] = ["__ansible_type", "__ansible_unsafe", "__ansible_vault"];

pub fn parse(context: &Context, text: &str) -> Result<Object> {
    let mut reader = Reader { context, text, rest: text };
    let value = reader.value(DEEPEST_VALUE)?;
    reader.skip_spaces();
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.expected("the end")) }
}

struct Reader<'a> {
    context: &'a Context,
    text: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn expected(&self, what: &str) -> Error {
        let line = self.text[..self.text.len() - self.rest.len()].matches('\n').count() + 1;
        Error::new(format!("this is not valid JSON: its line {line} needs {what}"))
    }

    fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
    }

    fn takes(&mut self, token: &str) -> bool {
        self.skip_spaces();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Result<Object> {
        self.context.pay(1)?;
        let inner = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
        let words = [
            ("null", Object::None),
            ("true", true.into()),
            ("false", false.into()),
            ("NaN", Object::Float(f64::NAN)),
            ("Infinity", Object::Float(f64::INFINITY)),
            ("-Infinity", Object::Float(f64::NEG_INFINITY)),
        ];
        if self.takes("[") {
            self.until("]", |reader| reader.value(inner)).map(Object::list)
        } else if self.takes("{") {
            Dict::of_pairs(self.until("}", |reader| reader.entry(inner))?).map(Object::Dict)
        } else if self.rest.starts_with('"') {
            self.string().map(Object::from)
        } else {
            words.into_iter().find(|(word, _)| self.takes(word)).map_or_else(|| self.number(), |(_, value)| Ok(value))
        }
    }

    fn until<T>(&mut self, close: &str, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.takes(close) {
            if !items.is_empty() && !self.takes(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            operators::check_count(items.len())?;
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn entry(&mut self, depth: usize) -> Result<(Object, Object)> {
        let key = self.string()?;
        if let Some(reserved) = RESERVED_KEYS.iter().find(|reserved| **reserved == key) {
            return Err(Error::new(format!("Ansible reserves the key `{reserved}`")));
        }
        if self.takes(":") { Ok((key.into(), self.value(depth)?)) } else { Err(self.expected("`:`")) }
    }

    fn string(&mut self) -> Result<String> {
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
        let text = stream.next().and_then(|text| text.ok()).ok_or_else(|| self.expected("text in double quotes"))?;
        self.rest = &self.rest[stream.byte_offset()..];
        Ok(text)
    }

    fn number(&mut self) -> Result<Object> {
        static NUMBER: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?").ok());
        let found = NUMBER.as_ref().and_then(|number| number.find(self.rest));
        let digits = found.ok_or_else(|| self.expected("a value"))?.as_str();
        self.rest = &self.rest[digits.len()..];
        match digits.contains(['.', 'e', 'E']) {
            true => digits.parse().map(Object::Float).map_err(|_| self.expected("a number")),
            false => digits.parse().map(Object::Int).map_err(|_| operators::too_large()),
        }
    }
}
