//! Reaching hosts: the ssh config, logins, host keys, failures and the other connectors.

use std::ffi::OsStr;
use std::io::Write;
use std::process::Stdio;

use crate::support::lab::runner::Test;
use crate::support::lab::{Host, Lab};
use crate::support::{Project, Run, Running, quote};

/// Defines `tests()` from functions of type `fn(&Lab, Client)`, each once for every `--ssh` named before it.
macro_rules! client_tests {
    ($($modes:tt: [$($function:ident),* $(,)?]),* $(,)?) => {
        pub fn tests() -> Vec<crate::support::lab::runner::Test> {
            let module = module_path!().split_once("::").map_or("", |(_, module)| module);
            let mut tests = Vec::new();
            $($(for mode in $modes {
                let name = format!("{module}::{}::{mode}", stringify!($function));
                let body = move |lab: &Lab| $function(lab, Client::new(lab, mode));
                tests.push(crate::support::lab::runner::Test::new(name, body));
            })*)*
            tests
        }
    };
}

mod ansible;
mod config;
mod connectors;
mod failures;
mod host_keys;
mod logins;
mod prompts;
mod streams;

pub fn tests() -> Vec<Test> {
    let areas = [config::tests, connectors::tests, failures::tests, host_keys::tests, logins::tests, prompts::tests];
    areas.into_iter().flat_map(|tests| tests()).chain(streams::tests()).chain(ansible::tests()).collect()
}

const BOTH: [&str; 2] = ["builtin", "openssh"];
const BUILTIN: [&str; 1] = ["builtin"];
const AUTO: [&str; 1] = ["auto"];

const WHO: &str = "echo \"in-as-$(id -un)-on-$(cat /etc/hostname)\"";

/// `deploy` with one choice of `--ssh`.
struct Client {
    project: Project,
    mode: &'static str,
}

impl Client {
    fn new(lab: &Lab, mode: &'static str) -> Self {
        Self { project: lab.project(&[]), mode }
    }

    fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { project: self.project.env(name, value), ..self }
    }

    /// `entries` is the Lua inside an inventory group.
    fn inventory(&self, entries: &str) -> &Self {
        self.project.write("inventory.lua", format!("return {{ web = {{ {entries} }} }}"));
        self
    }

    /// Asks each host who and where we are.
    #[track_caller]
    fn reach(&self, entries: &str) -> Run {
        self.reach_with(entries, &[])
    }

    #[track_caller]
    fn reach_with(&self, entries: &str, flags: &[&str]) -> Run {
        self.inventory(entries).start(WHO, flags).wait()
    }

    fn start(&self, command: &str, flags: &[&str]) -> Running {
        self.project.start(&self.arguments(command, flags))
    }

    /// As `reach`, on a terminal. Each answer is typed once its question has appeared.
    #[track_caller]
    fn reach_on_terminal(&self, entries: &str, dialogue: &[(&str, &str)]) -> crate::support::Output {
        self.inventory(entries);
        let words: Vec<_> = [Project::BINARY].into_iter().chain(self.arguments(WHO, &[])).map(quote).collect();
        let line = format!("tty >tty; exec {}", words.join(" "));
        let mut script = self.project.program("script");
        script.args(["-qefc", &line, "screen"]).stdin(Stdio::piped()).stdout(Stdio::null());
        self.project.write("screen", "");
        let mut script = script.env("TERM", "xterm").spawn().unwrap();
        let screen = || self.project.read("screen").split_once('\n').unwrap_or_default().1.to_owned();
        let mut seen = 0;
        for (question, answer) in dialogue {
            crate::support::eventually(question, || {
                let ended = script.try_wait().unwrap().is_some();
                let is_asked = screen()[seen..].contains(question);
                assert!(is_asked || !ended, "it never asked {question:?}\n{}", screen());
                is_asked && (question.contains("yes/no") || self.project.sh("stty -a <$(cat tty)").contains("-echo "))
            });
            seen = screen().len();
            let enter = if answer.ends_with(char::is_control) { "" } else { "\n" };
            script.stdin.as_mut().unwrap().write_all(format!("{answer}{enter}").as_bytes()).unwrap();
        }
        crate::support::eventually("deploy ends", || script.try_wait().unwrap().is_some());
        crate::support::Output { code: script.wait().unwrap().code(), stdout: screen(), stderr: String::new() }
    }

    fn arguments<'a>(&'a self, command: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
        // The default limit is for real networks, not for a machine that runs many tests at once.
        let patience: &[&str] = if flags.contains(&"--connect-timeout") { &[] } else { &["--connect-timeout", "60"] };
        [&["exec", "inventory.lua", "--ssh", self.mode], patience, flags, &["--", command]].concat()
    }

    /// Makes a key pair in the project's folder, and gives the public half.
    fn keygen(&self, name: &str, options: &str) -> String {
        self.project.sh(&format!("ssh-keygen -q -t ed25519 -N '' -C {name} -f {name} {options}; cat {name}.pub"))
    }

    /// Starts an agent that holds these keys.
    fn with_agent(self, keys: &str) -> Self {
        let socket = self.project.path("agent");
        let client = self.env("SSH_AUTH_SOCK", &socket);
        client.project.sh(&format!("ssh-agent -a {} >/dev/null; ssh-add -q {keys}", quote(&socket)));
        client
    }

    fn path(&self, name: &str) -> String {
        self.project.path(name).display().to_string()
    }
}

trait Reached {
    fn expect_login(&self, user: &str, host: &Host) -> &Self;
    fn expect_failure(&self, parts: &[&str]) -> &Self;
}

impl Reached for Run {
    #[track_caller]
    fn expect_login(&self, user: &str, host: &Host) -> &Self {
        self.expect_ok().expect_text(&format!("in-as-{user}-on-{}", host.name))
    }

    #[track_caller]
    fn expect_failure(&self, parts: &[&str]) -> &Self {
        parts.iter().fold(self.expect_code(1).expect_no_text("in-as-root"), |run, part| run.expect_text(part))
    }
}

fn forget_default_key(lab: &Lab) {
    std::fs::remove_file(lab.user_key()).unwrap();
    std::fs::remove_file(lab.user_key().with_extension("pub")).unwrap();
}

fn authorize(host: &Host, keys: &str) {
    host.write("/root/.ssh/authorized_keys", format!("{keys}\n"));
}
