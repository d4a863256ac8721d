//! Host and user names, which reach `ssh` as arguments and a `ProxyCommand` as shell text.

use crate::connect::SshTarget;

pub fn check(target: &SshTarget) -> Result<(), String> {
    check_host(&target.host)?;
    // Directory accounts look like `CORP\ann`, `ann@corp.example` or `machine$`.
    match &target.user {
        Some(user) if !is_plain(user.strip_suffix('$').unwrap_or(user), "._-+@\\:/=,%") => {
            Err(format!("{user:?} is not a user name: it is empty, starts with `-` or holds shell syntax"))
        }
        _ => Ok(()),
    }
}

pub fn check_host(host: &str) -> Result<(), String> {
    if is_plain(host, "._-+:/%") {
        Ok(())
    } else {
        Err(format!("{host:?} is not a host name: it is empty, starts with `-` or holds shell syntax"))
    }
}

fn is_plain(name: &str, punctuation: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|letter| letter.is_alphanumeric() || punctuation.contains(letter))
}

/// The last host of a `ProxyJump` list, to be reached through those before it.
pub fn last_jump(list: &str) -> Result<SshTarget, String> {
    let (before, last) = list.rsplit_once(',').map_or((None, list), |(before, last)| (Some(before), last));
    let hop = parse_hop(last.trim()).ok_or_else(|| format!("{last:?} is not a jump host; write [user@]host[:port]"))?;
    check(&hop)?;
    Ok(SshTarget { jump: before.map(str::to_owned), ..hop })
}

fn parse_hop(text: &str) -> Option<SshTarget> {
    let text = text.strip_prefix("ssh://").map_or(text, |rest| rest.trim_end_matches('/'));
    let (user, place) = text.rsplit_once('@').map_or((None, text), |(user, place)| (Some(user), place));
    let (host, port) = match place.strip_prefix('[') {
        Some(rest) => match rest.split_once(']')? {
            (host, "") => (host, None),
            (host, port) => (host, Some(port.strip_prefix(':')?)),
        },
        None => place.split_once(':').map_or((place, None), |(host, port)| (host, Some(port))),
    };
    let port = port.map(str::parse::<std::num::NonZeroU16>).transpose().ok()?.map(u16::from);
    Some(SshTarget { host: host.to_owned(), user: user.map(str::to_owned), port, ..SshTarget::default() })
}

/// `host:port`, with an IPv6 address in brackets.
pub fn with_port(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}
