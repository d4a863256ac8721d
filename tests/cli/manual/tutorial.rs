//! The tutorial's commands print what it shows.

use std::path::Path;

use crate::support::cache::repository;
use crate::support::{Project, output, quote};

#[test]
fn following_the_tutorial_gives_its_output() {
    let page = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let (mut script, mut shown) = (String::new(), String::new());
    for (language, block) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if language == "lua" && block.starts_with("-- At the end of deploy.lua") {
            script += &format!("printf %s {} >> deploy.lua\n", quote(block));
        } else if language == "console" {
            for line in block.lines() {
                match line.strip_prefix("$ ") {
                    Some(command) => script += &format!("{command}\n"),
                    None => shown += &format!("{line}\n"),
                }
            }
        }
    }
    let project = Project::new();
    let setup = format!("exec 2>&1; umask 022; PATH={}:$PATH\n", quote(Path::new(Project::BINARY).parent().unwrap()));
    let printed = output(project.program("sh").args(["-c", &(setup + &script)])).stdout;
    let owner = project.sh("echo user $(id -un), group $(id -gn)");
    let printed = printed.replace(project.folder().to_str().unwrap(), "/home/me").replace(&owner, "user me, group me");
    assert!(!shown.is_empty() && printed == shown, "the tutorial is stale; its commands print:\n{printed}");
}
