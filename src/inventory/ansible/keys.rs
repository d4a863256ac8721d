//! Ansible's `become` keys and ssh arguments, in our terms.

use crate::inventory::address;
use crate::value::{Map, Value};

/// Options that change neither which machine is reached nor who logs in.
const TUNING: &[&str] = &[
    "batchmode",
    "compression",
    "connectionattempts",
    "connecttimeout",
    "controlmaster",
    "controlpath",
    "controlpersist",
    "forwardagent",
    "identitiesonly",
    "loglevel",
    "serveralivecountmax",
    "serveraliveinterval",
    "stricthostkeychecking",
    "userknownhostsfile",
];

/// Adds the `_sudo`, `_doas` or `_su_user` defaults that the `ansible_become` keys stand for, and names them.
pub fn add_privilege(data: &mut Map) -> Vec<&'static str> {
    let is_set = ["_sudo", "_doas", "_su_user"].iter().any(|key| data.contains_key(*key));
    let mut derived = if is_set { Vec::new() } else { privilege(data) };
    let passwords = ["ansible_sudo_pass", "ansible_become_pass", "ansible_become_password"];
    let password = passwords.iter().filter_map(|key| data.get(*key)).find(|value| value.is_truthy());
    derived.extend(password.map(|password| ("_sudo_password", password.clone())));
    derived.retain(|(key, _)| !data.contains_key(*key));
    data.extend(derived.iter().map(|(key, value)| ((*key).to_owned(), value.clone())));
    derived.into_iter().map(|(key, _)| key).collect()
}

fn privilege(data: &Map) -> Vec<(&'static str, Value)> {
    let refuse = |why: &str| vec![("_sudo", Value::unusable(why))];
    let [wanted, method, user] = ["ansible_become", "ansible_become_method", "ansible_become_user"]
        .map(|key| data.get(key).unwrap_or(&Value::Nil));
    let wanted = match wanted.resolve() {
        Ok(wanted) => wanted,
        Err(why) => return refuse(&why),
    };
    match wanted.as_str().map_or_else(|| wanted.to_string(), str::to_lowercase).as_str() {
        _ if wanted.is_nil() => return Vec::new(),
        "false" | "no" | "n" | "off" | "f" | "0" => return Vec::new(),
        "true" | "yes" | "y" | "on" | "t" | "1" => {}
        _ => return refuse("`ansible_become` must be true or false"),
    }
    let method = match method.resolve() {
        Ok(method) => method,
        Err(why) => return refuse(&why),
    };
    let is_root = user.is_nil() || user.as_str() == Some("root");
    match method.as_str().and_then(|method| method.rsplit('.').next()).unwrap_or("sudo") {
        "sudo" if is_root => vec![("_sudo", true.into())],
        "sudo" => vec![("_sudo", true.into()), ("_sudo_user", user.clone())],
        "su" => vec![("_su_user", if is_root { "root".into() } else { user.clone() })],
        "doas" if is_root => vec![("_doas", true.into())],
        _ => refuse("`ansible_become_method` must be sudo, su, or doas to root"),
    }
}

/// The jump host in extra ssh arguments. Tuning is dropped with a warning; anything else is refused,
/// since without it the connection might reach another machine.
pub fn jump_in(key: &str, arguments: &str, warnings: &mut Vec<String>) -> Result<Option<String>, String> {
    let refusal = || format!("`{key}` holds ssh options that cannot be applied; move them to ~/.ssh/config");
    let mut words = shlex::split(arguments).ok_or_else(refusal)?.into_iter();
    let mut jump = None;
    while let Some(word) = words.next() {
        let (flag, attached) = word.split_at_checked(2).ok_or_else(refusal)?;
        if ["-C", "-q", "-A"].contains(&word.as_str()) {
            continue;
        }
        let value = if attached.is_empty() { words.next().ok_or_else(refusal)? } else { attached.to_owned() };
        let (option, setting) = match flag {
            "-J" => ("ProxyJump", value.as_str()),
            "-o" => value.split_once(['=', ' ']).ok_or_else(refusal)?,
            _ => return Err(refusal()),
        };
        match option.to_lowercase().as_str() {
            "proxyjump" => jump = Some(setting.to_owned()),
            "proxycommand" => jump = Some(proxied_through(setting).ok_or_else(refusal)?),
            tuning if TUNING.contains(&tuning) => {
                let warning = format!("`{option}` in `{key}` is not applied; set it in ~/.ssh/config");
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            _ => return Err(refusal()),
        }
    }
    jump.as_deref().map_or(Ok(()), address::check_jump).map_err(|why| format!("the jump host in `{key}`: {why}"))?;
    Ok(jump)
}

/// The bastion in `ssh -W %h:%p bastion`, the older way to write `ProxyJump`.
fn proxied_through(command: &str) -> Option<String> {
    let words: Vec<_> = command.split_whitespace().filter(|word| *word != "-q").collect();
    match words[..] {
        ["ssh", "-W", "%h:%p", bastion] | ["ssh", bastion, "-W", "%h:%p"] => Some(bastion.to_owned()),
        _ => None,
    }
}
