//! What becomes of the ssh config on a machine that has no `ssh` to resolve it.
//!
//! A stock config must still work there. Any line that may bear on the host, the login or the trust in a key is refused.

use super::outline::{Line, Outline};
use super::settings::{self, Values};

/// Limits, which are obeyed from every line that may apply. One too many can only make a login fail.
const RESTRICTIONS: &[&str] = &[
    "casignaturealgorithms",
    "ciphers",
    "connecttimeout",
    "hashknownhosts",
    "hostkeyalgorithms",
    "kexalgorithms",
    "macs",
    "pubkeyacceptedalgorithms",
    "requiredrsasize",
];

/// The built-in client does the same with and without these.
const WITHOUT_EFFECT: &[&str] = &[
    "addkeystoagent",
    "compression",
    "connectionattempts",
    "controlmaster",
    "controlpath",
    "controlpersist",
    "forwardx11",
    "forwardx11trusted",
    "gssapiauthentication",
    "gssapidelegatecredentials",
    "gssapikexalgorithms",
    "hostbasedacceptedalgorithms",
    "ignoreunknown",
    "loglevel",
    "sendenv",
    "serveralivecountmax",
    "serveraliveinterval",
    "tcpkeepalive",
    "updatehostkeys",
    "usekeychain",
    "visualhostkey",
];

/// Usual in the blocks of other hosts. A word that is in no list may be a misspelt `Host`, which would move lines to this host.
const OTHER_KEYWORDS: &[&str] = &[
    "addressfamily",
    "batchmode",
    "certificatefile",
    "dynamicforward",
    "forwardagent",
    "globalknownhostsfile",
    "hostkeyalias",
    "hostname",
    "identitiesonly",
    "identityagent",
    "identityfile",
    "kbdinteractiveauthentication",
    "localforward",
    "passwordauthentication",
    "port",
    "preferredauthentications",
    "proxycommand",
    "proxyjump",
    "pubkeyauthentication",
    "remotecommand",
    "remoteforward",
    "requesttty",
    "setenv",
    "stricthostkeychecking",
    "user",
    "userknownhostsfile",
];

/// The values for `host`, from the inventory's `options` and the config.
pub fn values(outline: &Outline, host: &str, options: &[Line]) -> Result<Values, String> {
    if let Some(line) = outline.unfollowed().or_else(|| outline.lines().find(|line| !is_known(&line.keyword))) {
        return Err(refusal(line));
    }
    let mut values = Values::default();
    for line in options.iter().chain(outline.lines_for(host)) {
        let (keyword, value) = (line.keyword.as_str(), line.value.split('#').next().unwrap_or_default().trim());
        match keyword {
            // These add to the defaults, or reorder them.
            _ if RESTRICTIONS.contains(&keyword) && value.starts_with(['+', '^']) => {}
            _ if RESTRICTIONS.contains(&keyword) && !value.contains('"') => values.add(keyword, value),
            _ if WITHOUT_EFFECT.contains(&keyword) => {}
            _ if settings::is_openssh_only(keyword) && value == "no" => {}
            _ => return Err(refusal(line)),
        }
    }
    Ok(values)
}

fn is_known(keyword: &str) -> bool {
    [RESTRICTIONS, WITHOUT_EFFECT, OTHER_KEYWORDS].iter().any(|list| list.contains(&keyword))
        || settings::is_openssh_only(keyword)
}

fn refusal(line: &Line) -> String {
    format!(
        "{}: `{}` cannot be honoured, since `ssh` is not on PATH; install OpenSSH's client, or remove that setting",
        line.place,
        line.keyword.escape_debug()
    )
}
