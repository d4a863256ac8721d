//! Ansible Vault's formats 1.1 and 1.2: AES-256-CTR and HMAC-SHA256, with keys from PBKDF2, in two layers of hex.

use ctr::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const HEADER: &str = "$ANSIBLE_VAULT";
const ROUNDS: u32 = 10_000;
const BLOCK: usize = 16;
const LINE: usize = 80;
const DAMAGED: &str = "this vault is damaged or cut short; restore it from version control";

pub fn is_vault(bytes: &[u8]) -> bool {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).starts_with(HEADER.as_bytes())
}

pub struct Envelope {
    /// The vault id, which only format 1.2 has.
    pub label: Option<String>,
    salt: Vec<u8>,
    tag: Vec<u8>,
    ciphertext: Vec<u8>,
}

impl Envelope {
    pub fn parse(vault: &[u8]) -> Result<Self, String> {
        let text = crate::text::decode(vault).map_err(|_| DAMAGED)?;
        let (header, body) = text.trim_start().split_once('\n').ok_or(DAMAGED)?;
        let label = match Vec::from_iter(header.split(';').map(str::trim))[..] {
            [HEADER, "1.1" | "1.2", "AES256"] => None,
            [HEADER, "1.1" | "1.2", "AES256", label] => Some(label.to_owned()),
            [HEADER, _, _, ..] => return Err("this vault is not in format 1.1 or 1.2 with AES256".to_owned()),
            _ => return Err(DAMAGED.to_owned()),
        };
        let body = hex::decode(String::from_iter(body.split_whitespace())).map_err(|_| DAMAGED)?;
        let parts: Result<Vec<_>, _> = body.split(|byte| *byte == b'\n').map(hex::decode).collect();
        match parts.ok().and_then(|parts| <[_; 3]>::try_from(parts).ok()) {
            Some([salt, tag, ciphertext]) if !ciphertext.is_empty() && ciphertext.len() % BLOCK == 0 => {
                Ok(Self { label, salt, tag, ciphertext })
            }
            _ => Err(DAMAGED.to_owned()),
        }
    }

    /// `None` for another password, which cannot be told from an altered vault.
    pub fn decrypt(&self, password: &[u8]) -> Option<Vec<u8>> {
        let (mut cipher, mac) = keys(password, &self.salt)?;
        mac.chain_update(&self.ciphertext).verify_slice(&self.tag).ok()?;
        let mut plaintext = self.ciphertext.clone();
        cipher.apply_keystream(&mut plaintext);
        plaintext.truncate(plaintext.len().checked_sub((*plaintext.last()?).into())?);
        Some(plaintext)
    }
}

pub fn encrypt(plaintext: &[u8], password: &[u8], salt: &[u8], label: Option<&str>) -> Option<String> {
    let (mut cipher, mac) = keys(password, salt)?;
    let padding = BLOCK - plaintext.len() % BLOCK;
    let mut ciphertext = [plaintext, &vec![padding as u8; padding]].concat();
    cipher.apply_keystream(&mut ciphertext);
    let tag = mac.chain_update(&ciphertext).finalize().into_bytes();
    let body = hex::encode([salt, &tag[..], &ciphertext[..]].map(hex::encode).join("\n"));
    let header = label.map_or_else(|| format!("{HEADER};1.1;AES256\n"), |it| format!("{HEADER};1.2;AES256;{it}\n"));
    Some(body.as_bytes().chunks(LINE).fold(header, |text, line| text + &String::from_utf8_lossy(line) + "\n"))
}

fn keys(password: &[u8], salt: &[u8]) -> Option<(ctr::Ctr128BE<aes::Aes256>, Hmac<Sha256>)> {
    let keys = pbkdf2::pbkdf2_hmac_array::<Sha256, 80>(password, salt, ROUNDS);
    let cipher = KeyIvInit::new_from_slices(&keys[..32], &keys[64..]).ok()?;
    Some((cipher, KeyInit::new_from_slice(&keys[32..64]).ok()?))
}
