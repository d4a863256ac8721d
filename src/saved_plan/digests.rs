//! Digests that let a plan be compared without holding what it would send.

use std::collections::HashMap;

use argon2::{Algorithm, Argon2, Params, Version};
use sha2::{Digest as _, Sha256};

use crate::value::{Digest, Value, quotes_secret};

pub type Salt = [u8; 16];

// Format 1 fixes these costs, whatever the library's defaults become.
const MEMORY_KIB: u32 = 19 * 1024;
const PASSES: u32 = 2;

pub struct Digester {
    salt: Salt,
    /// Hosts mostly share their secrets, and each slow digest takes tens of milliseconds.
    slow: HashMap<Digest, [u8; 32]>,
}

impl Digester {
    pub fn new(salt: Salt) -> Self {
        Self { salt, slow: HashMap::new() }
    }

    /// Each secret in `value` goes through Argon2 first, so that testing a guess is slow. With
    /// `private`, so does each file content.
    pub fn digest(&mut self, value: &Value, private: bool) -> Result<String, String> {
        let mut hasher = Sha256::new_with_prefix(self.salt);
        self.feed(&mut hasher, value, private)?;
        Ok(hex::encode(hasher.finalize()))
    }

    #[cfg(test)]
    pub fn slow_digests(&self) -> usize {
        self.slow.len()
    }

    fn feed(&mut self, hasher: &mut Sha256, value: &Value, private: bool) -> Result<(), String> {
        match value {
            Value::Secret(secret) => put(hasher, b's', &self.slowly(Digest::of(secret.expose()))?),
            Value::Content(content) if private || content.is_secret() => {
                put(hasher, b's', &self.slowly(content.sha256())?)
            }
            Value::Content(content) => put(hasher, b'c', content.sha256().to_string().as_bytes()),
            Value::Text(text) if quotes_secret(text) => put(hasher, b's', &self.slowly(Digest::of(text))?),
            Value::Text(text) => put(hasher, b't', text),
            Value::List(items) => {
                put(hasher, b'l', items.len().to_string().as_bytes());
                items.iter().try_for_each(|item| self.feed(hasher, item, private))?;
            }
            Value::Map(map) => {
                put(hasher, b'm', map.len().to_string().as_bytes());
                for (key, item) in map.iter() {
                    self.feed(hasher, &Value::text(key), private)?;
                    self.feed(hasher, item, private)?;
                }
            }
            // Which unknown it is changes from one process to the next.
            Value::Unknown(_) => put(hasher, b'u', b""),
            Value::Deferred(deferred) if let Ok(value) = deferred.resolve() => self.feed(hasher, &value, private)?,
            Value::Nil | Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Deferred(_) => {
                put(hasher, b'v', value.to_string().as_bytes());
            }
        }
        Ok(())
    }

    fn slowly(&mut self, quick: Digest) -> Result<[u8; 32], String> {
        if let Some(known) = self.slow.get(&quick) {
            return Ok(*known);
        }
        let mut digest = [0; 32];
        Params::new(MEMORY_KIB, PASSES, 1, None)
            .map(|params| Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
            .and_then(|argon2| argon2.hash_password_into(quick.to_string().as_bytes(), &self.salt, &mut digest))
            .map_err(|error| format!("cannot digest a secret for the saved plan: {error}"))?;
        self.slow.insert(quick, digest);
        Ok(digest)
    }
}

/// With its kind and length, so that no two values give the same bytes.
fn put(hasher: &mut Sha256, kind: u8, bytes: &[u8]) {
    hasher.update([kind]);
    hasher.update((bytes.len() as u64).to_be_bytes());
    hasher.update(bytes);
}
