//! Lines, blocks and keys of files that others write too.

use super::{block, converge, listing};
use crate::support::Project;

const EDITS: &str = r#"
    files.line { path = at "list", line = "theirs" }
    files.line { path = at "list", line = "ours" }
    files.block { path = at "list", content = "one\ntwo" }
    files.ini { path = at "a.ini", section = "old", key = "added", value = "x # y", dialect = "mysql" }
    files.ini { path = at "a.ini", section = "new", key = "added", value = { 1, 2 }, dialect = "mysql" }
    files.json { path = at "a.json", key = "old.added", value = { z = 1.5, a = { true, json.null } } }
    files.json { path = at "a.json", key = "new.deep.added", value = json.list {} }"#;

#[test]
fn a_shared_file_is_as_it_was_once_its_parts_are_removed() {
    let project = Project::local();
    project.write("out/list", "theirs\r\n");
    project.write("out/a.ini", "[old]\nkey = 1\n");
    project.write("out/a.json", "{\n  \"old\": {\n    \"key\": 1\n  }\n}\n");
    let before = project.sh("cat out/*");
    converge(&project, &block(EDITS));
    converge(&project, &block("")).expect_no_text("stays");
    assert_eq!(project.sh("cat out/*"), before);
}

#[test]
fn a_file_that_was_made_for_its_parts_goes_with_them() {
    let project = Project::local();
    converge(&project, &block(EDITS));
    converge(&project, &block("")).expect_no_text("stays");
    assert_eq!(listing(&project), "");
}

#[test]
fn a_part_that_someone_has_changed_stays() {
    let project = Project::local();
    converge(&project, &block(EDITS));
    project
        .sh("cd out; sed -i 's/two/three/' list; echo ours >>list; sed -i 's/=2/=3/' a.ini; sed -i 's/1.5/2/' a.json");
    converge(&project, &block("")).expect_text("it has been changed since").expect_text("are the same");
    assert_eq!(project.read("out/list"), "ours\n# BEGIN DEPLOY BLOCK\none\nthree\n# END DEPLOY BLOCK\nours\n");
    assert_eq!(project.read("out/a.ini"), "[new]\nadded=3\n");
    assert_eq!(project.sh("tr -d ' \n' <out/a.json"), r#"{"old":{"added":{"a":[true,null],"z":2}}}"#);
}

#[test]
fn a_line_stays_owned_when_its_value_changes_and_a_foreign_one_never_is() {
    let project = Project::local();
    project.write("out/conf", "user 1\n");
    let lines = |value| {
        let line = |key| format!("files.line {{ path = at 'conf', line = '{key} {value}', match = '^{key} ' }}");
        block(&(line("user") + &line("port")))
    };
    converge(&project, &lines(2));
    converge(&project, &lines(3)).expect_statuses(&["executed-changed", "executed-changed"]);
    converge(&project, &block(""));
    assert_eq!(project.read("out/conf"), "user 3\n");
}
