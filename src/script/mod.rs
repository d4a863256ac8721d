//! What deploy scripts see: the API, and the host that a template is rendered for.

pub mod api;
pub mod check;
mod roles;
mod template;

pub use roles::role_files;
