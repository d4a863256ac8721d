//! An Ansible project's variables, vaults and templates, read as ansible-core 2.19 reads them.
//!
//! MiniJinja parses a template, and `jinja` evaluates it over the objects of `python`. MiniJinja's own values cannot
//! be changed, keep no order and have no lazy items, all of which Ansible's templates count on.

mod config;
mod context;
mod error;
mod expression;
mod extra_vars;
mod facts;
mod filters;
mod jinja;
mod lookups;
mod project;
mod python;
mod secrecy;
mod variables;
mod vault;

pub use config::{CONFIG_FILE, Config, as_switch, expand_path};
pub use expression::{Expression, holds_jinja};
pub use extra_vars::parse_assignments;
pub use jinja::check_template;
pub use project::Project;
pub use variables::{HostVariables, Variables};
pub use vault::{Closed, VaultArgs, Vaults, is_vault, secret_text};
