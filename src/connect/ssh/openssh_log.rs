//! What the log of `ssh` means.

use std::path::Path;
use std::time::Duration;

use super::failure::{self, Failure, FailureKind};
use super::settings::SshSettings;
use super::{last_lines, trust};
use crate::connect::LoginKey;

/// The keys of a login that succeeded. The log does not name one whose public half `ssh` did not know beforehand.
pub fn accepted_keys(log: &str) -> Option<Vec<LoginKey>> {
    let (mut keys, mut last) = (None::<Vec<_>>, None);
    for line in log.lines() {
        if let Some(offer) = line.strip_prefix("debug1: Server accepts key: ") {
            last = offer.rsplit_once(" SHA256:").map(|(start, end)| LoginKey {
                fingerprint: format!("SHA256:{}", end.split_whitespace().next().unwrap_or_default()),
                is_certified: start.ends_with("-CERT"),
            });
        } else if line.starts_with("debug1: Trying private key: ") {
            last = None;
        } else if line.starts_with("Authenticated ") {
            let key = if line.contains(" using \"gssapi") { None } else { Some(last.take()?) };
            keys.get_or_insert_default().extend(key);
        }
    }
    keys
}

pub fn is_denial(log: &str) -> bool {
    log.contains("Permission denied (") || has_run_out_of_tries(log)
}

pub fn is_unknown_key(log: &str) -> bool {
    log.contains("you have requested strict checking") && !log.contains("Offending ")
}

/// OpenSSH says so; Dropbear just hangs up.
pub fn has_run_out_of_tries(log: &str) -> bool {
    let was_cut_short = log.matches("Offering public key: ").count() > 2 && !log.contains("Permission denied (");
    log.contains("Too many authentication failures") || (was_cut_short && !log.contains("Authenticated to "))
}

pub fn denial(log: &str, host: &SshSettings) -> Failure {
    let log = &printable(log);
    let mut tried = Vec::new();
    for offer in log.lines().filter_map(offered_key) {
        if !tried.contains(&offer) {
            tried.push(offer);
        }
    }
    if log.contains("UNPROTECTED PRIVATE KEY FILE") {
        tried.push("a key that others can read (chmod it to 600)".to_owned());
    }
    let methods = after(log, "Authentications that can continue: ").unwrap_or("publickey").replace(',', ", ");
    let mut failure = failure::denied(host, &tried, &methods);
    if methods != "publickey" || log.contains("Server accepts key") {
        failure.message += " (passwords and passphrases need --ssh builtin)";
    }
    failure
}

/// Such a line goes on with the key's path or comment, its type, its fingerprint and where it is from.
fn offered_key(line: &str) -> Option<String> {
    let (_, offer) = line.split_once("Offering public key: ")?;
    let (start, end) = offer.rsplit_once(" SHA256:").unwrap_or((offer, ""));
    Some(match end.split_once(' ') {
        Some((fingerprint, origin)) if origin.ends_with("agent") => format!("agent key SHA256:{fingerprint}"),
        _ => start.rsplit_once(' ').map_or(start, |parts| parts.0).to_owned(),
    })
}

pub fn explain(log: &str, host: &SshSettings, limit: Duration) -> Failure {
    let log = &printable(log);
    let said: Vec<_> = log.lines().filter(|line| !line.starts_with("debug") && !line.starts_with("OpenSSH_")).collect();
    let said = said.join("\n");
    if let Some(problem) = host_key_problem(log, host) {
        Failure::lasting(problem)
    } else if said.contains("Stdio forwarding request failed") {
        failure::not_forwarded(host, "refused, unreachable, prohibited or no such name")
    } else if host.proxy_command().is_some() && is_dropped(&said) {
        let own: Vec<_> = said.lines().filter(|line| !is_dropped(line)).collect();
        failure::proxy_ended(&last_lines(&own.join("\n")))
    } else if let Some(rest) = after(&said, "Could not resolve hostname ") {
        failure::no_such_name(host, rest.rsplit(": ").next().unwrap_or(rest))
    } else if let Some(rest) = after(&said, "ssh: connect to host ") {
        match rest.rsplit(": ").next().unwrap_or(rest) {
            "Connection refused" => failure::refused(host),
            "Connection timed out" => failure::timed_out(host, limit),
            why => failure::unreachable(host, why),
        }
    } else if said.contains("timed out") {
        failure::timed_out(host, limit)
    } else if is_dropped(&said) {
        failure::dropped(host)
    } else if said.contains("ssh: not found") || said.contains("ssh: command not found") {
        Failure::lasting("`ssh` is not on PATH; install OpenSSH's client, or pass --ssh builtin")
    } else {
        Failure::new(FailureKind::Lasting, format!("ssh failed: {}", last_lines(&said)))
    }
}

/// The log repeats what the server said.
fn printable(log: &str) -> String {
    log.replace(|letter: char| letter.is_control() && letter != '\n', "")
}

fn is_dropped(text: &str) -> bool {
    ["kex_exchange_identification", "Connection closed by", "Connection reset by", "Broken pipe"]
        .iter()
        .any(|sign| text.contains(sign))
}

fn host_key_problem(log: &str, host: &SshSettings) -> Option<String> {
    let name = trust::name(host);
    let shown = after(log, "Server host key: ").or_else(|| after(log, "Server host certificate: "))?;
    let shown = shown.split(',').next().unwrap_or(shown);
    if log.contains("REVOKED HOST KEY") || log.contains("revoked by file") {
        Some(format!("the host key of {name} is revoked ({shown}); give the host a new key"))
    } else if let Some((_, place)) = after(log, "Offending ").and_then(|rest| rest.split_once(" in ")) {
        let file = place.rsplit_once(':').map_or(place, |parts| parts.0);
        Some(trust::changed_key(&name, shown, place, Path::new(file)))
    } else if is_unknown_key(log) {
        let flaw = after(log, "Certificate invalid: ").map(|why| format!(", and its certificate is invalid: {why}"));
        Some(format!(
            "the host key of {name} is unknown ({shown}){}; {}",
            flaw.unwrap_or_default(),
            trust::unknown_key_cure(host)
        ))
    } else {
        None
    }
}

/// The rest of the last line that holds `start`.
fn after<'a>(log: &'a str, start: &str) -> Option<&'a str> {
    log.lines().rev().find_map(|line| line.split_once(start)).map(|parts| parts.1.trim())
}
