//! What deploy scripts see: the API, and the host that a template is rendered for.

mod ansible;
pub mod api;
pub mod check;
mod roles;
mod template;

pub use ansible::is_playbook;
pub use roles::role_files;
