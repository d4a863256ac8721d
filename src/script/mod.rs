//! The Lua state and what scripts see in it.

pub mod api;
pub mod check;
mod chunk;
mod controller;
mod errors;
mod habits;
mod helpers;
mod lexer;
mod limits;
mod once;
mod pattern;
mod process;
mod roles;
mod source;
mod state;
pub mod template;
#[cfg(test)]
mod tests;

pub use chunk::{load_builtin, load_file};
pub use controller::Controller;
pub use errors::describe;
pub use habits::for_ansible_module;
#[cfg(test)]
pub use helpers::NAMES as HELPER_NAMES;
pub use lexer::is_name;
pub use limits::timed;
pub use process::Program;
pub use roles::role_files;
pub use source::{Source, caller, callers};
pub use state::{new_state, set_global_resolver, set_scouting};
