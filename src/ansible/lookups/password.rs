//! A random password that is kept in a file on the controller.
//!
//! A plan makes the file too, as Ansible's check mode does: a saved plan holds only if the run finds the same password.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::LazyLock;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::options::{self, Options};
use super::{Found, files, for_each, text_of};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, strings};
use crate::ansible::{filters, is_vault};
use crate::disk;
use crate::value::Secret;

const LONGEST: i64 = 4096;
const SALT: &str = " salt=";

pub fn password(context: &Context, terms: &[Object], options: Options) -> Found {
    for_each(context, terms, |term| {
        let (name, options) = options.split(term)?;
        let [length, letters, scheme] = options.bind(["length", "chars", "encrypt"])?;
        let length = Some(options::number(length)?.unwrap_or(20)).filter(|length| (1..=LONGEST).contains(length));
        let length = length.ok_or_else(|| format!("`length` is from 1 to {LONGEST}"))?;
        let letters =
            letters_of(letters.unwrap_or(Object::list(["ascii_letters", "digits", ".,:-_"].map(Object::from))))?;
        let scheme = scheme.filter(|scheme| !scheme.is_none()).map(|scheme| hashing(&scheme)).transpose()?;
        let path = files::resolved(name, context.controller().folder());
        let salt_letters = letters_of("ascii_letters,digits,./".into())?;
        let new = Kept {
            password: random(context, &path, &letters, length)?,
            salt: scheme.map(|(_, length)| random(context, &path, &salt_letters, length)).transpose()?,
        };
        let Kept { password, salt } = match path == Path::new("/dev/null") {
            _ if context.controller().has_stand_ins() => return Ok([secret(context, Secret::stand_in())?]),
            true => new,
            false => keep(context, &path, new)
                .map_err(|error| format!("cannot keep a password in {}: {error}", context.controller().name(&path)))?,
        };
        let password = secret(context, Secret::new(password))?;
        let Some((scheme, _)) = scheme else { return Ok([password]) };
        Ok([filters::apply(context, "password_hash", password, Arguments::of([scheme.into(), salt.into()]))?])
    })
}

fn secret(context: &Context, secret: Secret) -> Result<Object> {
    let text = String::from_utf8_lossy(secret.expose());
    context.note_secret(&text);
    Ok((&*text).into())
}

/// The name that `password_hash` has for it, and the length of its salt.
fn hashing(scheme: &Object) -> Result<(&'static str, i64)> {
    match scheme.as_str()? {
        "sha512_crypt" => Ok(("sha512", 16)),
        "sha256_crypt" => Ok(("sha256", 16)),
        "md5_crypt" => Ok(("md5", 8)),
        _ => Err(Error::new("`encrypt` supports sha512_crypt, sha256_crypt and md5_crypt")),
    }
}

fn letters_of(sets: Object) -> Result<Vec<char>> {
    let sets = match &sets {
        Object::Str(text) => {
            let comma = text.contains(",,").then(|| ",".into());
            text.split(',').map(Object::from).chain(comma).collect()
        }
        list => list.items()?,
    };
    let mut letters = Vec::new();
    for set in &sets {
        let is_in: fn(&char) -> bool = match set.as_str()? {
            "ascii_letters" => char::is_ascii_alphabetic,
            "ascii_lowercase" => char::is_ascii_lowercase,
            "ascii_uppercase" => char::is_ascii_uppercase,
            "digits" => char::is_ascii_digit,
            "hexdigits" => char::is_ascii_hexdigit,
            "octdigits" => |letter| letter.is_digit(8),
            "punctuation" => char::is_ascii_punctuation,
            name @ ("printable" | "whitespace") => return Err(format!("`chars={name}` is not supported").into()),
            own => {
                letters.extend(own.chars());
                continue;
            }
        };
        letters.extend(('!'..='~').filter(is_in));
    }
    letters.retain(|letter| !"\"'".contains(*letter));
    if letters.is_empty() { Err(Error::new("`chars` is empty")) } else { Ok(letters) }
}

/// The same in the plan and in the run. The run's own seed is too short for a password, and other draws give it away.
fn random(context: &Context, path: &Path, letters: &[char], length: i64) -> Result<String> {
    static KEY: LazyLock<Option<[u8; 32]>> = LazyLock::new(|| {
        let mut key = [0; 32];
        getrandom::fill(&mut key).ok().map(|()| key)
    });
    let key = KEY.ok_or_else(|| Error::new("this machine gives no random numbers"))?;
    let template = context.variable("template_fullpath").and_then(|path| path.text().ok());
    let seed = Sha256::new_with_prefix(key).chain_update(context.random_seed());
    let seed = seed.chain_update(format!("{path:?} {template:?}"));
    let letter = |index: i64| {
        let digest = seed.clone().chain_update(index.to_le_bytes()).finalize();
        letters[digest.iter().fold(0, |rest, byte| (rest * 256 + usize::from(*byte)) % letters.len())]
    };
    context.pay(length.unsigned_abs() as usize).map(|()| (0..length).map(letter).collect())
}

struct Kept {
    password: String,
    salt: Option<String>,
}

/// What the file holds, after it has been given what it lacks of `new`.
fn keep(context: &Context, path: &Path, new: Kept) -> io::Result<Kept> {
    static ONE_HOST: Mutex<()> = Mutex::new(());
    let _turn = ONE_HOST.lock();
    let (is_there, wanted) = match read(path) {
        Ok(old) if old.salt.is_some() || new.salt.is_none() => return Ok(old),
        Ok(old) => (true, Kept { password: old.password, salt: new.salt }),
        Err(error) if error.kind() == ErrorKind::NotFound => (false, new),
        Err(error) => return Err(error),
    };
    if context.is_tentative() {
        return Err(io::Error::other("it has not been made yet"));
    }
    let path = &if is_there { path.canonicalize()? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    writeln!(draft, "{}{}", wanted.password, wanted.salt.map(|salt| format!("{SALT}{salt}")).unwrap_or_default())?;
    // Another run may have made the file meanwhile, and may be using its password.
    match if is_there { disk::rename_into_place(draft, path) } else { disk::create_in_place(draft, path) } {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => read(path),
    }
}

fn read(path: &Path) -> io::Result<Kept> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let bytes = fs::read(path)?;
    if is_vault(&bytes) {
        return Err(io::Error::other("it is a vault; read that with the lookup `file`"));
    }
    let text = text_of(&bytes).map_err(|_| io::Error::other("it is not UTF-8"))?.trim_end_matches(strings::is_space);
    let (password, salt) = text.rsplit_once(SALT).map_or((text, None), |(password, salt)| (password, Some(salt)));
    Ok(Kept { password: password.to_owned(), salt: salt.and_then(|it| it.split(' ').next()).map(str::to_owned) })
}
