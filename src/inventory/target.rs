//! How to reach a host, from its name and its connection keys.

use std::path::{Path, PathBuf};

use super::Overrides;
use super::address::{self, Address};
use super::ansible::{self, SshArguments};
use crate::ansible::as_switch;
use crate::connect::{SshTarget, Target};
use crate::value::{Map, Secret, Value};

// Each setting under its own name, then Ansible's names from the strongest down.
const HOSTNAME: &[&str] = &["ssh_hostname", "ansible_ssh_host", "ansible_host"];
const USER: &[&str] = &["ssh_user", "ansible_ssh_user", "ansible_user"];
const PORT: &[&str] = &["ssh_port", "ansible_ssh_port", "ansible_port"];
const KEY: &[&str] = &["ssh_key", "ansible_ssh_private_key_file", "ansible_private_key_file"];
const PASSWORD: &[&str] = &["ssh_password", "ansible_ssh_password", "ansible_ssh_pass", "ansible_password"];
const PRIVILEGE: &[&str] = &["_sudo", "_sudo_user", "_sudo_password", "_doas", "_doas_user", "_su_user"];
const TIMEOUT: &[&str] = &["ansible_ssh_timeout"];
const HOST_KEY_CHECKING: &[&str] = &["ansible_ssh_host_key_checking", "ansible_host_key_checking"];
const SSH_ARGUMENTS: &[&str] = &["ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"];
/// pyinfra's keys that bear on which host is reached and trusted, each with its line in an ssh config.
const PYINFRA_KEYS: [(&str, &str); 3] = [
    ("ssh_config_file", "Include"),
    ("ssh_known_hosts_file", "UserKnownHostsFile"),
    ("ssh_strict_host_key_checking", "StrictHostKeyChecking"),
];

pub fn is_password(key: &str) -> bool {
    let is_ansibles = key.starts_with("ansible_") && (key.ends_with("_pass") || key.ends_with("_password"));
    is_ansibles || key == "ssh_password" || key == "_sudo_password"
}

/// Whether the key says where or as whom to connect, which output shows and so cannot be secret.
pub fn is_shown(key: &str) -> bool {
    let others: &[&str] = &["ssh_jump", "ansible_connection", "ansible_become_user", "ansible_become_method"];
    let lists = [HOSTNAME, USER, PORT, KEY, PRIVILEGE, TIMEOUT, HOST_KEY_CHECKING, SSH_ARGUMENTS, others];
    !is_password(key) && lists.iter().any(|keys| keys.contains(&key))
}

/// Whether it is about the login, and so is no name in a template.
pub fn is_connection_key(key: &str) -> bool {
    is_password(key) || is_shown(key)
}

/// Makes secrets of the passwords that were given as plain text.
pub fn hide_passwords(data: &mut Map) {
    for (_, value) in data.iter_mut().filter(|(key, _)| is_password(key)) {
        *value = as_password(std::mem::take(value));
    }
}

pub fn as_password(value: Value) -> Value {
    match value {
        Value::Text(bytes) => Value::Secret(Secret::new(bytes)),
        Value::Int(_) | Value::Float(_) => Value::Secret(Secret::new(value.to_string())),
        // A password is one line, and a file that holds one usually ends it.
        Value::Secret(secret) if secret.expose().ends_with(b"\n") => Value::Secret(secret.without_line_end()),
        _ => value,
    }
}

/// One of Ansible's connection keys, which may come from a vault. Its text is still masked in output.
pub fn revealed(value: &Value) -> Result<Value, String> {
    Ok(match value.resolve()? {
        Value::Secret(secret) => Value::Text(secret.without_line_end().expose().clone()),
        value => value,
    })
}

pub enum Fault {
    /// The inventory is wrong.
    Invalid(String),
    /// Ansible could reach this host and we cannot, which matters only if it is used.
    Unusable(String),
}

pub struct TargetSettings<'a> {
    pub data: &'a Value,
    pub overrides: &'a Overrides,
    pub folder: &'a Path,
    pub is_ansible: bool,
}

impl TargetSettings<'_> {
    pub fn target(&self, name: &str) -> Result<Target, Fault> {
        PRIVILEGE.iter().try_for_each(|key| self.find(&[key]).map(drop))?;
        if let Some((key, _)) = self.find(&["state_dir"])?.filter(|(_, folder)| folder.as_path().is_none()) {
            return Err(Fault::Invalid(format!("`{key}` must be text")));
        }
        let host = match address::parse(name).map_err(Fault::Invalid)? {
            Address::Local => return Ok(Target::Local),
            Address::Chroot(path) => return Ok(Target::Chroot(Path::new("/").join(path))),
            Address::Docker(name) => return Ok(Target::Docker(name.to_owned())),
            Address::Podman(name) => return Ok(Target::Podman(name.to_owned())),
            Address::Ssh { host, .. } => host,
        };
        let connection = self.text(&["ansible_connection"], |_| Ok(()))?.unwrap_or_default();
        let place = |check| Ok(self.text(HOSTNAME, check)?.unwrap_or_else(|| host.to_owned()));
        let plugin = connection.rsplit('.').next().unwrap_or_default();
        if let Some(key) = self.data.as_map().and_then(|data| ansible::unapplied_key(data, plugin)) {
            return Err(Fault::Unusable(format!("`{key}` is not applied; remove it for this host")));
        }
        match plugin {
            "" | "ssh" | "smart" | "paramiko" | "paramiko_ssh" => {
                self.ssh(place(address::check_hostname)?).map(Target::Ssh)
            }
            "local" => Ok(Target::Local),
            "docker" | "docker_api" => place(address::check_container).map(Target::Docker),
            "podman" => place(address::check_container).map(Target::Podman),
            "chroot" => place(check_absolute).map(|path| Target::Chroot(path.into())),
            _ => Err(Fault::Unusable(format!(
                "`ansible_connection={}` is not one of ssh, local, docker, podman and chroot; leave the host out with --limit",
                connection.escape_debug()
            ))),
        }
    }

    pub fn has_secret_address(&self) -> bool {
        let entries = self.data.as_map().into_iter().flatten();
        entries.filter(|(key, _)| is_shown(key) || *key == "ansible_become").any(|(_, value)| value.holds_secret())
    }

    fn ssh(&self, host: String) -> Result<SshTarget, Fault> {
        for (key, keyword) in PYINFRA_KEYS.iter().filter(|_| !self.is_ansible) {
            if self.find(&[key])?.is_some() {
                return Err(Fault::Unusable(format!(
                    "`{key}` is not applied; write `{keyword}` in ~/.ssh/config in its place"
                )));
            }
        }
        let mut arguments = self.ssh_arguments()?;
        let (user, port) = (arguments.take("User"), arguments.take("Port"));
        let invalid = |why| Fault::Invalid(format!("its ssh arguments cannot be used: {why}"));
        let user = match &self.overrides.user {
            Some(user) => Some(user.clone()),
            None => self.text(&USER[..1], address::check_user)?.or(user),
        };
        user.as_deref().map_or(Ok(()), address::check_user).map_err(invalid)?;
        let port = match self.overrides.port {
            Some(port) => Some(port),
            None => self
                .text(&PORT[..1], check_port)?
                .or(port)
                .map(|port| address::parse_port(&port))
                .transpose()
                .map_err(invalid)?,
        };
        let key = self.overrides.key.clone().map_or_else(|| self.key(), |key| Ok(Some(key)))?;
        let jump = arguments.take_jump().map_err(Fault::Unusable);
        let jump = self.text(&["ssh_jump"], address::check_jump)?.map_or(jump, |jump| Ok(Some(jump)))?;
        let SshArguments { options, config_file } = arguments;
        Ok(SshTarget { host, user, port, key, password: self.password()?, jump, options, config_file })
    }

    /// What Ansible would give `ssh`, in its order.
    fn ssh_arguments(&self) -> Result<SshArguments, Fault> {
        let mut arguments = SshArguments::default();
        let read = |arguments: &mut SshArguments, key: &&str| match self.text(&[key], |_| Ok(()))? {
            Some(text) => arguments.read(key, &text).map_err(Fault::Unusable),
            None => Ok(()),
        };
        if let Some(library) = self.text(&["ansible_ssh_pkcs11_provider"], |_| Ok(()))?.filter(|path| !path.is_empty())
        {
            arguments.add_word("PKCS11Provider", &library);
        }
        read(&mut arguments, &SSH_ARGUMENTS[0])?;
        if !self.checks_host_keys()? {
            arguments.add("StrictHostKeyChecking", "no");
        }
        // Ansible's keys are not read where ours replace them, since they may hold Jinja.
        if self.overrides.port.is_none() {
            self.text(PORT, check_port)?.inspect(|port| arguments.add("Port", port));
        }
        if self.overrides.user.is_none() {
            self.text(USER, address::check_user)?.inspect(|user| arguments.add("User", user));
        }
        self.text(TIMEOUT, |_| Ok(()))?.inspect(|seconds| arguments.add("ConnectTimeout", seconds));
        SSH_ARGUMENTS[1..].iter().try_for_each(|key| read(&mut arguments, key))?;
        Ok(arguments)
    }

    fn checks_host_keys(&self) -> Result<bool, Fault> {
        let Some(key) = HOST_KEY_CHECKING.iter().find(|key| !self.data.get(key).is_nil()) else { return Ok(true) };
        let value = revealed(self.data.get(key)).map_err(Fault::Unusable)?;
        as_switch(&value).ok_or_else(|| Fault::Unusable(format!("`{key}` must be true or false")))
    }

    fn key(&self) -> Result<Option<PathBuf>, Fault> {
        let place = |path: String| match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.folder.join(path),
        };
        Ok(self.text(KEY, |_| Ok(()))?.map(place))
    }

    fn password(&self) -> Result<Option<Secret>, Fault> {
        match self.find(PASSWORD)?.map(|(key, value)| (key, as_password(value))) {
            None => Ok(None),
            Some((_, Value::Secret(secret))) => Ok(Some(secret)),
            Some((key, _)) => Err(Fault::Invalid(format!("`{key}` must be text or a secret"))),
        }
    }

    /// The first of `keys` that is set. `false` unsets what a group gave, since Lua cannot store nil.
    fn find<'k>(&self, keys: &[&'k str]) -> Result<Option<(&'k str, Value)>, Fault> {
        for key in keys {
            let value = self.data.get(key).resolve().map_err(Fault::Unusable)?;
            if value.is_truthy() {
                return Ok(Some((key, value)));
            }
        }
        Ok(None)
    }

    fn text(&self, keys: &[&str], check: fn(&str) -> Result<(), String>) -> Result<Option<String>, Fault> {
        let Some((key, value)) = self.find(keys)? else { return Ok(None) };
        let is_ansibles = self.is_ansible || key.starts_with("ansible_");
        let value = if is_ansibles { revealed(&value).map_err(Fault::Unusable)? } else { value };
        let text = match value {
            Value::Int(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            Value::Secret(_) => return Err(Fault::Invalid(format!("`{key}` cannot be a secret, since it is shown"))),
            _ => value.as_str().ok_or_else(|| Fault::Invalid(format!("`{key}` must be text")))?.trim().to_owned(),
        };
        check(&text).map_err(|why| Fault::Invalid(format!("`{key}` cannot be used: {why}")))?;
        Ok(Some(text))
    }
}

fn check_port(text: &str) -> Result<(), String> {
    address::parse_port(text).map(drop)
}

fn check_absolute(path: &str) -> Result<(), String> {
    if path.starts_with('/') { Ok(()) } else { Err("a chroot's folder must start with `/`".to_owned()) }
}
