//! `random` and `shuffle`. With a seed, they draw the numbers that Python does.

use rand_mt::Mt;
use sha2::{Digest, Sha512};

use super::Filter;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, List, Object, operators};

pub const FILTERS: &[(&str, Filter)] = &[("random", random), ("shuffle", shuffle)];

struct Generator(Mt);

impl Generator {
    fn new(context: &Context, seed: Option<Object>) -> Result<Self> {
        // One long number, with its highest byte first.
        let mut bytes = match seed.as_ref().filter(|seed| !seed.is_none()) {
            None => context.random_seed().to_vec(),
            Some(seed) if let Ok(text) = seed.as_str() => [text.as_bytes(), &Sha512::digest(text)[..]].concat(),
            Some(seed) => {
                let number = seed.as_int().map_err(|_| seed.not_a("text or a whole number as `seed`"))?;
                number.unsigned_abs().to_be_bytes().to_vec()
            }
        };
        bytes.drain(..bytes.iter().position(|byte| *byte != 0).unwrap_or(bytes.len() - 1));
        context.pay(20 + bytes.len() / 16)?;
        let words = bytes.rchunks(4).map(|word| word.iter().fold(0, |sum, byte| sum << 8 | u32::from(*byte)));
        Ok(Self(Mt::new_with_key(words)))
    }

    fn below(&mut self, limit: u128) -> Result<u128> {
        let bits = limit.checked_ilog2().ok_or_else(|| Error::new("there is nothing to choose from"))? + 1;
        loop {
            let word = |place: u32| u128::from(self.0.next_u32() >> (place + 32).saturating_sub(bits)) << place;
            let number = (0..bits).step_by(32).map(word).sum();
            if number < limit {
                return Ok(number);
            }
        }
    }
}

fn random(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [start, step, seed]) = arguments.bind([], ["start", "step", "seed"])?;
    let mut generator = Generator::new(context, seed)?;
    let whole = |given: Option<Object>| match given {
        Some(given) if given.is_true()? => given.as_int().map(Some),
        _ => Ok(None),
    };
    let (start, step) = (whole(start)?, whole(step)?);
    match (input.as_int(), input.as_data()) {
        (Ok(stop), _) => {
            let (start, step) = (start.unwrap_or(0), step.unwrap_or(1));
            let length = if (stop > start) == (step > 0) { stop.abs_diff(start) } else { 0 };
            let place = generator.below(length.div_ceil(step.unsigned_abs()))?;
            let number = i128::try_from(place).ok().and_then(|place| place.checked_mul(step)?.checked_add(start));
            number.map(Object::Int).ok_or_else(operators::too_large)
        }
        _ if start.or(step).is_some() => Err(Error::new("`start` and `step` go only with a whole number")),
        (_, items @ (Object::Str(_) | Object::List(_) | Object::Tuple(_))) => {
            Ok(items.item(&Object::Int(generator.below(items.len()? as u128)? as i128)).into())
        }
        _ => Err(input.not_a("a whole number, text or a list")),
    }
}

/// What has no items is passed on.
fn shuffle(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [seed]) = arguments.bind([], ["seed"])?;
    let mut slots = match input.as_data() {
        Object::List(items) | Object::Tuple(items) => items.slots(),
        Object::Str(_) | Object::Dict(_) => input.items()?.into_iter().map(Into::into).collect(),
        _ => return Ok(input),
    };
    // Unlike `random`, it takes 0 and empty text for no seed.
    let mut generator = Generator::new(context, seed.filter(|seed| seed.is_true().unwrap_or(true)))?;
    for last in (1..slots.len()).rev() {
        slots.swap(last, generator.below(last as u128 + 1)? as usize);
    }
    Ok(Object::List(List::of_slots(slots)))
}
