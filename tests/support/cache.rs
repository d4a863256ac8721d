//! Finds what scripts/prepare has built.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn folder() -> PathBuf {
    std::env::var_os("DEPLOY_TEST_CACHE").unwrap_or_else(|| "/var/tmp/deploy-tests".into()).into()
}

/// A tree such as `base`, `web`, `trixie/web` or `rootfs`, under the name that scripts/prepare derives for it.
pub fn tree(name: &str) -> Result<PathBuf, String> {
    let label = if name == "rootfs" {
        let source = std::env::var_os("DEPLOY_TEST_ROOTFS").and_then(|path| std::fs::canonicalize(path).ok());
        let source = source.ok_or("set DEPLOY_TEST_ROOTFS to a folder or a tarball")?;
        if source.is_dir() {
            return Ok(source);
        }
        let tarball = source.metadata().unwrap();
        format!("rootfs-{}-{}-{}", tarball.ino(), tarball.size(), tarball.mtime())
    } else {
        label(name)
    };
    let tree = folder().join("trees").join(label);
    if tree.with_added_extension("ready").exists() { Ok(tree) } else { Err(format!("run scripts/prepare {name}")) }
}

/// A tree's name, and a hash of its recipe.
fn label(name: &str) -> String {
    let recipe = |name: &str| {
        let read = |kind| std::fs::read(repository().join(format!("tests/trees/{name}.{kind}"))).unwrap_or_default();
        ["packages", "sh", "build"].map(read)
    };
    let mut parts = vec![recipe("base")];
    match name.split_once('/') {
        None => parts.push(recipe(name)),
        Some((suite, layer)) => {
            let is_shared = recipe(name).iter().all(Vec::is_empty);
            let [packages, script, build] = recipe(if is_shared { layer } else { name });
            // What only unpacks files suits every suite.
            if is_shared && packages.is_empty() && script.is_empty() {
                return label(layer);
            }
            parts.extend([recipe(&format!("{suite}/base")), [packages, script, build]]);
        }
    }
    format!("{}-{}", name.replace('/', "-"), hex::encode(&Sha256::digest(parts.concat().concat())[..6]))
}

/// A program on the controller, from the cache or else from PATH.
pub fn tool(name: &str) -> Result<PathBuf, String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::iter::once(folder().join("bin"))
        .chain(std::env::split_paths(&path))
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
        .ok_or_else(|| format!("no {name}: run scripts/prepare tools"))
}
