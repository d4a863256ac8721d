//! What an earlier release stored still opens. The samples are never written again; a new format gets new ones.

use crate::support::Project;

fn with_sample(name: &str) -> Project {
    let project = Project::local();
    project.copy_from(&format!("tests/fixtures/{name}"));
    project
}

/// The state of a run that was killed after it had written `changed` and its job had ended, and before its handler.
fn after_a_killed_run(format: u32, changed: &str) -> Project {
    let project = with_sample(&format!("format-{format}/host-state"));
    project.write(changed, "new\n").write("out/go", "").sh(r#"chmod 644 out/*
           for file in $(find state -name log -o -name 1.path); do
             text=$(sed "s|@SITE@|$PWD|; s|@OWNER@|$(id -u):$(id -g)|g" "$file") && printf '%s\n' "$text" > "$file"
           done
           chmod -R go= state && mv state .."#);
    project
}

#[test]
fn a_format_1_handler_is_run_and_its_job_is_not_started_again() {
    let project = after_a_killed_run(1, "out/conf");
    project.deploy(&["run", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!(project.read("out/log"), "restart\n");
    assert_eq!(project.read("out/guarded"), "migrated\n");
    assert_eq!(project.sh("find ../state/owed ../state/jobs -mindepth 1"), "");
}

#[test]
fn a_format_1_journal_is_undone() {
    let project = after_a_killed_run(1, "out/conf");
    project
        .deploy(&["undo", "inventory.lua", "--yes"])
        .expect_ok()
        .expect_text("cannot undo the command: echo migrate");
    assert_eq!(project.read("out/conf"), "old\n");
}

#[test]
fn a_later_formats_handler_runs_for_the_declaration_that_was_notified_and_its_job_is_not_started_again() {
    for format in [2, 3] {
        let project = after_a_killed_run(format, "out/b");
        project.write("out/a", "new\n").deploy(&["run", "inventory.lua", "--yes"]).expect_ok();
        assert_eq!(project.read("out/log"), "restart b\n");
        assert_eq!(project.sh("find ../state/owed ../state/jobs -mindepth 1"), "");
    }
}

#[test]
fn undoing_a_journal_runs_the_declaration_that_it_names() {
    let project = after_a_killed_run(2, "out/b");
    project.sh("rm ../state/owed/*");
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert!(!project.exists("out/b"));
    assert_eq!(project.read("out/log"), "restart b\n");
}

#[test]
fn a_format_1_journal_with_a_download_is_not_undone_by_half() {
    let project = after_a_killed_run(1, "out/conf");
    let note = r#"note {"format":1,"command":"download /srv/app with curl"}"#;
    project.sh(&format!("for log in ../state/undo/*/log; do echo '{note}' >>$log; done"));
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_code(1).expect_text("nothing is restored");
    assert_eq!(project.read("out/conf"), "new\n");
}

#[test]
fn a_format_2_journal_is_undone_with_its_archive_and_its_handler() {
    let project = with_sample("format-2/undo-log");
    project.sh(r#"mkdir out/app; echo new | tee out/conf out/app/code out/app/added; chmod 644 out/conf out/app/*
                  sed -i "s|@SITE@|$PWD|g; s|@OWNER@|$(id -u):$(id -g)|g" state/undo/*/log
                  chmod -R go= state && mv state .."#);
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!((project.read("out/live"), project.exists("out/app/added")), ("old\nold\n".into(), false));
}

#[test]
fn a_format_3_journal_is_undone_with_the_change_that_it_only_began() {
    let project = with_sample("format-3/undo-log");
    project.sh(r#"echo new | tee out/conf out/added; chmod 644 out/*
                  sed -i "s|@SITE@|$PWD|g; s|@OWNER@|$(id -u):$(id -g)|g" state/undo/*/log
                  chmod -R go= state && mv state .."#);
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!((project.read("out/conf"), project.exists("out/added")), ("old\n".into(), false));
}

#[test]
fn a_format_4_journal_is_undone_from_the_backups_that_it_names() {
    let project = with_sample("format-4/undo-log");
    project.sh(r#"echo new | tee out/conf out/added; chmod 644 out/*
                  sed -i "s|@SITE@|$PWD|g; s|@OWNER@|$(id -u):$(id -g)|g" state/undo/*/log
                  chmod -R go= state && mv state .."#);
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!(project.sh("cd out; grep '' *"), "conf:old\ngone:old");
}

#[test]
fn a_format_1_recording_is_replayed() {
    let plan = with_sample("format-1/recording").deploy(&["plan", "inventory.lua", "--replay", "facts.json"]);
    plan.expect_ok().expect_statuses(&["will-change"]).expect_text(" kept").expect_text("+name=web1");
}

#[test]
fn a_format_1_list_of_hosts_is_an_inventory() {
    let (project, sample) = (Project::new(), include_str!("../fixtures/format-1/hosts.json"));
    let listed = project.write("hosts.json", sample).deploy(&["hosts", "hosts.json", "--json"]).expect_ok().json();
    let sample: serde_json::Value = serde_json::from_str(sample).unwrap();
    assert_eq!(listed["_meta"]["hostvars"], sample["_meta"]["hostvars"]);
    assert_eq!([&listed["web"], &listed["db"]], [&sample["web"], &sample["db"]]);
}

#[test]
fn a_format_1_secret_opens_and_names_its_recipients() {
    let project = with_sample("format-1/secret").env("DEPLOY_AGE_KEY_FILE", "key.txt").env("EDITOR", "echo more >>");
    project.deploy(&["secret", "edit", "token.age"]).expect_ok().expect_text("2 recipients");
    assert_eq!(project.deploy(&["secret", "decrypt", "token.age"]).expect_ok().stdout, "sample\nmore\n");
}

#[test]
fn a_format_4_record_has_its_work_folder_removed() {
    let project = with_sample("format-4/work");
    project.sh(r#"mkdir -p out/.deploy-0123456789ab/all ../state/owed; chmod 700 ../state
                  name=$(printf %s "$PWD/out/.deploy-0123456789ab" | sha256sum | cut -c 1-32)
                  sed "s|@SITE@|$PWD|; s|@USER@|$(id -nu)|" record >"../state/owed/$name""#);
    project.run("files.directory { path = host.data.out }").expect_statuses(&["skipped"]).expect_no_text("warning:");
    assert_eq!(project.sh("find out ../state/owed -mindepth 1"), "");
}

#[test]
fn a_format_5_record_has_its_file_removed_and_its_handler_run() {
    let project = with_sample("format-5/owned");
    project.sh(r#"printf 'old\n' >out/conf; mkdir -p ../state/owned; chmod 700 ../state
                  key=$(printf 'files.path\0%s' "$PWD/out/conf" | sha256sum | cut -c 1-32)
                  place=$(printf %s "$PWD/deploy.lua" | sha256sum | cut -c 1-20)
                  sed "s|@SITE@|$PWD|g; s|@KEY@|$key|; s|@PLACE@|$place|" record >"../state/owned/$key""#);
    project.deploy(&["run", "inventory.lua", "--yes"]).expect_ok().expect_no_text("warning:");
    assert_eq!(project.sh("find out ../state/owned -mindepth 1"), "out/reloaded");
}
