//! `hash`: digests, and the password verifiers that databases and accounts store.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use mlua::{Error, Lua, Result, Table};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::crypt::crypt;
use super::{define, exposed, plain_text};
use crate::lua::stack::is_builtin_at;
use crate::value::{Secret, Unknown, Value, learn_wrapped, quotes_secret};

const SCRAM_ITERATIONS: u32 = 4096;
/// The count comes from a host, which must not be able to stall the controller.
const MOST_SCRAM_ITERATIONS: u32 = 1_000_000;

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    define(lua, &table, "sha256", |lua, subject: Value| match subject {
        Value::Content(content) if content.is_secret() => {
            Ok(Value::Secret(Secret::computed(content.sha256().to_string())))
        }
        Value::Content(content) => Ok(content.sha256().to_string().into()),
        other => digest(lua, &other, "sha256", |bytes| hex::encode(Sha256::digest(bytes))),
    })?;
    define(lua, &table, "sha1", |lua, subject| {
        digest(lua, &subject, "sha1", |bytes| hex::encode(Sha1::digest(bytes)))
    })?;
    define(lua, &table, "md5", |lua, subject| {
        digest(lua, &subject, "md5", |bytes| hex::encode(md5::compute(bytes).0))
    })?;
    define(lua, &table, "scram", scram)?;
    define(lua, &table, "crypt", crypt)?;
    Ok(table)
}

fn digest(lua: &Lua, subject: &Value, name: &str, of: fn(&[u8]) -> String) -> Result<Value> {
    Ok(match subject {
        Value::Secret(secret) => Value::Secret(Secret::computed(of(secret.expose()))),
        Value::Unknown(_) => Value::Unknown(Unknown::fresh()),
        other => {
            let text = plain_text(other, &format!("the argument of `hash.{name}`"))?;
            let digest = of(&text);
            // Built-in operations hash to compare, and keep such digests in labels and memos.
            if !is_builtin_at(lua, 1) && quotes_secret(&text) {
                learn_wrapped(digest.as_bytes());
            }
            digest.into()
        }
    })
}

fn scram(_: &Lua, (password, like): (Value, Value)) -> Result<Secret> {
    const WHAT: &str = "an argument of `hash.scram`";
    let like = if like.is_truthy() { scram_parameters(&exposed(&like, WHAT)?) } else { None };
    let (iterations, salt) = match like {
        Some(parameters) => parameters,
        None => {
            let mut salt = vec![0; 16];
            getrandom::fill(&mut salt).map_err(Error::runtime)?;
            (SCRAM_ITERATIONS, salt)
        }
    };
    scram_verifier(&exposed(&password, WHAT)?, iterations, &salt).map(Secret::computed)
}

fn scram_parameters(verifier: &[u8]) -> Option<(u32, Vec<u8>)> {
    let (parameters, _keys) = str::from_utf8(verifier).ok()?.strip_prefix("SCRAM-SHA-256$")?.split_once('$')?;
    let (iterations, salt) = parameters.split_once(':')?;
    let iterations = iterations.parse().ok().filter(|count| (1..=MOST_SCRAM_ITERATIONS).contains(count))?;
    Some((iterations, STANDARD.decode(salt).ok()?))
}

fn scram_verifier(password: &[u8], iterations: u32, salt: &[u8]) -> Result<String> {
    // PostgreSQL takes the bytes as they are where SASLprep refuses them or leaves nothing.
    let prepared = str::from_utf8(password).ok().and_then(|text| stringprep::saslprep(text).ok());
    let prepared = prepared.filter(|text: &Cow<str>| !text.is_empty());
    let mut salted = [0; 32];
    pbkdf2::pbkdf2_hmac::<Sha256>(prepared.as_deref().map_or(password, str::as_bytes), salt, iterations, &mut salted);
    let keyed = Hmac::<Sha256>::new_from_slice(&salted).map_err(Error::runtime)?;
    let key = |name: &str| keyed.clone().chain_update(name).finalize().into_bytes();
    let (stored, server) = (STANDARD.encode(Sha256::digest(key("Client Key"))), STANDARD.encode(key("Server Key")));
    Ok(format!("SCRAM-SHA-256${iterations}:{}${stored}:{server}", STANDARD.encode(salt)))
}
