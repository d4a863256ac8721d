//! An Ansible project's variables, vaults and templates, read as ansible-core 2.19 reads them.
//!
//! MiniJinja parses a template, and `jinja` evaluates it over the objects of `python`. MiniJinja's own values cannot
//! be changed, keep no order and have no lazy items, all of which Ansible's templates count on.

mod assignments;
mod config;
mod context;
mod error;
mod expression;
mod facts;
mod filters;
mod jinja;
mod lookups;
mod patterns;
mod playbook;
mod project;
mod python;
mod question;
mod secrecy;
mod variables;
mod vault;

pub use assignments::{parse_assignments, split_arguments};
pub use config::{CONFIG_FILE, Config, as_switch, expand_path};
pub use context::{Awaited, HostState, Layers};
pub use expression::{Expression, holds_jinja};
pub use facts::{facts_named_in, names as fact_names};
pub use jinja::check_template;
pub use patterns::LOCALHOST;
pub use playbook::PlaybookHosts;
pub use project::Project;
pub use python::re::FilePattern;
pub use question::Question;
pub use variables::{HostVariables, Variables};
pub use vault::{Closed, VaultArgs, Vaults, is_vault, secret_text};

/// Those of each `filter`, `test` or `lookup`, in order.
pub fn plugin_names(kind: &str) -> Vec<&'static str> {
    let mut names = if kind == "lookup" { lookups::names() } else { filters::names(kind == "test") };
    names.sort_unstable();
    names
}
