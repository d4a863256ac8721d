//! What a host's name says about how to reach it. Names end up as arguments of `ssh` and in
//! `ProxyCommand` lines, so they are held to characters that no shell or option parser acts on.

use std::net::Ipv6Addr;

#[derive(Debug, PartialEq)]
pub enum Address<'a> {
    Local,
    Chroot(&'a str),
    Docker(&'a str),
    Podman(&'a str),
    Ssh { user: Option<&'a str>, host: &'a str, port: Option<u16> },
}

const LONGEST: usize = 1024;

pub fn parse(name: &str) -> Result<Address<'_>, String> {
    if name.len() > LONGEST {
        return Err(format!("a host name is longer than {LONGEST} bytes"));
    }
    let parsed = name.strip_prefix('@').map_or_else(|| parse_ssh(name), parse_connector);
    parsed.map_err(|why| format!("`{}` cannot be a host name: {why}", without_password(name).escape_debug()))
}

/// People write `user:password@host`, as in a URL.
fn without_password(name: &str) -> String {
    match name.rsplit_once('@').and_then(|(login, host)| Some((login.rsplit_once(':')?, host))) {
        Some(((user, password), host)) if !password.starts_with("//") => format!("{user}:(secret)@{host}"),
        _ => name.to_owned(),
    }
}

fn parse_connector(text: &str) -> Result<Address<'_>, String> {
    match text.split_once('/').unwrap_or((text, "")) {
        ("local", "") => Ok(Address::Local),
        ("local", _) => Err("nothing may follow `@local`".to_owned()),
        ("chroot", path) => check_word(path, "folder", "._-+/@:=, ").map(|()| Address::Chroot(path)),
        ("docker", name) => check_container(name).map(|()| Address::Docker(name)),
        ("podman", name) => check_container(name).map(|()| Address::Podman(name)),
        _ => Err("the connectors are @local, @chroot/FOLDER, @docker/NAME and @podman/NAME".to_owned()),
    }
}

fn parse_ssh(text: &str) -> Result<Address<'_>, String> {
    if text.contains("://") {
        return Err("write it as `user@host:port`, without a scheme".to_owned());
    }
    let (user, rest) = text.rsplit_once('@').map_or((None, text), |(user, rest)| (Some(user), rest));
    if user.is_some_and(|user| user.contains(':')) {
        return Err("give a password as `ssh_password`".to_owned());
    }
    user.map_or(Ok(()), |user| check_word(user, "user", "._-+@"))?;
    let (host, port) = split_port(rest);
    check_hostname(host)?;
    Ok(Address::Ssh { user, host, port: port.map(parse_port).transpose()? })
}

/// `host:22` and `[::1]:22` as host and port. A bare IPv6 address has no port.
pub fn split_port(text: &str) -> (&str, Option<&str>) {
    if is_ipv6(text) {
        return (text, None);
    }
    let split = text.rsplit_once(':').filter(|(_, port)| !port.contains(']'));
    let (host, port) = split.map_or((text, None), |(host, port)| (host, Some(port)));
    let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    (bracketed.filter(|inner| is_ipv6(inner)).unwrap_or(host), port)
}

pub fn is_ipv6(text: &str) -> bool {
    let (address, zone) = text.split_once('%').unwrap_or((text, "0"));
    address.contains(':') && address.parse::<Ipv6Addr>().is_ok() && check_word(zone, "zone", "._-").is_ok()
}

pub fn parse_port(text: &str) -> Result<u16, String> {
    let port = text.trim().parse().ok().filter(|port| *port != 0);
    port.ok_or_else(|| format!("the port `{}` is not a number from 1 to 65535", text.escape_debug()))
}

pub fn check_hostname(host: &str) -> Result<(), String> {
    if is_ipv6(host) { Ok(()) } else { check_word(host, "name", "._-+") }
}

/// The backslash is for accounts of a Windows domain.
pub fn check_user(user: &str) -> Result<(), String> {
    check_word(user, "user", "._-+@\\")
}

pub fn check_container(name: &str) -> Result<(), String> {
    check_word(name, "container name", "._-")
}

/// A `ProxyJump` value: `none`, or hops with commas between them.
pub fn check_jump(jump: &str) -> Result<(), String> {
    jump.split(',').try_for_each(|hop| parse_ssh(hop.strip_prefix("ssh://").unwrap_or(hop)).map(drop))
}

fn check_word(word: &str, what: &str, punctuation: &str) -> Result<(), String> {
    if word.is_empty() {
        return Err(format!("the {what} is empty"));
    }
    if word.starts_with('-') {
        return Err(format!("the {what} starts with `-`, as an option does"));
    }
    match word.chars().find(|letter| !letter.is_alphanumeric() && !punctuation.contains(*letter)) {
        Some(' ') => Err(format!("the {what} holds a space")),
        Some(other) => {
            Err(format!("the {what} holds `{}`; use letters, digits and `{punctuation}`", other.escape_debug()))
        }
        None => Ok(()),
    }
}

pub fn parse_user(user: &str) -> Result<String, String> {
    check_user(user).map(|()| user.to_owned())
}
