//! The execution pass: the script again, with real results.

mod always;
mod batch;
mod call;
mod delegation;
mod execute;
mod execution;
mod guard;
mod journal;
mod ledgers;
mod long_commands;
mod ownership;
mod partial;
mod plan_check;
mod recheck;
mod recheck_ledger;
mod reply;
mod result;
mod verify;
mod worker;

pub use execution::execute_script;
