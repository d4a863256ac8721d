//! The Lua state that scripts and inventories share: its limits, its errors and its helpers. It knows no host.

mod allowance;
mod chunk;
mod controller;
mod data;
pub mod errors;
pub mod helpers;
mod hints;
pub mod lazy;
pub mod lexer;
pub mod limits;
mod lines;
mod listing;
pub mod lists;
mod members;
pub mod once;
mod pattern;
mod process;
pub mod stack;
pub mod state;
#[cfg(test)]
mod tests;
mod values;

pub use chunk::{load_builtin, load_file, watch_operands};
pub use controller::{Controller, has_changed_since};
pub use data::Data;
pub use errors::describe;
pub use helpers::NAMES as HELPER_NAMES;
pub use hints::for_ansible_module;
pub use lexer::is_name;
pub use limits::timed;
pub use lines::split_lines;
pub use listing::Listing;
pub use members::find_member;
pub use process::{Program, is_program};
pub use stack::{caller, callers};
pub use state::{new_state, set_global_resolver, set_guessing};
pub use values::{guarded_entries, guarded_entry, set_guarded_reader};
