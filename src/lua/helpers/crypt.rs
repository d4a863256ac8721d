//! `hash.crypt`: a password's hash as /etc/shadow holds it.

use base64ct::{Base64ShaCrypt, Encoding};
use mlua::{Error, Lua, Result};
use sha_crypt::Params;
use sha2::{Digest, Sha256};

use super::{check_options, exposed};
use crate::crypt::{MOST_ROUNDS, sha512};
use crate::value::{Secret, Unknown, Value, learn_wrapped, quotes_secret};

const LONGEST_SALT: usize = 16;
/// musl's crypt takes no longer one, so it would open nothing on Alpine.
const LONGEST_PASSWORD: usize = 256;

pub fn crypt(_: &Lua, (password, salt, options): (Value, Value, Value)) -> Result<Value> {
    check_options(&options, "hash.crypt", &["rounds"])?;
    let rounds = rounds(options.get("rounds"))?;
    if password.holds_unknown() || salt.holds_unknown() {
        return Ok(Value::Unknown(Unknown::fresh()));
    }
    let text = exposed(&password, "the password of `hash.crypt`")?;
    check_password(&text).map_err(|why| Error::runtime(format!("the password of `hash.crypt` {why}")))?;
    let hash = sha512(&text, &usable_salt(&salt)?, rounds);
    if password.holds_secret() || salt.holds_secret() {
        return Ok(Value::Secret(Secret::computed(hash)));
    }
    if quotes_secret(&text) {
        learn_wrapped(hash.as_bytes());
    }
    Ok(hash.into())
}

fn rounds(given: &Value) -> Result<Option<Params>> {
    if given.is_nil() {
        return Ok(None);
    }
    let count = given.as_int().and_then(|count| u32::try_from(count).ok()).filter(|count| *count <= MOST_ROUNDS);
    let refusal = || Error::runtime(format!("`rounds` is a whole number from {} to {MOST_ROUNDS}", Params::ROUNDS_MIN));
    count.and_then(|count| Params::new(count).ok()).map(Some).ok_or_else(refusal)
}

fn check_password(password: &[u8]) -> std::result::Result<(), String> {
    if password.is_empty() {
        Err("is empty, which would let anybody in".to_owned())
    } else if password.iter().any(|byte| matches!(byte, b'\n' | b'\r' | 0)) {
        Err("holds a line break or a NUL, so nobody could type it; give `secret.file` the option `trim`".to_owned())
    } else if password.starts_with("\u{feff}".as_bytes()) {
        Err("starts with a byte order mark, so nobody could type it; save its file without one".to_owned())
    } else if password.len() > LONGEST_PASSWORD {
        Err(format!("is longer than {LONGEST_PASSWORD} bytes, which not every system accepts"))
    } else {
        Ok(())
    }
}

/// Text that crypt takes for a salt is used as it is, so that a hash made elsewhere stays the same. Any other is
/// digested: crypt would cut it short, or not take its characters.
fn usable_salt(salt: &Value) -> Result<String> {
    let text = if salt.is_nil() { Default::default() } else { exposed(salt, "the salt of `hash.crypt`")? };
    if text.is_empty() {
        return Err(Error::runtime(
            "`hash.crypt` needs a salt, so that its hash is the same in every run; give it text that is yours alone \
             and differs by account, as in `hash.crypt(password, \"example.org ada\")`",
        ));
    }
    let is_salt = text.len() <= LONGEST_SALT && text.iter().all(|c| c.is_ascii_alphanumeric() || b"./".contains(c));
    Ok(match is_salt {
        true => String::from_utf8_lossy(&text).into_owned(),
        false => Base64ShaCrypt::encode_string(&Sha256::digest(&text)[..LONGEST_SALT / 4 * 3]),
    })
}
