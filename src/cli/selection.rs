//! The arguments that say which hosts, as whom, and with what data.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::outputs::Named;
use crate::ansible::{CONFIG_FILE, Config, PlaybookHosts, Project, VaultArgs, Vaults};
use crate::inventory::{self, Loader, Overrides, Shard};
use crate::lua::Controller;
use crate::prompt;
use crate::script::is_playbook;
use crate::value::Value;

#[derive(clap::Args)]
pub struct Selection {
    /// A Lua, INI, YAML or JSON file, a folder, an executable, @terraform/DIR, or hosts such as web1,web2 or @local
    pub inventory: String,

    /// Only these hosts: names, groups and globs joined by `,`; `!` leaves out
    #[arg(long, short, value_name = "PATTERN", help_heading = "Hosts")]
    limit: Vec<String>,

    /// Only part I of N, counted from 1; a host keeps its part as others come and go
    #[arg(long, value_name = "I/N", help_heading = "Hosts")]
    shard: Option<Shard>,

    /// Set a key of every host's data; true, false and integers are typed
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Hosts")]
    data: Vec<String>,

    /// Set every host's data from a JSON, YAML or Lua file
    #[arg(long, value_name = "FILE", help_heading = "Hosts")]
    data_file: Vec<PathBuf>,

    /// Log in as this user, whatever the inventory says
    #[arg(long, short, value_parser = inventory::parse_user, help_heading = "Login")]
    user: Option<String>,

    /// Connect to this port, whatever the inventory says
    #[arg(long, value_parser = inventory::parse_port, help_heading = "Login")]
    port: Option<u16>,

    /// Log in with this private key, whatever the inventory says
    #[arg(long, value_name = "FILE", help_heading = "Login")]
    key: Option<PathBuf>,

    /// Use sudo unless an operation says otherwise
    #[arg(long, help_heading = "Login")]
    sudo: bool,

    /// Ask once for the password that sudo wants
    #[arg(long, help_heading = "Login")]
    ask_sudo_password: bool,

    /// Set variables as Ansible's flag does: KEY=VALUE words, YAML or JSON, or @FILE
    #[arg(long, short, value_name = "VARS", help_heading = "Ansible")]
    extra_vars: Vec<String>,

    #[command(flatten)]
    vaults: VaultArgs,
}

/// For a command that may be given no inventory. In an Ansible project it is the one that `ansible.cfg` names.
pub fn with_default_inventory(argument: clap::Arg) -> clap::Arg {
    let is_ansibles = || !Path::new(inventory::DEFAULT_FILE).exists() && Path::new(CONFIG_FILE).exists();
    match argument.get_id().as_str() {
        "inventory" => {
            argument.required(false).default_value(if is_ansibles() { "." } else { inventory::DEFAULT_FILE })
        }
        _ => argument,
    }
}

impl Selection {
    /// The inventory file's folder, or `.`.
    pub fn folder(&self) -> PathBuf {
        inventory::folder(&self.inventory)
    }

    /// The files that these arguments name.
    pub fn files(&self) -> Vec<Named<'_>> {
        let data = self.data_file.iter().map(|path| ("a data file", Some(path.as_path())));
        let extra_vars = self.extra_vars.iter().map(|given| ("a data file", given.strip_prefix('@').map(Path::new)));
        let passwords = self.vaults.vault_password_file.iter().map(|path| ("a password file", Some(path.as_path())));
        data.chain(extra_vars)
            .chain(passwords)
            .chain([("the inventory", Some(Path::new(&self.inventory))), ("the key", self.key.as_deref())])
            .collect()
    }

    pub fn shard(&self) -> Option<Shard> {
        self.shard
    }

    /// Reads the data files and asks for the passwords, so that a reload does neither again.
    pub fn loader(&self, controller: Arc<Controller>, script: &Path) -> Result<Loader, String> {
        // An unset shell variable must not widen the run, nor hide beside another --limit.
        if self.limit.iter().any(|pattern| pattern.trim().is_empty()) {
            return Err("--limit is empty; name a host or a group, or `all`".to_owned());
        }
        let limit = (!self.limit.is_empty()).then(|| self.limit.join(","));
        let mut overrides = Overrides {
            project: Project { limit: limit.clone(), ..self.project(&controller, script)? }.into(),
            user: self.user.clone(),
            port: self.port,
            key: self.key.clone(),
            ..Overrides::default()
        };
        self.add_data(&mut overrides, &controller)?;
        Ok(Loader { spec: self.inventory.clone(), overrides, controller, limit, shard: self.shard })
    }

    /// Without a script the current folder stands for the playbook's, as it does for Ansible's ad hoc commands.
    fn project(&self, controller: &Arc<Controller>, script: &Path) -> Result<Project, String> {
        let folder = script.parent().filter(|_| script.exists()).unwrap_or(Path::new(""));
        let folder =
            std::env::current_dir().ok().and_then(|current| folder.strip_prefix(current).ok()).unwrap_or(folder);
        let is_ansibles = is_playbook(script) || inventory::is_of_ansible_project(&self.inventory, folder);
        let folder = is_ansibles.then(|| folder.to_owned());
        let config = folder.as_ref().map(|folder| Config::find(Path::new(&self.inventory), folder));
        let config = config.transpose()?.unwrap_or_default();
        let playbook = is_playbook(script).then(|| PlaybookHosts::of(controller, script, &self.extra_vars));
        let vaults = Vaults::new(&self.vaults, &config, controller.clone())?.into();
        Ok(Project { vaults, config, folder, playbook, limit: None })
    }

    fn add_data(&self, overrides: &mut Overrides, controller: &Controller) -> Result<(), String> {
        self.data_file.iter().try_for_each(|path| overrides.add_data_file(path, controller))?;
        self.extra_vars.iter().try_for_each(|given| overrides.add_extra_vars(given))?;
        let data = &mut overrides.data;
        for assignment in &self.data {
            let (key, value) = parse_assignment(assignment)?;
            data.insert(key.to_owned(), value);
        }
        if self.sudo {
            data.insert("_sudo".to_owned(), true.into());
        }
        if self.ask_sudo_password {
            data.insert("_sudo_password".to_owned(), ask_sudo_password()?);
        }
        Ok(())
    }
}

fn parse_assignment(text: &str) -> Result<(&str, Value), String> {
    let assignment = text.split_once('=').filter(|(key, _)| !key.trim().is_empty());
    let (key, value) = assignment.ok_or("--data takes KEY=VALUE; for a file use --data-file")?;
    let number = value.parse::<i64>().ok().filter(|number| number.to_string() == value);
    let typed = number.map(Value::Int).or_else(|| value.parse().ok().map(Value::Bool));
    let key = key.trim();
    let advice = format!("write `{key}=false` to switch it off, or give the text in a --data-file");
    Ok((key, typed.unwrap_or_else(|| inventory::guard_switch("--data", key, value.into(), &advice))))
}

fn ask_sudo_password() -> Result<Value, String> {
    if !prompt::available() {
        return Err("--ask-sudo-password needs a terminal; without one, set `_sudo_password = secret.env \"NAME\"` \
                    in the inventory"
            .to_owned());
    }
    prompt::secret("sudo password: ").map(Value::Secret).map_err(|error| format!("cannot read the password: {error}"))
}
