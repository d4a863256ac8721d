//! How to reach a host, from its name and its connection keys.

use std::path::{Path, PathBuf};

use super::address::{self, Address};
use super::{Overrides, ansible};
use crate::connect::{SshTarget, Target};
use crate::value::{Map, Secret, Value};

// Each setting under its own name, then Ansible's names from the strongest down.
const HOSTNAME: &[&str] = &["ssh_hostname", "ansible_ssh_host", "ansible_host"];
const USER: &[&str] = &["ssh_user", "ansible_ssh_user", "ansible_user"];
const PORT: &[&str] = &["ssh_port", "ansible_ssh_port", "ansible_port"];
const KEY: &[&str] = &["ssh_key", "ansible_ssh_private_key_file", "ansible_private_key_file"];
const PASSWORD: &[&str] = &["ssh_password", "ansible_ssh_password", "ansible_ssh_pass", "ansible_password"];
const PRIVILEGE: &[&str] = &["_sudo", "_sudo_user", "_sudo_password", "_doas", "_su_user"];

pub fn is_password(key: &str) -> bool {
    let is_ansibles = key.starts_with("ansible_") && (key.ends_with("_pass") || key.ends_with("_password"));
    is_ansibles || key == "ssh_password" || key == "_sudo_password"
}

/// Whether the key says where or as whom to connect, which output shows and so cannot be secret.
pub fn is_shown(key: &str) -> bool {
    let others: &[&str] = &["ssh_jump", "ansible_connection", "ansible_become_user", "ansible_become_method"];
    !is_password(key) && [HOSTNAME, USER, PORT, KEY, PRIVILEGE, others].iter().any(|keys| keys.contains(&key))
}

/// Makes secrets of the passwords that were given as plain text.
pub fn hide_passwords(data: &mut Map) {
    for (_, value) in data.iter_mut().filter(|(key, _)| is_password(key)) {
        match value {
            Value::Text(bytes) => *value = Value::Secret(Secret::new(bytes.clone())),
            Value::Int(_) | Value::Float(_) => *value = Value::Secret(Secret::new(value.to_string())),
            // A password is one line, and a file that holds one usually ends it.
            Value::Secret(secret) if secret.expose().ends_with(b"\n") => *secret = secret.without_line_end(),
            _ => {}
        }
    }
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
}

impl TargetSettings<'_> {
    pub fn target(&self, name: &str, warnings: &mut Vec<String>) -> Result<Target, Fault> {
        PRIVILEGE.iter().try_for_each(|key| self.find(&[key]).map(drop))?;
        let host = match address::parse(name).map_err(Fault::Invalid)? {
            Address::Local => return Ok(Target::Local),
            Address::Chroot(path) => return Ok(Target::Chroot(Path::new("/").join(path))),
            Address::Docker(name) => return Ok(Target::Docker(name.to_owned())),
            Address::Podman(name) => return Ok(Target::Podman(name.to_owned())),
            Address::Ssh { host, .. } => host,
        };
        let connection = self.text(&["ansible_connection"], |_| Ok(()))?.unwrap_or_default();
        let place = |check| Ok(self.text(HOSTNAME, check)?.unwrap_or_else(|| host.to_owned()));
        match connection.rsplit('.').next().unwrap_or_default() {
            "" | "ssh" | "smart" | "paramiko" | "paramiko_ssh" => {
                self.ssh(place(address::check_hostname)?, warnings).map(Target::Ssh)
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

    fn ssh(&self, host: String, warnings: &mut Vec<String>) -> Result<SshTarget, Fault> {
        let Overrides { user, port, key, .. } = self.overrides;
        let user = user.clone().map_or_else(|| self.text(USER, address::check_user), |user| Ok(Some(user)))?;
        let port = port.map_or_else(|| self.port(), |port| Ok(Some(port)))?;
        let key = key.clone().map_or_else(|| self.key(), |key| Ok(Some(key)))?;
        Ok(SshTarget { host, user, port, key, password: self.password()?, jump: self.jump(warnings)? })
    }

    fn port(&self) -> Result<Option<u16>, Fault> {
        let port = self.text(PORT, |text| address::parse_port(text).map(drop))?;
        Ok(port.and_then(|text| address::parse_port(&text).ok()))
    }

    fn key(&self) -> Result<Option<PathBuf>, Fault> {
        let place = |path: String| match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.folder.join(path),
        };
        Ok(self.text(KEY, |_| Ok(()))?.map(place))
    }

    fn password(&self) -> Result<Option<Secret>, Fault> {
        match self.find(PASSWORD)? {
            None => Ok(None),
            Some((_, Value::Secret(secret))) => Ok(Some(secret)),
            Some((key, _)) => Err(Fault::Invalid(format!("`{key}` must be text or a secret"))),
        }
    }

    fn jump(&self, warnings: &mut Vec<String>) -> Result<Option<String>, Fault> {
        let mut jump = self.text(&["ssh_jump"], address::check_jump)?;
        if jump.is_some() {
            return Ok(jump);
        }
        for key in ["ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"] {
            if let Some(arguments) = self.text(&[key], |_| Ok(()))? {
                jump = jump.or(ansible::jump_in(key, &arguments, warnings).map_err(Fault::Unusable)?);
            }
        }
        Ok(jump)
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

fn check_absolute(path: &str) -> Result<(), String> {
    if path.starts_with('/') { Ok(()) } else { Err("a chroot's folder must start with `/`".to_owned()) }
}
