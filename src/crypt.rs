//! Passwords' hashes as /etc/shadow holds them.
//!
//! The `sha-crypt` crate's own formatting encodes the salt again and always names the rounds, unlike `openssl passwd`.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use base64ct::{Base64ShaCrypt, Encoding};
use sha_crypt::{Params, sha256_crypt, sha512_crypt};

/// Each host computes it, in each pass.
pub const MOST_ROUNDS: u32 = 1_000_000;

pub fn sha512(password: &[u8], salt: &str, rounds: Option<Params>) -> String {
    format_sha(6, &sha512_crypt(password, salt.as_bytes(), rounds.unwrap_or_default()), 1, salt, rounds)
}

pub fn sha256(password: &[u8], salt: &str, rounds: Option<Params>) -> String {
    format_sha(5, &sha256_crypt(password, salt.as_bytes(), rounds.unwrap_or_default()), 2, salt, rounds)
}

/// The format takes a byte from each third of the digest in turn, and starts `shift` thirds later each time.
fn format_sha(id: u8, digest: &[u8], shift: usize, salt: &str, rounds: Option<Params>) -> String {
    let length = digest.len() / 3;
    let places = (0..length).flat_map(|index| [2, 1, 0].map(|third| index + (index * shift + third) % 3 * length));
    let ordered: Vec<u8> = places.chain(3 * length..digest.len()).map(|place| digest[place]).collect();
    let rounds = rounds.map(|rounds| format!("{rounds}$")).unwrap_or_default();
    format!("${id}${rounds}{salt}${}", Base64ShaCrypt::encode_string(&ordered))
}

pub fn md5(password: &[u8], salt: &str) -> String {
    let digest_of = |parts: &[&[u8]]| md5::compute(parts.concat()).0;
    let filler = digest_of(&[password, salt.as_bytes(), password]).into_iter().cycle().take(password.len());
    let lengths = std::iter::successors(Some(password.len()), |length| Some(length / 2)).take_while(|it| *it > 0);
    let bits = lengths.map(|length| if length % 2 == 1 { 0 } else { password[0] });
    let first = digest_of(&[password, b"$1$", salt.as_bytes(), &Vec::from_iter(filler.chain(bits))]);
    let digest = (0..1000).fold(first, |digest, round| {
        let (start, end) = if round % 2 == 1 { (password, &digest[..]) } else { (&digest[..], password) };
        let salt = if round % 3 == 0 { "" } else { salt };
        digest_of(&[start, salt.as_bytes(), if round % 7 == 0 { &[] } else { password }, end])
    });
    let ordered = [12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11].map(|place| digest[place]);
    format!("$1${salt}${}", Base64ShaCrypt::encode_string(&ordered))
}

/// `None` unless the salt is 22 of bcrypt's digits. The cost is from 4 to 31.
pub fn bcrypt(password: &[u8], salt: &str, cost: u32, version: &str) -> Option<String> {
    const LONGEST_KEY: usize = 72;
    let digits = GeneralPurpose::new(&base64::alphabet::BCRYPT, NO_PAD.with_decode_allow_trailing_bits(true));
    let salt: [u8; 16] = digits.decode(salt).ok()?.try_into().ok()?;
    let key = Vec::from_iter(password.iter().copied().chain([0]).take(LONGEST_KEY));
    let digest = bcrypt::bcrypt(cost, salt, &key);
    Some(format!("${version}${cost:02}${}{}", digits.encode(salt), digits.encode(&digest[..23])))
}
