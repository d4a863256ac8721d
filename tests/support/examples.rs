//! The projects in examples/.

use super::Project;
use super::cache::repository;

/// The name of each, and a copy of it.
pub fn all() -> Vec<(String, Project)> {
    let folders = std::fs::read_dir(repository().join("examples")).unwrap().map(|entry| entry.unwrap().path());
    let projects: Vec<_> = folders
        .filter(|folder| folder.join("deploy.lua").exists())
        .map(|folder| {
            let (name, project) = (folder.file_name().unwrap().to_string_lossy().into_owned(), Project::new());
            project.copy_from(&format!("examples/{name}"));
            let project = before_provisioning(project);
            (name, project)
        })
        .collect();
    assert!(!projects.is_empty());
    projects
}

/// Terraform need not be installed: its stand-in has no outputs, as the real one has none before the first apply.
pub fn before_provisioning(project: Project) -> Project {
    let program = project.home().join("terraform");
    project.write_executable(program.to_str().unwrap(), "#!/bin/sh\necho '{}'\n");
    project.env("DEPLOY_TERRAFORM", program)
}
