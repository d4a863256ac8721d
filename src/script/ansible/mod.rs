//! The Rust half of the front end for Ansible's roles and playbooks. The other half is the folder `ansible/`.

mod documents;
mod evaluator;
mod fleet;
mod native;
mod patterns;
mod refusals;
mod tags;

use std::path::Path;

pub use documents::Documents;
pub use native::table;
pub use refusals::Refusals;
pub use tags::written_tags;

pub fn is_playbook(script: &Path) -> bool {
    script.extension().is_some_and(|ending| ending == "yml" || ending == "yaml")
}
