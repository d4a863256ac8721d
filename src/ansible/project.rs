//! What an Ansible project has apart from its inventory.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Config, PlaybookHosts, Vaults};

#[derive(Default)]
pub struct Project {
    pub config: Config,
    pub vaults: Arc<Vaults>,
    /// What stands for the playbook's folder. A Lua project has none, and takes only vault settings from `config`.
    pub folder: Option<PathBuf>,
    /// If the script is a playbook.
    pub playbook: Option<PlaybookHosts>,
    pub limit: Option<String>,
}
