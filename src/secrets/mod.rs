//! Files in the age format (age-encryption.org/v1), for age and SSH keys.

mod editor;
mod keyring;
mod recipients;

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::LazyLock;

use age::armor::{ArmoredReader, ArmoredWriter, Format};
use age::{DecryptError, Decryptor, Encryptor};
use age_core::format::{FileKey, Stanza};

use crate::value::Secret;

pub use editor::edit;
pub use keyring::Keyring;
pub use recipients::Recipients;

const LARGEST: u64 = 64 << 20;
const ARMOR_START: &[u8] = b"-----BEGIN AGE ENCRYPTED FILE-----";
const BINARY_START: &[u8] = b"age-encryption.org/";

pub struct Opened {
    pub plaintext: Vec<u8>,
    /// Everyone the file is encrypted to, or why that is not known.
    pub recipients: Result<Recipients, String>,
}

pub fn read_limited(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(LARGEST + 1).read_to_end(&mut bytes)? as u64 > LARGEST {
        return Err(io::Error::other(format!("it is larger than {} MiB, which is the limit", LARGEST >> 20)));
    }
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = std::fs::File::open(path).and_then(read_limited);
    bytes.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(BINARY_START) || armor(bytes).is_some()
}

/// Armored text survives an editor or a checkout, which may add a BOM, CRLF or blank lines.
fn armor(bytes: &[u8]) -> Option<String> {
    let text = crate::text::decode(bytes).ok().filter(|text| text.trim_start().as_bytes().starts_with(ARMOR_START))?;
    Some(text.trim().lines().flat_map(|line| [line.trim(), "\n"]).collect())
}

/// As armored text, which version control and review tools handle well.
pub fn encrypt(plaintext: &[u8], recipients: &Recipients) -> Result<Vec<u8>, String> {
    let write = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let encryptor = Encryptor::with_recipients([recipients as _].into_iter())?;
        let mut writer = encryptor.wrap_output(ArmoredWriter::wrap_output(Vec::new(), Format::AsciiArmor)?)?;
        writer.write_all(plaintext)?;
        Ok(writer.finish()?.finish()?)
    };
    write().map_err(|error| format!("cannot encrypt: {error}"))
}

/// The error completes "cannot decrypt FILE: ".
pub fn decrypt(file: &[u8], keyring: &Keyring) -> Result<Opened, String> {
    if !is_encrypted(file) {
        return Err("it is not an age file; make one with `deploy secret encrypt`".to_owned());
    }
    let armor = armor(file);
    let reader = ArmoredReader::new(armor.as_ref().map_or(file, String::as_bytes));
    let decryptor = Decryptor::new_buffered(reader).map_err(|error| explain(&error))?;
    let opener = Opener { keyring, outcome: RefCell::new(None) };
    let stream = decryptor.decrypt([&opener as _].into_iter());
    let recipients = opener.outcome.take().transpose()?;
    let plaintext = read_limited(stream.map_err(|error| explain(&error))?).map_err(|_| DAMAGED)?;
    Ok(Opened { plaintext, recipients: recipients.ok_or(DAMAGED)? })
}

/// Decrypts with the user's keys, which are read, and unlocked, once for the whole run.
pub fn reveal(file: &[u8]) -> Result<Secret, String> {
    static KEYRING: LazyLock<Result<Keyring, String>> = LazyLock::new(|| Keyring::find(&[]));
    Ok(Secret::new(decrypt(file, KEYRING.as_ref()?)?.plaintext))
}

const DAMAGED: &str = "it is damaged or cut short; restore it from version control";

fn explain(error: &DecryptError) -> String {
    match error {
        DecryptError::UnknownFormat => "it is in a later version of the age format; upgrade deploy".to_owned(),
        _ => DAMAGED.to_owned(),
    }
}

/// The library shows a file's header only to an identity, so this one takes notes.
struct Opener<'a> {
    keyring: &'a Keyring,
    outcome: RefCell<Option<Result<Result<Recipients, String>, String>>>,
}

impl age::Identity for Opener<'_> {
    fn unwrap_stanza(&self, stanza: &Stanza) -> Option<Result<FileKey, DecryptError>> {
        self.unwrap_stanzas(std::slice::from_ref(stanza))
    }

    fn unwrap_stanzas(&self, stanzas: &[Stanza]) -> Option<Result<FileKey, DecryptError>> {
        let (file_key, outcome) = match self.keyring.open(stanzas) {
            Ok((file_key, opened_by)) => (Some(Ok(file_key)), Ok(Recipients::of_file(stanzas, &opened_by))),
            Err(why) => (None, Err(why)),
        };
        self.outcome.replace(Some(outcome));
        file_key
    }
}
