//! What the built-in client offers: those of ours that the config allows, fastest first.

use russh::keys::{Algorithm, EcdsaCurve, HashAlg};
use russh::{Preferred, cipher, kex, mac};

use super::settings::SshSettings;
use super::trust::KnownKeys;

/// sntrup761 is left out: it costs a server more time than the rest of a login.
const KEY_EXCHANGES: [kex::Name; 10] = [
    kex::MLKEM768X25519_SHA256,
    kex::CURVE25519,
    kex::CURVE25519_PRE_RFC_8731,
    kex::ECDH_SHA2_NISTP256,
    kex::ECDH_SHA2_NISTP384,
    kex::ECDH_SHA2_NISTP521,
    kex::DH_G14_SHA256,
    kex::DH_GEX_SHA256,
    kex::DH_G16_SHA512,
    kex::DH_G18_SHA512,
];

const EXTENSIONS: [kex::Name; 2] = [kex::EXTENSION_SUPPORT_AS_CLIENT, kex::EXTENSION_OPENSSH_STRICT_KEX_AS_CLIENT];

const CIPHERS: [cipher::Name; 6] = [
    cipher::AES_256_GCM,
    cipher::AES_128_GCM,
    cipher::CHACHA20_POLY1305,
    cipher::AES_256_CTR,
    cipher::AES_192_CTR,
    cipher::AES_128_CTR,
];

const MACS: [mac::Name; 4] = [mac::HMAC_SHA256_ETM, mac::HMAC_SHA512_ETM, mac::HMAC_SHA256, mac::HMAC_SHA512];

const HOST_KEYS: [Algorithm; 7] = [
    Algorithm::Ed25519,
    Algorithm::Ecdsa { curve: EcdsaCurve::NistP256 },
    Algorithm::Ecdsa { curve: EcdsaCurve::NistP384 },
    Algorithm::Ecdsa { curve: EcdsaCurve::NistP521 },
    Algorithm::Rsa { hash: Some(HashAlg::Sha512) },
    Algorithm::Rsa { hash: Some(HashAlg::Sha256) },
    Algorithm::Rsa { hash: None },
];

pub fn preferred(host: &SshSettings, known: &KnownKeys) -> Preferred {
    let mut keys = allowed(host, "hostkeyalgorithms", &HOST_KEYS);
    // A host with several keys must show the one that we can check.
    keys.sort_by_key(|key| !known.has_key_type(if key.clone().is_rsa() { "ssh-rsa" } else { key.as_str() }));
    let is_wanted =
        |key: &Algorithm| known.has_authority() && host.allows("hostkeyalgorithms", &key.to_certificate_type());
    Preferred {
        kex: allowed(host, "kexalgorithms", &KEY_EXCHANGES).into_iter().chain(EXTENSIONS).collect(),
        key: keys.into(),
        host_key_certificates: HOST_KEYS.into_iter().filter(is_wanted).collect(),
        cipher: allowed(host, "ciphers", &CIPHERS).into(),
        mac: allowed(host, "macs", &MACS).into(),
        ..Preferred::DEFAULT
    }
}

fn allowed<T: AsRef<str> + Clone>(host: &SshSettings, keyword: &str, ours: &[T]) -> Vec<T> {
    ours.iter().filter(|name| host.allows(keyword, name.as_ref())).cloned().collect()
}
