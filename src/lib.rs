//! The `deploy` command. Its interface is the command line and the Lua API; `main` is the only
//! public Rust item.

mod ansible;
mod cli;
mod connect;
mod crypt;
mod disk;
mod document;
mod engine;
mod event;
mod fleet;
mod inventory;
mod lua;
mod memory;
mod model;
mod path_text;
mod prompt;
mod reference;
mod report;
mod saved_plan;
mod script;
mod secrets;
mod shell;
mod source;
mod starter;
mod template;
mod text;
mod value;
mod work;

pub use cli::main;
