//! Ansible's `become` keys in our terms, and the keys for which we have none.

use crate::ansible::as_switch;
use crate::inventory::target::{as_password, revealed};
use crate::value::{Map, Value};

/// The flags that Ansible gives sudo by default, which are in effect ours too.
const SUDO_FLAGS: [&str; 3] = ["-H", "-S", "-n"];

/// A key with which Ansible's `connection` would reach another machine, or another account, than ours does.
pub fn unapplied_key<'a>(data: &'a Map, connection: &str) -> Option<&'a str> {
    let is_unapplied = |key: &str, value: &Value| {
        let name = key.strip_prefix("ansible_").unwrap_or_default();
        let is_of = |plugin: &str| name.strip_prefix(plugin).is_some_and(|rest| !rest.ends_with("timeout"));
        match connection {
            "local" => false,
            "chroot" => is_of("chroot_"),
            "docker" | "docker_api" | "podman" if name == "user" => value.as_str() != Some("root"),
            "docker" | "docker_api" => is_of("docker_"),
            "podman" => is_of("podman_"),
            "paramiko" | "paramiko_ssh" => is_of("paramiko_"),
            _ if name == "ssh_executable" => !matches!(value.as_str(), Some("ssh" | "/usr/bin/ssh")),
            _ => ["private_key", "ssh_private_key"].contains(&name),
        }
    };
    let is_set = |value: &Value| value.is_truthy() && value.as_str() != Some("");
    let applies = |key: &str, value: &Value| is_set(value) && is_unapplied(key, value);
    // Only a key that is in question is worked out.
    let mut suspects = data.iter().filter(|(key, value)| applies(key, value));
    suspects.find(|(key, value)| revealed(value).ok().is_none_or(|it| applies(key, &it))).map(|(key, _)| key.as_str())
}

/// Adds the `_sudo`, `_doas` or `_su_user` defaults that the `ansible_become` keys stand for.
pub fn add_privilege(data: &mut Map) {
    let is_set = ["_sudo", "_doas", "_su_user"].iter().any(|key| data.contains_key(*key));
    let mut derived = match is_set {
        true => Vec::from_iter(sudo_user(data).map(|user| ("_sudo_user", user))),
        false => privilege(data).unwrap_or_else(|why| vec![("_sudo", Value::unusable(why))]),
    };
    let passwords = ["ansible_sudo_pass", "ansible_become_pass", "ansible_become_password"];
    let keys = passwords.iter().filter(|_| !data.contains_key("_sudo_password"));
    let mut passwords = keys.filter_map(|key| data.get(*key)).map(|it| it.resolve().unwrap_or_else(Value::unusable));
    derived.extend(passwords.find(Value::is_truthy).map(|password| ("_sudo_password", as_password(password))));
    derived.retain(|(key, _)| !data.contains_key(*key));
    data.extend(derived.into_iter().map(|(key, value)| (key.to_owned(), value)));
}

/// `--sudo` or `_sudo` switches sudo on as Ansible's `--become` does, for the user that Ansible's keys name.
fn sudo_user(data: &Map) -> Option<Value> {
    let is_sudo = data.get("_sudo").is_some_and(Value::is_truthy) && !data.contains_key("_su_user");
    become_setting(data, "sudo", "user")
        .filter(|_| is_sudo)
        .map(|(user, _)| revealed(user).unwrap_or_else(Value::unusable))
}

/// The method's own key wins over the common one.
fn become_setting<'a>(data: &'a Map, method: &str, name: &str) -> Option<(&'a Value, String)> {
    let keys = [format!("ansible_{method}_{name}"), format!("ansible_become_{name}")];
    keys.into_iter().find_map(|key| Some((data.get(&key).filter(|value| !value.is_nil())?, key)))
}

fn privilege(data: &Map) -> Result<Vec<(&'static str, Value)>, String> {
    let get = |key: &str| revealed(data.get(key).unwrap_or(&Value::Nil));
    let wanted = get("ansible_become")?;
    if wanted.is_nil() || !as_switch(&wanted).ok_or("`ansible_become` must be true or false")? {
        return Ok(Vec::new());
    }
    let method = get("ansible_become_method")?;
    let method = method.as_str().and_then(|method| method.rsplit('.').next()).unwrap_or("sudo");
    let setting = |name| become_setting(data, method, name);
    for (value, key) in ["exe", "flags", "chdir"].into_iter().filter_map(setting) {
        let is_default =
            |word: &str| word.rsplit('/').next() == Some(method) || (method == "sudo" && SUDO_FLAGS.contains(&word));
        if !revealed(value)?.as_str().is_some_and(|words| words.split_whitespace().all(is_default)) {
            return Err(format!(
                "`{key}` is not applied; remove it, or set `_sudo`, `_doas` or `_su_user` to go without it"
            ));
        }
    }
    let user = setting("user")
        .map(|(user, _)| revealed(user))
        .transpose()?
        .filter(|user| !user.is_nil() && user.as_str() != Some("root"));
    Ok(match (method, user) {
        ("sudo", None) => vec![("_sudo", true.into())],
        ("sudo", Some(user)) => vec![("_sudo", true.into()), ("_sudo_user", user)],
        ("doas", None) => vec![("_doas", true.into())],
        ("doas", Some(user)) => vec![("_doas", true.into()), ("_doas_user", user)],
        ("su", user) => vec![("_su_user", user.unwrap_or_else(|| "root".into()))],
        _ => return Err("`ansible_become_method` must be sudo, su or doas".to_owned()),
    })
}
