//! The parts of the harness that need no host.

use crate::support::Project;

#[test]
fn a_project_has_a_private_home() {
    let project = Project::local();
    project.write("deep/file", "text").sh("cp deep/file ~/copy");
    assert_eq!(project.read(project.home().join("copy")), "text");
    assert!(project.home().starts_with(project.folder().parent().unwrap()));
}
