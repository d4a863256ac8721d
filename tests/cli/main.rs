//! Tests of the binary that need no root and touch only a temporary folder. See docs/testing.md.

#[path = "../support/mod.rs"]
mod support;

mod demo;
mod fleet;
mod handlers;
mod harness;
mod inventory;
mod plans;
mod replay;
mod report_merge;
mod reports;
mod saved_plans;
mod script_input;
mod script_limits;
mod scripts;
mod secrets;
mod statuses;
mod undo;
mod wording;
mod writers;
