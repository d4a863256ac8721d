//! An Ansible project's variables, vaults and templates, read as ansible-core 2.19 reads them.
//!
//! MiniJinja parses a template, and `jinja` evaluates it over the objects of `python`. MiniJinja's own values cannot
//! be changed, keep no order and have no lazy items, all of which Ansible's templates count on.

mod context;
mod error;
mod expression;
mod facts;
mod filters;
mod jinja;
mod lookups;
mod python;
mod secrecy;
mod variables;

pub use expression::{Expression, holds_jinja};
pub use jinja::check_template;
pub use variables::{HostVariables, Variables};
