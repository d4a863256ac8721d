//! A download without a checksum follows its address. The conformance cases have each tool.

use crate::support::{HttpServer, Project};

fn script(url: &str) -> String {
    format!(
        r#"local restart = handler("restart", function()
          server.shell {{ commands = "echo >>" .. host.data.out .. "/restarts" }}
        end)
        files.download {{ src = "{url}", dest = host.data.out .. "/tool", _notify = restart }}"#
    )
}

#[test]
fn a_new_signature_restarts_nothing_and_is_not_remembered() {
    let (project, server) = (Project::local(), HttpServer::start());
    for signature in ["hush-one", "hush-two"] {
        let script = script(&server.put(&format!("/tool?signature={signature}"), "1.0"));
        project.run(&script).expect_ok().expect_no_text("hush");
        project.run(&script).expect_ok();
    }
    assert_eq!((project.read("out/restarts").as_str(), server.requests().len()), ("\n", 2));
    project.sh(&format!("cd {:?}; grep -q '\"format\"' memos/* && ! grep -r hush .", project.state_dir()));
}

#[test]
fn a_download_that_was_undone_is_made_again() {
    let (project, server) = (Project::local(), HttpServer::start());
    project.run(&script(&server.put("/1", "1.0"))).expect_ok();
    let second = script(&server.put("/2", "2.0"));
    project.run(&second).expect_ok();
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!(project.read("out/tool"), "1.0");
    project.run(&second).expect_ok();
    assert_eq!(project.read("out/tool"), "2.0");
}
