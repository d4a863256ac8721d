//! The filters and tests for vaults.

use sha2::{Digest, Sha256};

use super::{Filter, Test};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};
use crate::ansible::vault::format::{Envelope, encrypt, is_vault};

pub const FILTERS: &[(&str, Filter)] = &[("vault", vault), ("unvault", unvault)];

pub const TESTS: &[(&str, Test)] = &[
    ("vault_encrypted", |context, value, arguments| arguments.none().map(|()| context.is_vault_value(&value))),
    ("vaulted_file", vaulted_file),
];

/// What deriving a key costs, in steps.
const KEY_STEPS: usize = 40_000;

fn vault(context: &Context, data: Object, arguments: Arguments) -> Result<Object> {
    let ([password], [salt, id, wraps]) = arguments.bind(["secret"], ["salt", "vault_id", "wrap_object"])?;
    if wraps.map_or(Ok(false), |wraps| wraps.is_true())? {
        return Err(Error::new("`wrap_object` is not supported"));
    }
    let (data, password, id) = (data.as_str()?, password.as_str()?, id.unwrap_or("filter_default".into()));
    context.pay(KEY_STEPS + data.len() / 16)?;
    let salt = match salt.filter(|salt| !salt.is_none()) {
        Some(salt) => Some(salt.as_str()?.to_owned()),
        None => context.variables().project.config.text("vault_encrypt_salt").filter(|salt| !salt.is_empty()),
    };
    // Two texts must never share a key, and each evaluation starts with the same seed.
    let random = || Sha256::new().chain_update(context.random_seed()).chain_update(data).finalize().to_vec();
    let salt = salt.map_or_else(random, String::into_bytes);
    if salt.is_empty() {
        return Err(Error::new("`salt` is empty"));
    }
    let label = if id.is_none() { None } else { Some(id.as_str()?).filter(|id| !["", "default"].contains(id)) };
    let vault = encrypt(data.as_bytes(), password.as_bytes(), &salt, label);
    vault.map(Object::from).ok_or_else(|| Error::new("internal error: a key has the wrong length"))
}

fn unvault(context: &Context, vault: Object, arguments: Arguments) -> Result<Object> {
    let ([password], [_]) = arguments.bind(["secret"], ["vault_id"])?;
    let (text, password) = (vault.as_str()?.as_bytes(), password.as_str()?);
    if !is_vault(text) {
        return Ok(vault);
    }
    context.pay(KEY_STEPS)?;
    let plaintext = Envelope::parse(text)?.decrypt(password.as_bytes());
    let plaintext = plaintext.ok_or_else(|| Error::new("the password is wrong, or the vault is damaged"))?;
    let plaintext = String::from_utf8(plaintext).map_err(|_| Error::new("what this vault holds is not UTF-8"))?;
    context.note_secret(&plaintext);
    Ok(plaintext.into())
}

/// A relative path starts at the current folder, as in Ansible.
fn vaulted_file(context: &Context, path: Object, arguments: Arguments) -> Result<bool> {
    arguments.none()?;
    let path = std::path::absolute(path.as_str()?).map_err(|error| error.to_string())?;
    Ok(is_vault(&context.controller().bytes(&path)?))
}
