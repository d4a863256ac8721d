//! `b64encode` and `b64decode`.

use base64::Engine;
use base64::alphabet;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD, URL_SAFE};

use super::flag;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::{Arguments, Object, check_size};

pub const FILTERS: &[(&str, Filter)] = &[("b64decode", b64decode), ("b64encode", b64encode)];

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    /// One byte for each character up to this one.
    Bytes(u8),
    Utf16 {
        is_big_endian: bool,
        has_mark: bool,
    },
}

/// The encoding, and whether the alphabet is that for URLs.
fn options(arguments: Arguments) -> Result<(Encoding, bool)> {
    let ([], [name, is_for_urls]) = arguments.bind([], ["encoding", "urlsafe"])?;
    let encoding = match &*name.as_ref().map_or(Ok("utf-8"), Object::as_str)?.to_lowercase().replace('_', "-") {
        "utf-8" | "utf8" => Encoding::Utf8,
        "ascii" | "us-ascii" => Encoding::Bytes(0x7f),
        "latin-1" | "latin1" | "iso-8859-1" => Encoding::Bytes(0xff),
        "utf-16" | "utf16" => Encoding::Utf16 { is_big_endian: false, has_mark: true },
        "utf-16-le" | "utf-16le" => Encoding::Utf16 { is_big_endian: false, has_mark: false },
        "utf-16-be" | "utf-16be" => Encoding::Utf16 { is_big_endian: true, has_mark: false },
        _ => return Err(Error::new("`encoding` is utf-8, utf-16, utf-16-le, utf-16-be, latin-1 or ascii")),
    };
    Ok((encoding, flag(is_for_urls, false)?))
}

fn b64encode(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ((encoding, is_for_urls), text) = (options(arguments)?, input.text()?);
    let bytes = match encoding {
        Encoding::Utf8 => text.as_bytes().to_vec(),
        Encoding::Bytes(last) => {
            let bytes = text.chars().map(|letter| u8::try_from(letter).ok().filter(|byte| *byte <= last));
            bytes.collect::<Option<_>>().ok_or_else(|| Error::new("`encoding` lacks a character of this text"))?
        }
        Encoding::Utf16 { is_big_endian, has_mark } => {
            let units = has_mark.then_some(0xfeff).into_iter().chain(text.encode_utf16());
            units.flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
        }
    };
    check_size(bytes.len() / 3 * 4)?;
    Ok(if is_for_urls { URL_SAFE } else { STANDARD }.encode(bytes).into())
}

fn b64decode(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let (encoding, is_for_urls) = options(arguments)?;
    let bytes = decode(&input.text()?, is_for_urls).ok_or_else(|| Error::new("this is not Base64, or is cut short"))?;
    let text = match encoding {
        Encoding::Utf8 => String::from_utf8(bytes).ok(),
        Encoding::Bytes(last) => bytes.iter().map(|byte| (*byte <= last).then_some(char::from(*byte))).collect(),
        Encoding::Utf16 { is_big_endian, has_mark } => {
            let usual = if is_big_endian { encoding_rs::UTF_16BE } else { encoding_rs::UTF_16LE };
            let marked = encoding_rs::Encoding::for_bom(&bytes).filter(|(_, length)| has_mark && *length == 2);
            let (order, start) = marked.unwrap_or((usual, 0));
            order.decode_without_bom_handling_and_without_replacement(&bytes[start..]).map(String::from)
        }
    };
    text.map(Object::from).ok_or_else(|| Error::new("this holds bytes that are no text, which is not supported"))
}

/// As Python, it skips what is not in the alphabet, and stops at the first padding that completes a group.
fn decode(text: &str, is_for_urls: bool) -> Option<Vec<u8>> {
    let engine = GeneralPurpose::new(&alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    let (mut digits, mut padding) = (Vec::new(), 0);
    for byte in text.bytes() {
        let digit = match byte {
            b'-' if is_for_urls => b'+',
            b'_' if is_for_urls => b'/',
            other => other,
        };
        if digit.is_ascii_alphanumeric() || b"+/".contains(&digit) {
            digits.push(digit);
            padding = 0;
        } else if digit == b'=' && digits.len() % 4 >= 2 {
            padding += 1;
            if digits.len() % 4 + padding == 4 {
                break;
            }
        }
    }
    engine.decode(&digits).ok().filter(|_| (digits.len() + padding) % 4 == 0)
}
