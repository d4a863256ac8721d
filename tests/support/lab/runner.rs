//! Runs each test in a new copy of this binary, in network, mount and PID namespaces of its own.

use std::env;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::{FOLDER, Lab, cgroup};
use crate::support::cache;
use crate::support::command::Captured;

const TEST_NAME: &str = "DEPLOY_TEST_INSIDE";
const TEST_CGROUP: &str = "DEPLOY_TEST_CGROUP";
const NOT_RUN: i32 = 77;
const LACKS_TREE: i32 = 78;
const AGAIN: i32 = 79;
const TIME_LIMIT: Duration = Duration::from_secs(600);
const GUEST_TIME_LIMIT: Duration = Duration::from_secs(1800);

pub struct Test {
    pub name: String,
    slow: bool,
    body: Box<dyn FnOnce(&Lab)>,
}

impl Test {
    pub fn new(name: String, body: impl FnOnce(&Lab) + 'static) -> Self {
        Self { name, slow: false, body: Box::new(body) }
    }

    /// A slow test runs only under `scripts/test --slow`.
    pub fn slow_if(self, slow: bool) -> Self {
        Self { slow, ..self }
    }
}

/// Defines a module's `tests()` from its functions of type `fn(&Lab)`. `#[slow]` may stand before each.
#[macro_export]
macro_rules! host_tests {
    (@is slow) => { true };
    (@is) => { false };
    ($($(#[$mark:ident])? $function:path),* $(,)?) => {
        pub fn tests() -> Vec<$crate::support::lab::runner::Test> {
            let module = module_path!().split_once("::").map_or("", |(_, module)| module);
            vec![$(
                $crate::support::lab::runner::Test::new(format!("{module}::{}", stringify!($function)), $function)
                    .slow_if($crate::host_tests!(@is $($mark)?))
            ),*]
        }
    };
}

/// The test that this process was started to run, inside its namespaces.
pub fn current() -> Option<String> {
    env::var(TEST_NAME).ok()
}

/// Furnishes the namespaces of a process that has a `current` name.
pub fn enter() -> Lab {
    assert!(rustix::process::getppid().is_some_and(|parent| parent.is_init()), "{TEST_NAME} is the runner's to set");
    Lab::enter(env::var_os(TEST_CGROUP).unwrap().into())
}

/// Runs this program again with its arguments, as `name`, with no time limit. Its standard error is ours.
pub fn run_alone(name: &str) -> std::process::Output {
    let group = cgroup::reserve(&format!("deploy-test-{}-{name}", std::process::id()));
    let mut command = isolated();
    command.args(env::args_os().skip(1)).env(TEST_NAME, name).env(TEST_CGROUP, &group).stderr(Stdio::inherit());
    let finished = command.output().unwrap();
    cgroup::remove(&group);
    finished
}

pub fn main(tests: Vec<Test>) -> ExitCode {
    if let Some(name) = current() {
        let test = tests.into_iter().find(|test| test.name == name).expect("the runner named an unknown test");
        (test.body)(&enter());
        return ExitCode::SUCCESS;
    }
    let trials = tests.into_iter().map(|Test { name, slow, .. }| {
        Trial::ignorable_test(name.clone(), move || {
            if slow && env::var_os("DEPLOY_TEST_SLOW").is_none_or(|value| value != "1") {
                return Ok(Completion::ignored_with("slow: run scripts/test --slow, or set DEPLOY_TEST_SLOW=1"));
            }
            launch(&name)
        })
        .with_kind(if slow { "slow" } else { "" })
    });
    let mut arguments = Arguments::from_args();
    arguments.test_threads =
        arguments.test_threads.or(env::var("RUST_TEST_THREADS").ok().and_then(|it| it.parse().ok()));
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

/// Ends the test, which is reported as ignored.
pub fn not_run(reason: &str) -> ! {
    println!("{reason}");
    std::process::exit(NOT_RUN)
}

/// Ends this process, and starts the test again in new namespaces.
pub fn start_again() -> ! {
    std::process::exit(AGAIN)
}

/// A missing part of the set-up ignores the test, or fails it under scripts/test.
pub fn required(found: Result<PathBuf, String>) -> PathBuf {
    found.unwrap_or_else(|reason| if hosts_are_required() { panic!("{reason}") } else { not_run(&reason) })
}

/// Under scripts/test, a missing tree is built outside the test's namespaces, and the test starts again.
pub fn tree(name: &str) -> PathBuf {
    let found = cache::tree(name);
    if found.is_err() && hosts_are_required() {
        println!("{name}");
        std::process::exit(LACKS_TREE);
    }
    required(found)
}

fn prepare(tree: &str) -> Result<(), Failed> {
    let output = Command::new(cache::repository().join("scripts/prepare")).arg(tree).output()?;
    match cache::tree(tree) {
        Ok(_) => Ok(()),
        Err(reason) => Err(format!("{}{reason}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

fn hosts_are_required() -> bool {
    env::var_os("DEPLOY_TEST_HOSTS").is_some_and(|value| value == "required")
}

fn launch(name: &str) -> Result<Completion, Failed> {
    let ready = if rustix::process::geteuid().is_root() { cache::tree("base") } else { Err("needs root".to_owned()) };
    match ready {
        Err(reason) if hosts_are_required() => return Err(reason.into()),
        Err(reason) => return Ok(Completion::ignored_with(reason)),
        Ok(_) => {}
    }
    static LAUNCHED: AtomicU32 = AtomicU32::new(0);
    let number = LAUNCHED.fetch_add(1, Ordering::Relaxed);
    let group = cgroup::reserve(&format!("deploy-test-{}-{number}", std::process::id()));
    let limit = if name.ends_with("::guest") { GUEST_TIME_LIMIT } else { TIME_LIMIT };
    let finished = Captured::start(isolated().env(TEST_NAME, name).env(TEST_CGROUP, &group)).finish(limit);
    cgroup::remove(&group);
    let output = finished.map_err(|output| format!("the test hung\n{}{}", output.stdout, output.stderr))?;
    match output.code {
        Some(0) => {
            if env::args().any(|argument| argument == "--nocapture") {
                print!("{}{}", output.stdout, output.stderr);
            }
            Ok(Completion::Completed)
        }
        Some(NOT_RUN) => Ok(Completion::ignored_with(output.stdout.lines().last().unwrap_or_default())),
        Some(AGAIN) => launch(name),
        Some(LACKS_TREE) => prepare(output.stdout.lines().last().unwrap_or_default()).and_then(|()| launch(name)),
        _ => Err(format!("{}{}", output.stdout, output.stderr).into()),
    }
}

fn isolated() -> Command {
    let mut command = Command::new("setpriv");
    command.args(["--pdeathsig", "KILL", "unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork"]);
    // A shell is process 1, to reap orphans.
    command.args(["--kill-child", "--mount-proc", "sh", "-c", r#"umask 022; "$0" "$@"; exit"#]);
    command.arg(env::current_exe().unwrap()).stdin(Stdio::null());
    command.env("HOME", format!("{FOLDER}/home")).env("TMPDIR", format!("{FOLDER}/tmp")).env("RUST_BACKTRACE", "0");
    for name in ["SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "TMUX", "http_proxy", "https_proxy", "all_proxy"] {
        command.env_remove(name);
    }
    command
}
