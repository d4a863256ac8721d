//! A package for a test repository, in no particular format.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// It always ships `/opt/NAME.version`, which holds its version.
#[derive(Clone, Debug, Default)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub arch: Option<String>,
    /// In the package manager's own syntax, as are `provides`.
    pub depends: Option<String>,
    pub provides: Option<String>,
    /// Shell text.
    pub postinst: Option<String>,
    /// By absolute path. Those under /etc are conffiles to dpkg, and those that start with `#!` are executable.
    pub files: BTreeMap<String, String>,
    /// Other fields of the control file or .PKGINFO, such as `Recommends`.
    pub fields: BTreeMap<String, String>,
}

impl Package {
    pub fn new(name: &str, version: &str) -> Self {
        Self { name: name.to_owned(), version: version.to_owned(), ..Self::default() }
    }

    pub fn arch(self, arch: &str) -> Self {
        Self { arch: Some(arch.to_owned()), ..self }
    }

    pub fn depends(self, depends: &str) -> Self {
        Self { depends: Some(depends.to_owned()), ..self }
    }

    pub fn provides(self, provides: &str) -> Self {
        Self { provides: Some(provides.to_owned()), ..self }
    }

    pub fn postinst(self, script: &str) -> Self {
        Self { postinst: Some(script.to_owned()), ..self }
    }

    pub fn file(mut self, path: &str, content: &str) -> Self {
        self.files.insert(path.to_owned(), content.to_owned());
        self
    }

    pub fn field(mut self, name: &str, value: &str) -> Self {
        self.fields.insert(name.to_owned(), value.to_owned());
        self
    }

    pub(super) fn payload(&self) -> BTreeMap<String, String> {
        self.clone().file(&format!("/opt/{}.version", self.name), &self.version).files
    }

    pub(super) fn install_script(&self) -> Option<String> {
        self.postinst.as_ref().map(|script| format!("#!/bin/sh\n{script}\n"))
    }
}

pub(super) fn mode_of(content: &str) -> u32 {
    if content.starts_with("#!") { 0o755 } else { 0o644 }
}

pub(super) fn lay_out(tree: &Path, path: &str, content: &str) {
    let path = tree.join(path.trim_start_matches('/'));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(mode_of(content))).unwrap();
}
