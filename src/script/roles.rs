//! Where a project keeps its roles.

use std::path::{Path, PathBuf};

/// `roles/NAME.lua` and `roles/NAME/init.lua`, each with the name that `require` takes.
pub fn role_files(project: &Path) -> Vec<(String, PathBuf)> {
    let entries = std::fs::read_dir(project.join("roles")).into_iter().flatten().flatten();
    let roles = entries.filter_map(|entry| {
        let (name, path) = (entry.file_name().into_string().ok()?, entry.path());
        let (name, file) =
            name.strip_suffix(".lua").map_or((&*name, path.join("init.lua")), |stem| (stem, path.clone()));
        (file.is_file() && !name.contains('.')).then(|| (format!("roles.{name}"), file))
    });
    let mut roles: Vec<_> = roles.collect();
    roles.sort();
    roles
}
