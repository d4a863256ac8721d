//! Which script settles a handler that a host owes.

use crate::support::{Project, Run};

fn script(app: &str, notifier: &str) -> String {
    format!(
        r#"local restart = handler("restart", function() server.shell {{ commands = "echo " .. {app} .. " >> out/log" }} end)
           files.put {{ dest = "out/" .. {notifier}, content = "new", _notify = restart }}
           server.shell {{ commands = "test -e out/ready" }}"#
    )
}

fn run(project: &Project, file: &str, flags: &[&str]) -> Run {
    project.deploy(&[&["run", "inventory.lua", file, "--yes"], flags].concat())
}

/// `file` has changed out/shop and failed before its handler.
fn owing(project: &Project, file: &str, flags: &[&str]) {
    run(project, file, flags).expect_code(1).expect_text("still owes");
    project.write("out/ready", "").write("out/log", "").write("out/blog", "new");
}

#[test]
fn a_handler_of_the_same_name_in_another_script_leaves_the_debt() {
    for (shop, blog) in [("shop/deploy.lua", "blog/deploy.lua"), ("shop.lua", "blog.lua")] {
        let project = Project::local();
        project.write(shop, script("'shop'", "'shop'")).write(blog, script("'blog'", "'blog'"));
        owing(&project, shop, &[]);
        run(&project, blog, &[]).expect_ok().expect_text("of another script");
        project.sh("rm out/blog");
        for file in [blog, shop, shop] {
            run(&project, file, &[]).expect_ok();
        }
        assert_eq!(project.read("out/log"), "blog\nshop\n");
        assert_eq!(project.sh("ls ../state/owed"), "");
    }
}

#[test]
fn a_script_that_shares_the_call_runs_its_handler_once_and_leaves_the_debt() {
    let project = Project::local();
    project.write("shop.lua", script("'shop'", "'shop'")).write("blog.lua", script("'blog'", "'shop'"));
    owing(&project, "shop.lua", &[]);
    for file in ["blog.lua", "blog.lua", "shop.lua", "shop.lua", "blog.lua"] {
        run(&project, file, &[]).expect_ok();
    }
    assert_eq!(project.read("out/log"), "blog\nshop\n");
    assert_eq!(project.sh("ls ../state/owed"), "");
}

#[test]
fn the_same_script_with_another_apps_data_leaves_the_debt() {
    let project = Project::local();
    project.write("deploy.lua", script("host.data.app", "host.data.app"));
    owing(&project, "deploy.lua", &["--data", "app=shop"]);
    for app in ["app=blog", "app=blog", "app=shop", "app=shop"] {
        run(&project, "deploy.lua", &["--data", app]).expect_ok();
    }
    assert_eq!(project.read("out/log"), "blog\nshop\n");
}

#[test]
fn another_checkout_settles_the_debt() {
    let (same, edited) = (script("'shop'", "'shop'"), script("'shop'", "'blog'"));
    for (origins, mended) in [(None, &same), (Some(["git@example.org:a/b.git", "https://example.org/a/b"]), &edited)] {
        let project = Project::local();
        project.write("laptop/deploy.lua", &same).write("ci/deploy.lua", mended);
        for (folder, origin) in ["laptop", "ci"].into_iter().zip(origins.into_iter().flatten()) {
            project.sh(&format!("git init -q {folder} && git -C {folder} remote add origin {origin}"));
        }
        owing(&project, "laptop/deploy.lua", &[]);
        run(&project, "ci/deploy.lua", &[]).expect_ok();
        assert_eq!((project.read("out/log"), project.sh("ls ../state/owed")), ("shop\n".into(), "".into()));
    }
}
