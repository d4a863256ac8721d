//! Our readers of OpenSSH's formats, against OpenSSH itself where it can be asked.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::home::Home;
use super::known_hosts::KnownHosts;
use super::outline::{Class, Outline};
use super::settings::{SshSettings, Values};
use super::{address, openssh_log, pattern};
use crate::connect::SshTarget;

const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl";

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() }
}

fn output_of(program: &str, arguments: &[&str], file: &Path, rest: &[&str]) -> String {
    let output = Command::new(program).args(arguments).arg(file).args(rest).output().expect("OpenSSH's client");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn settings(printed: &str) -> SshSettings {
    let home = Home { user: Some("ann".into()), folders: vec!["/moved".into(), "/home/ann".into()] };
    SshSettings::new(
        &SshTarget { host: "Web".into(), ..SshTarget::default() },
        Arc::new(Values::parse(printed)),
        home.into(),
    )
    .unwrap()
}

#[test]
fn an_account_without_a_name_does_not_log_in_as_root() {
    let user = |printed| {
        let settings = SshSettings::new(&SshTarget::default(), Arc::new(Values::parse(printed)), Arc::default());
        settings.map(|settings| settings.user)
    };
    assert!(user("").unwrap_err().contains("set `ssh_user`"));
    assert_eq!(user("user ops\n").unwrap(), "ops");
}

fn config_line() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => "(Host |host=|\tHOST = )[ab?*]{1,2}( !?[ab?*]{1,2})?( # a)?\r?",
        8 => " ?(User u[12]|Port=2[23]|# Host a|IdentityFile /%h|ProxyJump j[12]|)",
        1 => "HostName (a|b|%h.x)|UserKnownHostsFile /%h|Match host a|Match final all|Host \"a\"|CanonicalizeHostname no",
    ]
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn hosts_of_one_class_get_the_same_values_from_ssh(
        main in prop::collection::vec(config_line(), 0..6),
        included in prop::collection::vec(config_line(), 0..3),
        place in 0..6usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (file, mut main) = (folder.path().join("config"), main);
        main.insert(place.min(main.len()), format!("Include {}/*.conf", folder.path().display()));
        std::fs::write(&file, main.join("\n")).unwrap();
        let more = folder.path().join("more.conf");
        std::fs::write(&more, included.join("\n")).unwrap();
        std::fs::set_permissions(&more, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        let mut outline = Outline::default();
        outline.read(&file, &Home::default());
        let resolve = |file: &Path, host: &str| {
            let printed = output_of("ssh", &["-T", "-G", "-F"], file, &[host]);
            printed.replace(&format!("host {host}\n"), "").replace(&format!("hostname {host}\n"), "")
        };
        for host in ["b", "ab"] {
            match outline.class(host) {
                Class::Unconfigured => prop_assert_eq!(resolve(&file, host), resolve("/dev/null".as_ref(), host)),
                class @ Class::Shared(_) if class == outline.class("a") => {
                    prop_assert_eq!(resolve(&file, host), resolve(&file, "a"));
                }
                _ => {}
            }
        }
    }

    #[test]
    fn known_hosts_finds_the_lines_that_ssh_keygen_finds(
        lines in prop::collection::vec("[ #]?(@revoked |@cert-authority )?[aAb?*]{1,2}(,!?[ab*]{1,2})?[ \t]", 1..8),
        name in "[ab]{1,2}",
    ) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, lines.iter().map(|start| format!("{start}{KEY}\n")).collect::<String>()).unwrap();
        let printed = output_of("ssh-keygen", &["-f"], file.path(), &["-F", &name]);
        let numbers = printed.lines().filter_map(|line| line.split_once("found: line ")?.1.split(' ').next()?.parse().ok());
        let mut ours: Vec<_> = KnownHosts::load(file.path()).unwrap().find(&name).iter().map(|entry| entry.line).collect();
        ours.dedup();
        prop_assert_eq!(ours, numbers.collect::<Vec<usize>>());
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn patterns_match_as_their_regular_expressions_do(glob in "[ab?*]{0,6}", name in "[ab*]{0,6}") {
        let expression = regex::Regex::new(&format!("^{}$", glob.replace('?', ".").replace('*', ".*"))).unwrap();
        prop_assert_eq!(pattern::matches(&glob, &name), expression.is_match(&name));
    }

    #[test]
    fn a_damaged_line_hides_no_other(junk in "(\\|1\\||@revoked |ssh-ed25519 |AAAA|[ |=,*!é\r\\x00]){0,8}") {
        let known = KnownHosts::parse("file".as_ref(), &format!("{junk}\nweb {KEY}\n"));
        prop_assert_eq!(known.find("web").last().map(|entry| entry.line), Some(2));
    }

    #[test]
    fn a_jump_host_reads_back(user in "[a-z]{1,4}(@corp)?", host in "[a-z]{1,4}|2001:db8::[0-9]", port in 1..=u16::MAX) {
        let hop = address::last_jump(&format!("a,b,{user}@{}", address::with_port(&host, port))).unwrap();
        let jump = Some("a,b".to_owned());
        prop_assert_eq!(hop, SshTarget { host, user: Some(user), port: Some(port), jump, ..SshTarget::default() });
    }

    #[test]
    fn an_accepted_jump_host_is_one_plain_shell_word(text in "[-a@:,\\[\\]1 $;'`é]{0,8}") {
        if let Ok(hop) = address::last_jump(&text) {
            prop_assert!(!hop.host.starts_with('-') && !hop.host.contains([' ', '$', ';', '\'', '`', '[']));
        }
    }

    #[test]
    fn any_log_gives_a_printable_reason(log in "(Server host key: |Offending | in |ssh: connect to host |[:,é\\x1b\n]){0,8}") {
        let message = openssh_log::explain(&log, &settings(""), std::time::Duration::ZERO).message;
        prop_assert!(!message.is_empty() && !message.contains(char::is_control), "{message:?}");
    }
}

#[test]
fn known_hosts_files_keep_their_spaces_and_come_from_home_first() {
    let files = settings("userknownhostsfile /home/ann/.ssh/known_hosts /srv/our hosts\n").user_known_hosts();
    assert_eq!(files, ["/moved/.ssh/known_hosts", "/home/ann/.ssh/known_hosts", "/srv/our hosts"].map(Path::new));
}

#[test]
fn a_proxy_command_gets_its_tokens_once() {
    let command = settings("port 2\nproxycommand nc %h %p %r %n %%h %z %\n").proxy_command();
    assert_eq!(command.as_deref(), Some("nc web 2 ann Web %h %z "));
}
