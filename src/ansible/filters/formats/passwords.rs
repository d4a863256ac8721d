//! `password_hash`, with the defaults that passlib gives Ansible.

use base64ct::{Base64ShaCrypt, Encoding};
use sha_crypt::Params;

use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::{Arguments, Object};
use crate::crypt::{self, MOST_ROUNDS};

pub const FILTERS: &[(&str, Filter)] = &[("password_hash", password_hash)];

const LONGEST_PASSWORD: usize = 4096;
/// A hash does not name this many.
const USUAL_ROUNDS: u32 = 5000;
const HIGHEST_COST: u32 = 16;

fn password_hash(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], options) = arguments.bind([], ["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    let [scheme, options @ ..] = options;
    let [salt, salt_size, rounds, version] = options.map(|it| it.filter(|it| it.is_true().unwrap_or(true)));
    let password = input.as_str()?.as_bytes();
    if password.len() > LONGEST_PASSWORD || password.contains(&0) {
        return Err(Error::new(format!("a password has no NUL and at most {LONGEST_PASSWORD} bytes")));
    }
    let count = |given: &Option<Object>, name: &str, default: u32, least: u32, most: u32| {
        let count = given.as_ref().map_or(Some(default), |given| given.text().ok()?.parse().ok());
        let refusal = || Error::new(format!("`{name}` is a whole number from {least} to {most}"));
        count.filter(|count| (least..=most).contains(count)).ok_or_else(refusal)
    };
    let salt = |longest: u32| match &salt {
        Some(salt) => checked_salt(&salt.text()?, longest as usize),
        None => count(&salt_size, "salt_size", longest, 1, longest)
            .map(|size| Base64ShaCrypt::encode_string(&context.random_seed())[..size as usize].to_owned()),
    };
    let sha = |hash: fn(&[u8], &str, Option<Params>) -> String, default: u32| {
        let rounds = count(&rounds, "rounds", default, Params::ROUNDS_MIN, MOST_ROUNDS)?;
        context.pay(rounds as usize / 8 * (1 + password.len() / 64))?;
        Ok::<_, Error>(hash(password, &salt(16)?, Params::new(rounds).ok().filter(|_| rounds != USUAL_ROUNDS)))
    };
    let hash = match scheme.as_ref().map_or(Ok("sha512"), Object::as_str)? {
        "sha512" | "sha512_crypt" => sha(crypt::sha512, 656_000)?,
        "sha256" | "sha256_crypt" => sha(crypt::sha256, 535_000)?,
        "md5" | "md5_crypt" if rounds.is_some() => return Err(Error::new("md5 has no `rounds`")),
        "md5" | "md5_crypt" => {
            context.pay(2000 + password.len() * 32).and(salt(8)).map(|it| crypt::md5(password, &it))?
        }
        "bcrypt" | "blowfish" => {
            let cost = count(&rounds, "rounds", 12, 4, HIGHEST_COST)?;
            let version = version.as_ref().map_or(Ok("2b"), Object::as_str)?;
            if !["2a", "2b", "2y"].contains(&version) {
                return Err(Error::new("`ident` is 2a, 2b or 2y"));
            }
            context.pay(20 << cost)?;
            let hash = crypt::bcrypt(password, &salt(22)?, cost, version);
            hash.ok_or_else(|| Error::new("bcrypt's salt has 22 characters"))?
        }
        _ => return Err(Error::new("`hashtype` is sha512, sha256, md5 or bcrypt")),
    };
    context.note_secret(&hash);
    Ok(hash.into())
}

fn checked_salt(salt: &str, longest: usize) -> Result<String> {
    match salt.len() <= longest && salt.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./".contains(&byte)) {
        true => Ok(salt.to_owned()),
        false => Err(Error::new(format!("`salt` has at most {longest} letters, digits, dots and slashes"))),
    }
}
