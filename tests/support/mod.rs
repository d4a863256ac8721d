//! The test harness, described in docs/testing.md.
#![allow(dead_code, unused_imports, reason = "each test binary uses its own part of the harness")]

pub mod ansible;
pub mod cache;
mod command;
pub mod examples;
mod http;
pub mod lab;
mod project;
mod run;

pub use command::{Captured, Output, eventually, output, poll, quote, sh};
pub use http::HttpServer;
pub use project::Project;
pub use run::{Run, Running};
