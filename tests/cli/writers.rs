//! Edits while another program writes the same file, at the worst moments.

use crate::support::Project;

/// Stands in for `mv`, and appends to the log just before or after the nth rename onto it.
const MEDDLER: &str = r#"#!/bin/sh
PATH=${PATH#*:}
for last; do :; done
case $last in */out/log) ;; *) exec mv "$@" ;; esac
echo >>"$last.renames"
turn=$(($(wc -l <"$last.renames")))
case $turn in 1 | 4) echo "before $turn" >>"$last" ;; esac
mv "$@" || exit
case $turn in 4 | 7) echo "after $turn" >>"$last" ;; esac
"#;

#[test]
fn appends_just_before_and_after_a_rename_all_survive() {
    let project = Project::local();
    project.write("out/log", "").write_executable("bin/mv", MEDDLER);
    let search_path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    let project = project.env("PATH", search_path);
    let script = r#"for i = 1, 5 do files.line { path = host.data.out .. "/log", line = "ours " .. i } end"#;
    project.run(script).expect_ok().expect_statuses(&["executed-changed"; 5]);
    assert_eq!(
        project.read("out/log"),
        "before 1\nours 1\nbefore 4\nafter 4\nours 2\nours 3\nafter 7\nours 4\nours 5\n"
    );
}
