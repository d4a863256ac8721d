//! A value that is kept for long and seldom read, in a tenth of the memory that its maps would take.

use std::sync::Arc;

use super::{Map, Value};

/// Longer text is kept as it is, so that unpacking does not copy it.
const LONGEST_INLINE: usize = 256;

const WHOLE: u8 = 0;
const INT: u8 = 1;
const TEXT: u8 = 2;
const LIST: u8 = 3;
const MAP: u8 = 4;

/// Cheap to clone.
#[derive(Clone)]
pub struct Packed(Arc<Parts>);

#[derive(Default)]
struct Parts {
    /// For each value, depth first: its tag, any number or length, and any text.
    bytes: Vec<u8>,
    /// Those with the tag `WHOLE`.
    whole: Vec<Value>,
}

impl Packed {
    pub fn new(value: &Value) -> Self {
        let mut parts = Parts::default();
        parts.add(value);
        parts.bytes.shrink_to_fit();
        parts.whole.shrink_to_fit();
        Self(Arc::new(parts))
    }

    pub fn unpack(&self) -> Value {
        Reader { bytes: &self.0.bytes, whole: self.0.whole.iter() }.value().unwrap_or_default()
    }
}

impl Parts {
    /// A list or map that something else holds too costs nothing as it is.
    fn add(&mut self, value: &Value) {
        match value {
            Value::Int(number) => {
                self.bytes.push(INT);
                self.add_number(number.cast_unsigned());
            }
            Value::Text(text) if text.len() <= LONGEST_INLINE => {
                self.bytes.push(TEXT);
                self.add_text(text);
            }
            Value::List(items) if Arc::strong_count(items) == 1 => {
                self.bytes.push(LIST);
                self.add_number(items.len() as u64);
                items.iter().for_each(|item| self.add(item));
            }
            Value::Map(map) if Arc::strong_count(map) == 1 && map.has_only_entries() => {
                self.bytes.push(MAP);
                self.add_number(map.len() as u64);
                for (key, item) in map.iter() {
                    self.add_text(key.as_bytes());
                    self.add(item);
                }
            }
            other => {
                self.bytes.push(WHOLE);
                self.whole.push(other.clone());
            }
        }
    }

    /// Seven bits a byte, the lowest first. The eighth says that more follow.
    fn add_number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn add_text(&mut self, text: &[u8]) {
        self.add_number(text.len() as u64);
        self.bytes.extend_from_slice(text);
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    whole: std::slice::Iter<'a, Value>,
}

impl<'a> Reader<'a> {
    fn value(&mut self) -> Option<Value> {
        Some(match *self.bytes.split_off_first()? {
            INT => Value::Int(self.number()?.cast_signed()),
            TEXT => Value::text(self.text()?),
            LIST => Value::List(Arc::new((0..self.number()?).map(|_| self.value()).collect::<Option<_>>()?)),
            MAP => (0..self.number()?).map(|_| self.entry()).collect::<Option<Map>>()?.into(),
            _ => self.whole.next()?.clone(),
        })
    }

    fn entry(&mut self) -> Option<(String, Value)> {
        Some((str::from_utf8(self.text()?).ok()?.to_owned(), self.value()?))
    }

    fn number(&mut self) -> Option<u64> {
        let last = self.bytes.iter().position(|byte| *byte < 0x80)?;
        let digits = self.bytes.split_off(..=last)?;
        Some(digits.iter().rfold(0, |number, digit| number << 7 | u64::from(digit & 0x7f)))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.bytes.split_off(..length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Content, Unknown};

    #[test]
    fn every_kind_of_value_comes_back_as_it_was() {
        let numbers = [0, 127, 128, -1, i64::MIN, i64::MAX].map(Value::Int);
        let texts = [&b""[..], b"\xff\0", &[b'x'; 200], &[b'y'; 300]].map(Value::text);
        let others = [Value::Nil, Value::Null, true.into(), Value::Float(1.0), Value::Unknown(Unknown::fresh())];
        let value = Value::map([
            ("numbers", Value::list(numbers)),
            ("téxts", Value::list(texts)),
            ("others", Value::list(others)),
            ("empty", Value::list([Value::list([]), Map::new().into()])),
            ("ordered", Map::ordered([("b".to_owned(), 1.into()), ("a".to_owned(), 2.into())]).into()),
            ("nested", Value::list([Value::map([("content", Value::Content(Content::from_bytes("a")))])])),
        ]);
        assert_eq!(format!("{:?}", Packed::new(&value).unpack()), format!("{value:?}"));
    }
}
