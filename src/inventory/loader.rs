//! Reads the inventory and picks this run's hosts, as often as a script asks for it.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Host, Inventory, Overrides};
use crate::lua::Controller;

#[derive(Clone)]
pub struct Loader {
    pub spec: String,
    pub overrides: Overrides,
    pub controller: Arc<Controller>,
    pub limit: Option<String>,
    pub shard: Option<Shard>,
}

type Selected = (Arc<Inventory>, Vec<Arc<Host>>);

impl Loader {
    /// The inventory and the selected hosts, each of which has a target that can be tried.
    pub fn load(&self) -> Result<Selected, String> {
        let (inventory, selected) = self.load_without_targets()?;
        super::check_usable(&selected)?;
        let variables = selected.iter().filter_map(|host| inventory.variables.hosts.get(&host.name));
        self.overrides.project.vaults.check_passwords(variables.map(|host| &host.data))?;
        Ok((inventory, selected))
    }

    /// For commands that do not connect.
    pub fn load_without_targets(&self) -> Result<Selected, String> {
        let inventory = Inventory::load(&self.spec, &self.overrides, &self.controller.for_inventory())?;
        let is_named = self.overrides.project.playbook.as_ref().is_some_and(|playbook| playbook.names_localhost);
        let mut selected = match &self.limit {
            None => inventory.hosts().iter().chain(inventory.localhost.iter().filter(|_| is_named)).cloned().collect(),
            Some(pattern) => limited(&inventory, pattern)?,
        };
        selected.retain(|host| self.shard.is_none_or(|shard| shard.holds(&host.name)));
        match selected.iter().find_map(|host| inventory.vault_errors.get(&host.name)) {
            Some(why) => Err(why.clone()),
            None => Ok((Arc::new(inventory), selected)),
        }
    }
}

fn limited(inventory: &Inventory, pattern: &str) -> Result<Vec<Arc<Host>>, String> {
    let hosts = inventory.select(pattern).map_err(|why| format!("--limit: {why}"))?;
    if hosts.is_empty() {
        return Err(format!("--limit `{}` matches no host; `deploy hosts` lists them", pattern.escape_debug()));
    }
    Ok(hosts)
}

/// Part `index`, counted from 1, of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// Depends on the name alone, so a host keeps its shard whichever others come or go, and two
    /// jobs that read a changing inventory at different moments never both take it.
    pub fn holds(self, name: &str) -> bool {
        let hash = Sha256::digest(name).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte));
        hash % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse::<u32>().ok();
        match text.split_once('/').and_then(|(index, count)| number(index).zip(number(count))) {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            Some((0, _)) => Err("shards count from 1; add 1 to a scheduler's index that counts from 0".to_owned()),
            _ => Err("write I/N with I from 1 to N, such as 2/4".to_owned()),
        }
    }
}
