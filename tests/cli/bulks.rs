//! Many file actions made together, while another program gets in the way, a flush fails or the shell dies.

use crate::support::Project;

const SYNC: &str = r#"files.sync { src = "site", dest = "out", delete = true }"#;
const LIST: &str = "cd out; find . -name '.deploy-*'; grep -r '' . | sort";
const OLD: &str = "./a/1:old\n./b/1:old\n./b/2:old\n./c/1:old\n./c/gone:old";
const NEW: &str = "./a/1:new\n./a/2:new\n./b/1:new\n./b/2:new\n./c/1:new\n./d/1:new";

/// The first call of `program` whose arguments match `pattern` runs `text` in `out`, where `real` makes the call.
fn project(program: &str, pattern: &str, text: &str) -> Project {
    let project = Project::local();
    project.sh("umask 022; mkdir -p site/a site/b site/c site/d out/a out/b out/c
                (cd site; echo new | tee a/1 a/2 b/1 b/2 c/1 d/1); cd out; echo old | tee a/1 b/1 b/2 c/1 c/gone");
    let (real, out) = (project.sh(&format!("command -v {program}")), project.path("out"));
    let stand_in = format!(
        "#!/bin/sh\ncase $* in {pattern}) ;; *) exec {real} \"$@\" ;; esac\n\
         rm \"$0\"; PATH=${{PATH#*:}}; from=$PWD; real() {{ (cd \"$from\"; {real} \"$@\"); }}; cd {out:?}\n{text}\n"
    );
    project.write_executable(&format!("bin/{program}"), &stand_in);
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    project.env("PATH", path)
}

fn undo(project: &Project) {
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
}

#[test]
fn what_is_appended_just_before_or_after_a_rename_survives() {
    let project = project("mv", "-f*/out/b/", r#"echo before >>b/1; real "$@"; echo after >>b/1"#);
    let script = r#"for _, name in ipairs { "a/1", "b/1", "b/2", "c/1" } do files.line { path = "out/" .. name, line = "ours" } end"#;
    project.run(script).expect_ok().expect_statuses(&["executed-changed"; 4]);
    assert!(!project.exists("bin/mv"));
    assert_eq!(project.sh("cd out; cat b/1 a/1 b/2 c/1"), "old\nbefore\nafter\nours\nold\nours\nold\nours\nold\nours");
    undo(&project);
    assert_eq!(project.sh(LIST), OLD.replace("./b/1:old", "./b/1:after\n./b/1:before\n./b/1:old"));
}

#[test]
fn a_link_that_appears_is_neither_followed_nor_replaced_and_no_later_call_goes_ahead() {
    let project = project("ln", "*/3*/out/a/", r#"ln -s ../c/1 a/3; real "$@""#);
    project.write("new/3", "new\n");
    let script = r#"files.put { dest = "out/a/2", content = "new\n" }
                    files.copy { src = "new/3", to = "out/a/3" }
                    files.put { dest = "out/a/4", content = "new\n" }"#;
    project.run(script).expect_code(1).expect_text("is a link");
    assert_eq!(project.sh("cd out; ls -A a; readlink a/3; cat c/1 a/2"), "1\n2\n3\n../c/1\nold\nnew");
    undo(&project);
    assert_eq!(project.sh("ls -A out/a"), "1\n3");
}

#[test]
fn a_folder_that_appears_is_not_replaced() {
    let project = project("mv", "-n*", r#"mkdir d; ls -di d >../inode; real "$@""#);
    project.run(SYNC).expect_ok().expect_statuses(&["executed-changed"]);
    assert_eq!(project.sh(LIST), NEW);
    assert_eq!(project.sh("cd out; ls -di d"), project.read("inode").trim());
}

#[test]
fn after_a_shell_dies_midway_undo_gives_the_old_files_and_a_run_the_new() {
    for is_undone in [true, false] {
        let project = project("mv", "-f*/out/b/", r#"real "$@"; kill -9 $PPID"#);
        project.run(SYNC).expect_code(1);
        assert_eq!(project.sh("cd out; cat b/1 c/1"), "new\nold");
        if is_undone {
            undo(&project);
        } else {
            project.run(SYNC).expect_ok();
        }
        assert_eq!(project.sh(LIST), if is_undone { OLD } else { NEW });
    }
}

#[test]
fn nothing_is_renamed_in_unless_it_is_flushed_and_a_failed_last_flush_fails_the_call() {
    let failing = "echo 'sync: Input/output error' >&2; exit 1";
    let unflushed = project("sync", "*.deploy-0*", failing);
    unflushed.run(SYNC).expect_code(1).expect_text("may not be on the disk");
    assert_eq!(unflushed.sh(LIST), OLD);

    let calls =
        r#"for _, name in ipairs { "a/1", "b/1", "c/1" } do files.put { dest = "out/" .. name, content = "new" } end"#;
    for script in [SYNC, calls] {
        let project = project("sync", "*/out/c/*/out/a/", failing);
        let run = project.run(script);
        assert!(
            run.expect_code(1).expect_text("may not be on the disk").statuses().iter().all(|it| *it == "failed"),
            "{run}"
        );
        undo(&project);
        assert_eq!(project.sh(LIST), OLD);
    }
}

#[test]
fn a_backup_that_is_parted_from_its_file_leaves_the_other_backups_alone() {
    let project = project("mv", "-f*/out/b/", "kill -9 $PPID");
    project.sh("echo other >out/a/1.copy");
    let script = r#"for _, name in ipairs { "a/1.copy", "b/1", "a/1" } do files.put { dest = "out/" .. name, content = "new" } end"#;
    project.run(script).expect_code(1);
    project.run(script).expect_ok();
    assert_eq!(project.sh(&format!("cat {:?}/undo/*/*.bulk/.deploy-0/1.copy", project.state_dir())), "other");
}

#[test]
fn a_change_of_modes_removes_what_a_dead_shell_left() {
    let project = project("mv", "-f*/out/b/", "kill -9 $PPID");
    project.run(SYNC).expect_code(1);
    project.sh("cd out/c; touch x y z");
    let script =
        r#"for _, name in ipairs { "x", "y", "z" } do files.file { path = "out/c/" .. name, mode = "750" } end"#;
    project.run(script).expect_ok();
    assert_eq!(project.sh("find out -name '.deploy-*'"), "");
}

#[test]
fn a_folder_is_closed_before_the_files_in_it_are_opened() {
    let project = project("chmod", "*644*", r#"stat -c %a b >../seen; real "$@""#);
    project.sh("chmod 600 out/b/*");
    let script = r#"files.directory { path = "out/b", mode = "700" }
                    for _, name in ipairs { "1", "2" } do files.file { path = "out/b/" .. name, mode = "644" } end"#;
    project.run(script).expect_ok();
    assert_eq!(project.sh("cat seen; stat -c %a out/b/*"), "700\n644\n644");
}
