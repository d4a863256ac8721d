//! The file `ansible.cfg`.

use std::path::{Path, PathBuf};

use crate::ansible::python::ini::{Dialect, Ini};

#[derive(Default)]
pub struct ConfigFile {
    pub path: PathBuf,
    ini: Ini,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self, String> {
        let ini = Ini::parse(&crate::text::read(path)?, Dialect { has_inline_comments: true, keeps_case: false });
        Ok(Self { path: path.to_owned(), ini: ini.map_err(|(line, why)| format!("{}:{line}: {why}", path.display()))? })
    }

    /// With its line.
    pub fn get(&self, section: &str, key: &str) -> Option<(usize, &str)> {
        self.ini.get(section, key)
    }
}
