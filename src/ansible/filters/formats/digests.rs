//! Digests of a value's text, and UUIDs made from one.

use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::{Arguments, Object};

pub const FILTERS: &[(&str, Filter)] = &[
    ("checksum", |context, input, arguments| arguments.none().and_then(|()| digest(context, &input, "sha1"))),
    ("hash", hash),
    ("md5", |context, input, arguments| arguments.none().and_then(|()| digest(context, &input, "md5"))),
    ("sha1", |context, input, arguments| arguments.none().and_then(|()| digest(context, &input, "sha1"))),
    ("to_uuid", to_uuid),
];

const ANSIBLE_NAMESPACE: &str = "361e6d51-faec-444a-9079-341386da8e2e";

fn hash(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [name]) = arguments.bind([], ["hashtype"])?;
    digest(context, &input, &name.as_ref().map_or(Ok("sha1"), Object::as_str)?.to_ascii_lowercase())
}

fn digest(context: &Context, input: &Object, name: &str) -> Result<Object> {
    let text = input.text()?;
    context.pay(text.len() / 64)?;
    Ok(Object::from(match name {
        "md5" => hex::encode(md5::compute(&*text).0),
        "sha1" => hex::encode(Sha1::digest(&*text)),
        "sha224" => hex::encode(Sha224::digest(&*text)),
        "sha256" => hex::encode(Sha256::digest(&*text)),
        "sha384" => hex::encode(Sha384::digest(&*text)),
        "sha512" => hex::encode(Sha512::digest(&*text)),
        _ => return Err(Error::new("`hashtype` is md5, sha1, sha224, sha256, sha384 or sha512")),
    }))
}

/// Version 5 of RFC 9562.
fn to_uuid(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [namespace]) = arguments.bind([], ["namespace"])?;
    let namespace = namespace.as_ref().map_or(Ok(ANSIBLE_NAMESPACE), Object::as_str)?;
    let namespace = hex::decode(namespace.trim_start_matches("urn:uuid:").trim_matches(['{', '}']).replace('-', ""));
    let namespace = namespace.ok().filter(|it| it.len() == 16).ok_or_else(|| Error::new("`namespace` is no UUID"))?;
    let mut bytes = Sha1::new().chain_update(namespace).chain_update(&*input.text()?).finalize();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x50, bytes[8] & 0x3f | 0x80);
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-").into())
}
