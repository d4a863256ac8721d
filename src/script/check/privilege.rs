//! How a project's text becomes another user, also in the handlers and branches that a run does not come to.

use std::sync::Arc;

use super::Checker;
use super::tokens::tokens;
use crate::script::api::{Project, Script};
use crate::script::is_playbook;
use crate::shell::Identity;

/// Root, by each method that the script or a file of its own names.
pub fn ways_to_root(project: &Arc<Project>) -> Vec<Identity> {
    let Ok(script) = Script::inspecting(project) else { return Vec::new() };
    let mut checker = Checker::new(&script);
    checker.read_files();
    let sets = |names: [&str; 2]| {
        checker.files.values().any(|text| {
            tokens(text).windows(3).any(|it| names.contains(&it[0].text) && it[1].text == "=" && it[2].text != "false")
        })
    };
    let becomes =
        is_playbook(&project.script) && project.controller.text(&project.script).is_ok_and(|it| it.contains("become"));
    let sudo =
        (becomes || sets(["_sudo", "_sudo_user"])).then(|| Identity::Sudo { user: "root".to_owned(), password: None });
    let doas = sets(["_doas", "_doas_user"]).then(|| Identity::Doas { user: "root".to_owned() });
    sudo.into_iter().chain(doas).collect()
}
