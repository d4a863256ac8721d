//! The filters that write and read JSON, YAML, Base64, digests and times.

pub mod base64;
pub mod digests;
pub mod json;
pub mod passwords;
pub mod time;
pub mod yaml;

use super::jinja::{flag, given};
