//! Jinja's statements and expressions.

mod cycling;
mod expressions;
mod frame;
mod globals;
mod loops;
mod macros;
mod statements;
mod syntax;
mod template;
mod tuples;
mod uses;

pub use frame::Frame;
pub use template::{Origin, Template, check_template};
pub use uses::Uses;
