//! How a host's records name a script, so that it is known again from another checkout.

use std::fs;
use std::path::Path;

use crate::shell::ScriptId;
use crate::value::Digest;

/// `file` is absolute.
pub fn identify(file: &Path) -> ScriptId {
    let digest = |bytes: &[u8]| format!("{:.20}", Digest::of(bytes).to_string());
    let file = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    let in_repository = file.ancestors().find(|folder| folder.join(".git").exists()).and_then(|root| {
        let name = origin_name(&fs::read_to_string(root.join(".git/config")).ok()?)?;
        Some(Path::new(&name).join(file.strip_prefix(root).ok()?))
    });
    let place = in_repository.as_deref().unwrap_or(&file);
    let folder = place.parent().and_then(Path::file_name).unwrap_or_default();
    // A checkout on Windows has other line ends.
    let text = Vec::from_iter(fs::read(&file).unwrap_or_default().into_iter().filter(|byte| *byte != b'\r'));
    ScriptId {
        name: Path::new(folder).join(file.file_name().unwrap_or_default()).display().to_string(),
        place: digest(place.as_os_str().as_encoded_bytes()),
        text: digest(&text),
    }
}

/// The owner and name of the repository, which its SSH and HTTPS addresses share.
fn origin_name(config: &str) -> Option<String> {
    let (_, origin) = config.split_once("[remote \"origin\"]")?;
    let address = origin.lines().find_map(|line| line.trim().strip_prefix("url")?.trim().strip_prefix('='))?;
    let mut parts = address.trim().trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':', '@']);
    let name = parts.next()?;
    Some(format!("{}/{name}", parts.next().unwrap_or(".")))
}

#[cfg(test)]
mod tests {
    use super::origin_name;

    #[test]
    fn every_address_of_a_repository_gives_one_name() {
        for address in ["git@example.org:team/shop.git", "https://ci:token@example.org/team/shop/", "/srv/team/shop"] {
            let config = format!("[remote \"other\"]\n\turl = a/b\n[remote \"origin\"]\n\turl = {address}\n");
            assert_eq!(origin_name(&config).as_deref(), Some("team/shop"));
        }
    }
}
