//! `deploy init`.

use crate::support::Project;

#[test]
fn a_new_project_checks_runs_and_touches_only_its_folder() {
    let project = Project::new();
    project.deploy(&["init", "my site"]).expect_ok().expect_text("cd 'my site'");
    project.deploy(&["check", "my site/inventory.lua"]).expect_ok().expect_no_text("warning");
    let run = || project.deploy(&["run", "my site/inventory.lua", "--yes"]);
    run().expect_ok().expect_statuses(&["executed-changed"; 3]);
    run().expect_ok().expect_statuses(&["skipped"; 2]);
    assert!(project.read("my site/out/app.conf").contains("port = 8080\n"));
    assert_eq!(project.sh("ls -A; ls -A ~"), "my site");
}

#[test]
fn nothing_is_written_beside_another_s_script() {
    let project = Project::new();
    project.write("deploy.lua", "-- mine").deploy(&["init"]).expect_code(2).expect_text("--editor");
    assert_eq!(project.sh("ls -A; cat deploy.lua"), "deploy.lua\n-- mine");
}

#[test]
fn the_editor_s_types_are_refreshed_and_its_settings_kept() {
    let project = Project::new();
    project.write(".luarc.json", "{}").deploy(&["init", "--editor"]).expect_ok().expect_text("workspace.library");
    assert!(!project.read(".deploy/types/operations.lua").contains("alternatives.choice"));
    project.copy_from("examples/reuse").deploy(&["init", "--editor"]).expect_ok();
    assert!(project.read(".deploy/types/operations.lua").contains("function alternatives.choice(args)"));
    assert!(project.read(".deploy/types/facts.lua").contains("function facts.alternatives.link(link)"));
    assert_eq!(project.read(".luarc.json"), "{}");
}
