//! The hosts and the project's folder, as texts to compare.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::scene::{Scene, fill};
use crate::support::lab::Host;

/// By host, then by path or by a name in brackets.
pub type State = BTreeMap<String, BTreeMap<String, String>>;

const FOLDERS: [&str; 8] = ["etc", "srv", "opt", "home", "root", "usr/local", "var/www", "var/spool/cron"];

const PACKAGES: &str = r"if command -v dpkg-query >/dev/null; then dpkg-query -W -f '${Package} ${Version} ${Status}\n'; fi
    if command -v rpm >/dev/null; then rpm -qa | sort; fi";

/// A login or a passing question starts the units that are left out.
const UNITS: &str = r"[ -d /run/systemd/system ] || exit 0
    list() { systemctl --plain --no-legend --type service,socket,timer,path $*; }
    { list list-unit-files | awk '{ print $1, $2 }'; list list-units --state active,failed | awk '{ print $1, $3 }'; } |
      grep -Ev '^(user(-runtime-dir)?@|systemd-(hostnamed|timedated|localed)\.)' | sort";

pub fn read(scene: &Scene) -> State {
    let mut state: State = scene.named_hosts().map(|(name, host)| (name, of_host(scene, host))).collect();
    let project = scene.project.folder();
    state.insert("the project".to_owned(), files(project, project, |_| String::new()).collect());
    // These are new in each test.
    let key =
        |file: &Path| fs::read_to_string(file.with_extension("pub")).unwrap().split(' ').nth(1).unwrap().to_owned();
    let names = [
        (key(&scene.lab.user_key()), "(the user's key)"),
        (key(&scene.lab.host_key()), "(the host's key)"),
        (project.display().to_string(), "(the project)"),
    ];
    for text in state.values_mut().flat_map(BTreeMap::values_mut) {
        for (value, name) in &names {
            if text.contains(value) {
                *text = text.replace(value, name);
            }
        }
    }
    state
}

fn of_host(scene: &Scene, host: &Host) -> BTreeMap<String, String> {
    let (root, users, groups) = (host.root(), names(host, "/etc/passwd"), names(host, "/etc/group"));
    let name = |names: &BTreeMap<u32, String>, id| names.get(&id).cloned().unwrap_or_else(|| id.to_string());
    let owner = |file: &fs::Metadata| format!("{}:{}", name(&users, file.uid()), name(&groups, file.gid()));
    let found = FOLDERS.iter().flat_map(|folder| files(&root, &root.join(folder), owner));
    let mut state: BTreeMap<_, _> = found.map(|(path, text)| (format!("/{path}"), text)).collect();
    let probe = scene.playbook.conditions.probe.as_deref().map(fill);
    for (name, script) in [("[packages]", Some(PACKAGES)), ("[units]", Some(UNITS)), ("[probe]", probe.as_deref())] {
        if let Some(output) = script.map(|script| host.try_sh(script)) {
            state.insert(name.to_owned(), output.success(name) + "\n");
        }
    }
    state
}

fn names(host: &Host, table: &str) -> BTreeMap<u32, String> {
    let entry = |line: &str| {
        let mut fields = line.split(':');
        let name = fields.next()?.to_owned();
        Some((fields.nth(1)?.parse().ok()?, name))
    };
    host.read(table).lines().rev().filter_map(entry).collect()
}

/// Each path in `folder`, relative to `root`, with a line for its mode and owner, and then its content.
fn files<F: Fn(&fs::Metadata) -> String>(
    root: &Path,
    folder: &Path,
    owner: F,
) -> impl Iterator<Item = (String, String)> + use<F> {
    let root = root.to_owned();
    let entries = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    entries.filter_map(move |entry| {
        let (path, file) = (entry.path(), entry.path().symlink_metadata().ok()?);
        let content = match path.read_link() {
            Ok(target) => format!("-> {}\n", target.display()),
            Err(_) if file.is_file() => text_of(fs::read(path).ok()?),
            Err(_) => String::new(),
        };
        let links = if file.is_file() && file.nlink() > 1 { ", with hard links" } else { "" };
        let text = format!("mode {:o} {}{links}\n{content}", file.mode(), owner(&file));
        Some((path.strip_prefix(&root).unwrap().display().to_string(), text))
    })
}

fn text_of(bytes: Vec<u8>) -> String {
    let digest = |bytes: &[u8]| format!("({} bytes, SHA-256 {})\n", bytes.len(), hex::encode(Sha256::digest(bytes)));
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => text,
        Ok(text) => digest(text.as_bytes()),
        Err(error) => digest(error.as_bytes()),
    }
}
