//! Tests of the binary that need no root and touch only a temporary folder. See docs/testing.md.

#[path = "../support/mod.rs"]
mod support;

mod harness;
mod inventory;
mod script_input;
mod script_limits;
mod secrets;
mod undo;
