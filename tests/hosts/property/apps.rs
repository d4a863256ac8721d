//! A role that is called several times, inside blocks that set its folder and its user. Each app whose file changed
//! must be restarted, as its own user and in its own folder, and no other.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use super::draw::{Dice, folder};
use super::files::ROOT;
use crate::support::Run;
use crate::support::lab::{Host, Lab};

const FOLDERS: [&str; 2] = ["a", "b"];
const USERS: [&str; 2] = ["ops", "pw"];
const METHODS: [&str; 2] = ["_sudo_user", "_su_user"];
const CONTENT: &str = "new";

/// The common arguments of one block, or of the role's call.
struct Layer {
    chdir: Option<&'static str>,
    method_and_user: Option<(&'static str, &'static str)>,
}

/// Calls that come to the same settings are one app.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct App {
    folder: &'static str,
    method: Option<&'static str>,
    user: &'static str,
}

struct Call {
    /// From the outermost block to the call itself.
    layers: Vec<Layer>,
    /// What its file holds at the start.
    start: Option<&'static str>,
    uses_own_operation: bool,
    flushes: bool,
}

impl Call {
    fn draw(dice: &mut Dice) -> Self {
        let layer = |dice: &mut Dice| Layer {
            chdir: dice.sometimes(2, |dice| dice.pick(&FOLDERS)),
            method_and_user: dice.sometimes(2, |dice| (dice.pick(&METHODS), dice.pick(&USERS))),
        };
        Self {
            layers: (0..=dice.below(3)).map(|_| layer(dice)).collect(),
            start: dice.pick(&[None, Some("old"), Some(CONTENT), Some(CONTENT)]),
            uses_own_operation: dice.one_in(2),
            flushes: dice.one_in(5),
        }
    }

    /// The innermost layer that names a folder decides it. So does the one that names a user, for the method too.
    fn app(&self) -> App {
        let inward = || self.layers.iter().rev();
        let (method, user) = inward().find_map(|layer| layer.method_and_user).unzip();
        let folder = inward().find_map(|layer| layer.chdir).unwrap_or(FOLDERS[0]);
        App { folder, method, user: user.unwrap_or("root") }
    }

    fn changes(&self) -> bool {
        self.start != Some(CONTENT)
    }
}

struct Case {
    seed: u64,
    calls: Vec<Call>,
}

impl Case {
    fn draw(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        Self { seed, calls: (0..2 + dice.below(3)).map(|_| Call::draw(&mut dice)).collect() }
    }

    /// Each call with the path of its file.
    fn files(&self) -> impl Iterator<Item = (&Call, String)> {
        self.calls
            .iter()
            .zip(0..)
            .map(|(call, n)| (call, format!("{}/{}/conf{n}", folder(self.seed), call.app().folder)))
    }

    fn setup(&self) -> String {
        let (top, folders) = (folder(self.seed), FOLDERS.join(" "));
        let mut text = format!("mkdir -p {top}; cd {top}; mkdir -m 777 {folders}; install -m 666 /dev/null restarts\n");
        for (call, path) in self.files() {
            if let Some(start) = call.start {
                text += &format!("printf {start} >{path}; chown {0}:{0} {path}; chmod 600 {path}\n", call.app().user);
            }
        }
        text
    }

    fn script(&self) -> String {
        let top = folder(self.seed);
        let common = |layer: &Layer| {
            let chdir = layer.chdir.map(|name| format!("_chdir = '{top}/{name}', "));
            let user = layer.method_and_user.map(|(method, user)| format!("{method} = '{user}', "));
            chdir.into_iter().chain(user).collect::<String>()
        };
        let mut text = format!("with({{ _chdir = '{top}/{}' }}, function()\n", FOLDERS[0]);
        for (number, call) in self.calls.iter().enumerate() {
            let (own, blocks) = call.layers.split_last().unwrap();
            let arguments = format!("top = '{top}', file = 'conf{number}', own = {}", call.uses_own_operation);
            let in_block = |body, block| format!("with({{ {}}}, function() {body} end)", common(block));
            text += &blocks.iter().rfold(format!("app {{ {}{arguments} }}", common(own)), in_block);
            text += if call.flushes { " flush_handlers()\n" } else { "\n" };
        }
        text + "end)\n"
    }

    /// Each flush restarts the apps that changed since the one before, once each.
    fn restarts(&self) -> Vec<String> {
        let between_flushes = self.calls.split_inclusive(|call| call.flushes);
        let changed =
            |calls: &[Call]| calls.iter().filter(|call| call.changes()).map(Call::app).collect::<BTreeSet<_>>();
        between_flushes.flat_map(changed).map(|app| format!("{} in {}", app.user, app.folder)).collect()
    }

    fn fault(&self, host: &Host, plan: &Run, run: &Run) -> Option<String> {
        for (number, (call, path)) in self.files().enumerate() {
            let name = format!("{} conf{number}", folder(self.seed));
            let status = |run: &Run| {
                let operation = run.operations_of(0).iter().find(|operation| operation["name"] == name);
                operation.unwrap()["status"].as_str().unwrap().to_owned()
            };
            let statuses = [status(plan), status(run)];
            if statuses != if call.changes() { ["will-change", "executed-changed"] } else { ["no-change", "skipped"] } {
                return Some(format!("{path} was {statuses:?}"));
            }
            let uid = host.sh(&format!("id -u {}", call.app().user));
            let found = host.exists(&path).then(|| (host.read(&path), host.metadata(&path)));
            let found = found.map(|(text, file)| format!("{text} {} {:o}", file.uid(), file.mode() & 0o777));
            let wanted = format!("{CONTENT} {} 600", uid.trim());
            if found.as_ref() != Some(&wanted) {
                return Some(format!("the content, owner and mode of {path} are {found:?}, not {wanted:?}"));
            }
        }
        let log = host.read(&format!("{}/restarts", folder(self.seed)));
        let (mut found, mut wanted) = (log.lines().collect::<Vec<_>>(), self.restarts());
        found.sort();
        wanted.sort();
        (found != wanted).then(|| format!("the restarts were {found:?}, not {wanted:?}"))
    }
}

/// A description of each case that went wrong.
pub fn try_together(lab: &Lab, host: &Host, seeds: &[u64]) -> Vec<String> {
    let cases: Vec<Case> = seeds.iter().copied().map(Case::draw).collect();
    host.sh(&format!("rm -rf {ROOT}\n{}", cases.iter().map(Case::setup).collect::<String>()));
    let project = lab.project(&[host]);
    project.write("operations/own/file.lua", include_str!("own_file.lua"));
    project.write("roles/app.lua", include_str!("app_role.lua"));
    let script = format!("local app = require 'roles.app'\n{}", cases.iter().map(Case::script).collect::<String>());

    let plan = project.plan(&script);
    let run = project.run(&script);
    let faults = cases.iter().filter_map(|case| {
        let fault = case.fault(host, plan.expect_ok(), run.expect_ok())?;
        Some(format!(
            "== DEPLOY_TEST_SEED={} DEPLOY_TEST_CASES=1\n{fault}\n{}{}",
            case.seed,
            case.setup(),
            case.script()
        ))
    });
    let faults: Vec<String> = faults.collect();
    // These name no seed, so they must not hide a fault that does.
    if faults.is_empty() {
        assert_eq!(plan.statuses().len(), run.statuses().len(), "the plan had other restarts\n{plan}\n{run}");
        let again = project.run(&script);
        assert!(again.expect_ok().statuses().iter().all(|status| *status == "skipped"), "{again}");
    }
    faults
}
