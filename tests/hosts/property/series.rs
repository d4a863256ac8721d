//! Series of scripts whose `owned` blocks only create things. The host must end as a twin that ran only the last.

use super::draw::{Dice, folder};
use super::files::ROOT;
use crate::support::lab::{Host, Lab};

const SCRIPTS: usize = 4;
const BLOCKS: [&str; 2] = ["one", "other"];

/// `DIR` is the case's folder, `NAME` starts its accounts' names, and `N` is drawn anew for each script.
const CALLS: [&str; 20] = [
    "files.put { dest = 'DIR/a', content = 'N' }",
    "files.put { dest = 'DIR/deep/er/b', content = 'N' }",
    "files.file { path = 'DIR/deep/c' }",
    "files.directory { path = 'DIR/deep/er' }",
    "files.link { path = 'DIR/foreign/link', target = 'N' }",
    "files.line { path = 'DIR/list', line = 'lineN' }",
    "files.line { path = 'DIR/list', line = 'key N', match = '^key ' }",
    "files.line { path = 'DIR/foreign/list', line = 'lineN' }",
    "files.line { path = 'DIR/foreign/list', line = 'theirs' }",
    "files.block { path = 'DIR/list', content = 'blockN' }",
    "files.ini { path = 'DIR/deep/a.ini', section = 'sectionN', key = 'one', value = 1 }",
    "files.ini { path = 'DIR/deep/a.ini', section = 'section1', key = 'other', value = N }",
    "files.json { path = 'DIR/a.json', key = 'outerN.one', value = N }",
    "files.json { path = 'DIR/a.json', key = 'outer1.other', value = { N } }",
    "server.group { group = 'NAME-emptyN' }",
    "server.user { user = 'NAME-aN', ensure_home = false }",
    "server.group { group = 'NAME-team' } \
     server.user { user = 'NAME-b', groups = { 'NAME-team', 'NAME-oldN' }, append = true, ensure_home = false }",
    "server.group { group = 'NAME-team' } server.user { user = 'NAME-cN', group = 'NAME-team', ensure_home = false }",
    "server.group { group = 'NAME-team' } server.group_member { group = 'NAME-team', user = 'pw' }",
    "server.group_member { group = 'NAME-oldN', user = 'ops' }",
];

/// The order of a shared file's entries is that of their arrival, so it is not compared.
const LISTING: &str = r#"find . -printf '%p %y %m %u %l\n' | sort
    for file in $(find . -type f | sort); do
      echo "$file:"
      case $file in
        *.json) python3 -m json.tool --sort-keys --compact "$file" ;;
        *.ini) awk '/^\[/ { section = $0 } NF { print section $0 }' "$file" | sort ;;
        *) sort "$file" ;;
      esac
    done"#;

/// Ids depend on who came before, so only names are compared.
const ACCOUNTS: &str = r#"for user in $(cut -d: -f1 /etc/passwd | grep "^$name-" | sort); do echo "$user:$(id -gn $user)"; done
    grep "^$name-" /etc/group | sort | while IFS=: read -r group _ _ members; do
      echo "$group" $(echo "$members" | tr , '\n' | sort)
    done"#;

fn draw(seed: u64) -> Vec<String> {
    let mut dice = Dice::new(seed);
    let mut script = |is_last: bool| {
        // The last place is outside any block. What is there is never removed, so only the last script has it.
        let mut places = [String::new(), String::new(), String::new()];
        for call in CALLS {
            let Some(place) = dice.sometimes(2, |dice| dice.below(if is_last { 5 } else { 4 }) / 2) else { continue };
            let call = call.replace("NAME", &format!("s{seed}")).replace('N', dice.pick(&["1", "2"]));
            places[place] += &format!("  {}\n", call.replace("DIR", &folder(seed)));
        }
        let block = |(name, body)| format!("owned('{name} {seed}', function()\n{body}end)\n");
        let mut parts = Vec::from_iter(BLOCKS.iter().zip(&places).map(block).chain([places[2].clone()]));
        parts.rotate_left(dice.below(3));
        parts.concat()
    };
    (1..=SCRIPTS).map(|number| script(number == SCRIPTS)).collect()
}

/// A description of each case that went wrong.
pub fn try_together(lab: &Lab, seeds: &[u64]) -> Vec<String> {
    let series = Vec::from_iter(seeds.iter().copied().map(draw));
    let script = |number: usize| String::from_iter(series.iter().map(|scripts| &*scripts[number]));
    let run_from = |first: usize| {
        let host = lab.debian();
        let folders = Vec::from_iter(seeds.iter().map(|seed| folder(*seed))).join(" ");
        host.sh(&format!(
            "mkdir {ROOT}; for top in {folders}; do mkdir -p $top/foreign; echo theirs >$top/foreign/list; done"
        ));
        host.sh(&String::from_iter(
            seeds.iter().map(|it| format!("groupadd -U ops s{it}-old1; groupadd s{it}-old2; ")),
        ));
        let project = lab.project(&[&host]);
        for number in first..SCRIPTS {
            project.run(&script(number)).expect_ok().expect_no_text("planned as").expect_no_text("did not reach");
        }
        let again = project.plan(&script(SCRIPTS - 1));
        assert!(again.expect_ok().statuses().iter().all(|status| *status == "no-change"), "{again}");
        again.expect_no_text("a run will");
        host
    };
    let (host, twin) = (run_from(0), run_from(SCRIPTS - 1));
    let faults = seeds.iter().zip(&series).filter_map(|(seed, scripts)| {
        let listing = |host: &Host| host.sh(&format!("cd {}; name=s{seed}; {LISTING}; {ACCOUNTS}", folder(*seed)));
        let (found, wanted, scripts) = (listing(&host), listing(&twin), scripts.join("-- then\n"));
        (found != wanted)
            .then(|| format!("== DEPLOY_TEST_SEED={seed} DEPLOY_TEST_CASES=1\n{scripts}{found}\n-- and not\n{wanted}"))
    });
    faults.collect()
}
