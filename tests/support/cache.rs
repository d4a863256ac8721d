//! Finds what scripts/prepare has built.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn folder() -> PathBuf {
    std::env::var_os("DEPLOY_TEST_CACHE").unwrap_or_else(|| "/var/tmp/deploy-tests".into()).into()
}

/// The base tree or a layer, under the name that scripts/prepare derives from its recipe.
pub fn tree(name: &str) -> Result<PathBuf, String> {
    let recipes = repository().join("tests/trees");
    let mut hash = Sha256::new();
    for file in ["base", name].iter().flat_map(|name| ["packages", "sh", "build"].map(|kind| format!("{name}.{kind}")))
    {
        hash.update(std::fs::read(recipes.join(file)).unwrap_or_default());
    }
    let tree = folder().join(format!("trees/{name}-{}", hex::encode(&hash.finalize()[..6])));
    if tree.with_added_extension("ready").exists() { Ok(tree) } else { Err(format!("run scripts/prepare {name}")) }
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
