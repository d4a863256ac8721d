//! A call must cost the controller no more in a long script than in a short one. See docs/testing.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mlua::{Lua, Table, Value};

use crate::conformance::case::{self, Case, Step};
use crate::conformance::fields::Fields;
use crate::conformance::procedure::Scene;
use crate::support::Run;
use crate::support::cache::repository;
use crate::support::lab::Lab;
use crate::support::lab::runner::{self, Test};

/// The calls that the second size adds to the first are compared with those that the third adds to the second. The
/// first leaves out what any script costs.
const SIZES: [u32; 3] = [4, 16, 40];
/// For a cost that levels off only later: a fact of up to 32 values is copied whole, a call that needs a read of its
/// own has the next 24 looked at too, and only the first 32 new accounts need no further read.
const LONG_SIZES: [u32; 3] = [36, 50, 70];
/// Every `n` has three digits, so that all calls are of one size.
const FIRST_N: u32 = 101;
const MOST_GROWTH: f64 = 1.05;
/// Lua's instructions are counted by the thousand in each thread, which leaves this much open for each call.
const ROUNDING: f64 = 260.0;
/// Lower, so that a case near the bound does not fail both ways in turn.
const LEAST_KNOWN_GROWTH: f64 = 1.02;
const COUNTS_WORK: &[&str] = &["-vv"];

#[derive(Clone)]
struct Growth {
    case: Case,
    /// Lua text that uses `n`.
    call: String,
    /// Lua text around the loop of calls, which is `...` in it.
    within: Option<String>,
    /// Shell text for the host, run for each `$n` up to `$last`.
    each: Option<String>,
    sizes: [u32; 3],
    /// Whether it is executed too, and if so whether that is slow.
    run: Option<bool>,
    /// Why it is known to grow, from the plan on or only in a run.
    quadratic: Option<String>,
    quadratic_run: Option<String>,
}

pub fn tests() -> Vec<Test> {
    if runner::current().is_some_and(|name| !name.starts_with("growth::")) {
        return Vec::new();
    }
    let mut tests = vec![Test::new("growth::every_operation_has_a_case".into(), |_| every_operation_has_a_case())];
    for growth in cases() {
        let name = growth.case.name.replace('.', "::").replace(' ', "_");
        let slow = growth.case.is_slow_on(&growth.case.hosts[0]) || growth.quadratic.is_some();
        if let (Some(slow_run), own) = (growth.run, growth.clone()) {
            let slow = slow || slow_run || own.quadratic_run.is_some();
            tests.push(Test::new(format!("growth::{name}::executed"), move |lab| own.executed(lab)).slow_if(slow));
        }
        tests.push(Test::new(format!("growth::{name}::planned"), move |lab| growth.planned(lab)).slow_if(slow));
    }
    tests
}

impl Growth {
    fn scene(&self, lab: &Lab) -> Scene<'_> {
        let scene = Scene::new(lab, &self.case, &self.case.hosts[0]);
        scene.arrange(&self.case.steps[0].1);
        scene
    }

    /// Gives the script, and readies a host that has `before` calls' worth of things for it.
    fn grow(&self, scene: &Scene, before: u32, size: u32) -> String {
        let (first, last) = (FIRST_N + before, FIRST_N + size - 1);
        let setup =
            self.each.as_ref().map(|each| format!("last={last}; for n in $(seq {first} $last); do\n{each}\ndone"));
        scene.arrange(&Step { setup, ..Step::default() });
        let calls = format!("for n = {FIRST_N}, {last} do\n{}\nend", self.call);
        scene.fill(&self.within.as_deref().unwrap_or("...").replace("...", &calls))
    }

    fn planned(&self, lab: &Lab) {
        let (scene, mut before) = (self.scene(lab), 0);
        let plans = self.sizes.map(|size| {
            let script = self.grow(&scene, std::mem::replace(&mut before, size), size);
            let plan = scene.project.plan_with(&script, COUNTS_WORK);
            expect_calls(&plan, size, &["will-change", "may-change"]);
            work(&plan)
        });
        judge(self.sizes, &[("the plan", plans)], self.quadratic.as_deref());
    }

    fn executed(&self, lab: &Lab) {
        let counts = self.sizes.map(|size| {
            let scene = self.scene(lab);
            let script = self.grow(&scene, 0, size);
            let run = scene.project.run_with(&script, COUNTS_WORK);
            expect_calls(&run, size, &["executed-changed"]);
            let plan = scene.project.plan_with(&script, COUNTS_WORK);
            expect_calls(&plan, size, &["no-change"]);
            (work(&run), work(&plan))
        });
        let counts = [("the run", counts.map(|(run, _)| run)), ("the converged plan", counts.map(|(_, plan)| plan))];
        judge(self.sizes, &counts, self.quadratic.as_deref().or(self.quadratic_run.as_deref()));
    }
}

/// A case whose calls do something else measures the wrong thing.
#[track_caller]
fn expect_calls(run: &Run, size: u32, statuses: &[&str]) {
    let found = run.expect_ok().statuses();
    let count = found.iter().filter(|status| statuses.contains(status)).count();
    assert!(count >= size as usize, "{size} calls should be {statuses:?}, and they are {found:?}");
}

fn work(run: &Run) -> f64 {
    let count = run.stderr.lines().find_map(|line| line.strip_suffix(" steps of work")?.rsplit(' ').next());
    count.and_then(|count| count.parse().ok()).expect("-vv should give the count of work")
}

fn judge(sizes: [u32; 3], counts: &[(&str, [f64; 3])], known: Option<&str>) {
    let (mut grows, mut lines) = (false, Vec::new());
    for (what, work) in counts {
        let [early, late] = [0, 1].map(|at| (work[at + 1] - work[at]) / f64::from(sizes[at + 1] - sizes[at]));
        grows |= late > if known.is_some() { early * LEAST_KNOWN_GROWTH } else { early * MOST_GROWTH + ROUNDING };
        lines.push(format!("in {what} an early call costs {early:.0} steps and a late one {late:.0}"));
    }
    let figures = lines.join("; ");
    println!("{figures}");
    match (grows, known) {
        (false, None) => {}
        (true, None) => panic!("it is quadratic: {figures}"),
        (true, Some(why)) => runner::not_run(&format!("known to be quadratic, since {why}: {figures}")),
        (false, Some(_)) => panic!("it is no longer quadratic, so say so in its case: {figures}"),
    }
}

fn every_operation_has_a_case() {
    let folder = repository().join("operations");
    let names = lua_files(&folder)
        .into_iter()
        .map(|file| file.strip_prefix(&folder).unwrap().with_extension("").to_string_lossy().replace('/', "."));
    let operations: BTreeSet<_> = names.filter(|name| !name.contains("._")).collect();
    let exempt: BTreeMap<String, String> = Lua::new().load(exemptions()).eval().unwrap();
    let calls = Vec::from_iter(cases().into_iter().map(|growth| growth.call));
    let has_case = |name: &&String| calls.iter().any(|call| call.starts_with(&format!("{name} {{")));
    let lacking = Vec::from_iter(operations.iter().filter(|name| !has_case(name) && !exempt.contains_key(*name)));
    assert!(lacking.is_empty(), "these have no case in tests/growth: {lacking:?}");
    let needless = Vec::from_iter(exempt.keys().filter(|name| has_case(name) || !operations.contains(*name)));
    assert!(needless.is_empty(), "these are exempt, but have a case or do not exist: {needless:?}");
}

fn exemptions() -> PathBuf {
    repository().join("tests/growth/exempt.lua")
}

fn lua_files(folder: &Path) -> BTreeSet<PathBuf> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().map(|entry| entry.path().to_owned());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "lua")).collect()
}

fn cases() -> Vec<Growth> {
    let files = lua_files(&repository().join("tests/growth")).into_iter().filter(|file| *file != exemptions());
    files.flat_map(|file| load(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))).collect()
}

/// The named fields of a list hold for all that is in it, which is cases or further lists.
fn load(file: &Path) -> mlua::Result<Vec<Growth>> {
    fn add(lua: &Lua, item: Value, outer: &Table, cases: &mut Vec<Growth>) -> mlua::Result<()> {
        let own = if let Value::Table(own) = item { own } else { lua.create_sequence_from([item])? };
        let fields = lua.create_table()?;
        for pair in outer.pairs::<Value, Value>().chain(own.pairs()) {
            let (key, value) = pair?;
            if key.is_string() {
                fields.set(key, value)?;
            }
        }
        match own.get(1)? {
            Value::String(call) if own.raw_len() == 1 => cases.push(read(lua, call.to_string_lossy(), fields)?),
            _ => own.sequence_values().try_for_each(|item| add(lua, item?, &fields, cases))?,
        }
        Ok(())
    }
    let (lua, mut cases) = (Lua::new(), Vec::new());
    add(&lua, lua.load(file).eval()?, &lua.create_table()?, &mut cases)?;
    Ok(cases)
}

fn read(lua: &Lua, call: String, table: Table) -> mlua::Result<Growth> {
    let words = call.split(' ').take(1).map(str::to_owned).chain(table.get::<Option<String>>("name")?);
    table.set("name", Vec::from_iter(words).join(" "))?;
    Fields::read(Value::Table(table), lua, |fields| {
        let run = match fields.take::<Value>("run")? {
            Value::Nil | Value::Boolean(false) => None,
            Value::Boolean(true) => Some(false),
            Value::String(word) if word == "slow" => Some(true),
            _ => return Err(mlua::Error::runtime("run: expected true, false or \"slow\"")),
        };
        Ok(Growth {
            run,
            call,
            sizes: if fields.or_default("long")? { LONG_SIZES } else { SIZES },
            each: fields.take("each")?,
            within: fields.take("within")?,
            quadratic: fields.take("quadratic")?,
            quadratic_run: fields.take("quadratic_run")?,
            case: Case::read(fields, |fields| Ok(vec![(String::new(), case::step(fields)?)]))?,
        })
    })
}
