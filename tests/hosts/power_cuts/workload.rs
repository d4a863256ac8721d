//! The deploy that the power cuts interrupt, and what each path holds before and after it.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use crate::support::lab::Guest;

/// Each is mounted at its name. The deploy works in `srv` on both.
pub const DISKS: [&str; 2] = ["ext4", "xfs"];

/// An operation's name is the paths that it changes.
pub const SCRIPT: &str = r#"
  for _, disks in ipairs { { "ext4", "xfs" }, { "xfs", "ext4" } } do
    local here, there = "/" .. disks[1] .. "/srv/", "/" .. disks[2] .. "/srv/"
    local function loader(file, detach)
      local copy = here .. file .. ".loaded"
      return handler("load " .. here .. file, function()
        server.shell { name = copy, commands = "cat " .. here .. file .. " >" .. copy, _detach = detach }
      end)
    end
    local function names(...)
      return here .. table.concat({ ... }, " " .. here)
    end
    files.put { name = names "replaced", dest = here .. "replaced", content = "new\n", _notify = loader("replaced", true) }
    files.line {
      name = names "edited", path = here .. "edited", line = "new", match = "old", _notify = loader("edited", false),
    }
    files.put {
      name = names "created", dest = here .. "created", content = ("new\n"):rep(50000), user = "ops", group = "ops", mode = "600",
    }
    files.move { name = names("leaving", "renamed"), src = here .. "leaving", to = here .. "renamed" }
    files.move { name = names "crossing" .. " " .. there .. "crossed", src = here .. "crossing", to = there .. "crossed" }
    files.sync { name = names("synced", "synced-too", "tree/a", "tree/b"), src = "site", dest = here, mode = "644" }
    files.link { name = names "link", path = here .. "link", target = "new" }
    files.unarchive { name = names("app/replaced", "app/lib/created"), src = "app.tar", dest = here .. "app" }
    server.shell { name = names "built", commands = "echo new >" .. here .. "built", unless = "grep -q new " .. here .. "built" }
  end
  -- Last, since it is the next change in a folder that removes the temporary files of one that was cut short.
  for _, path in ipairs { "/ext4/srv/deleted", "/xfs/srv/deleted" } do
    files.file { name = path, path = path, present = false }
  end
"#;

/// Shell text for the controller.
pub const MAKE_ARCHIVE: &str =
    "mkdir -p app/lib; echo new | tee app/replaced >app/lib/created; tar -cf app.tar -C app .
     mkdir -p site/tree; cd site; echo new | tee synced synced-too tree/a >tree/b";

/// Shell text for the host.
pub const MAKE_OLD_FILES: &str = "for disk in ext4 xfs; do
      mkdir -p /$disk/srv/app; cd /$disk/srv
      echo old | tee replaced synced leaving crossing deleted >app/replaced
      printf 'kept\\nold\\n' >edited
      chown ops:ops replaced crossing; chmod 640 replaced crossing
      ln -s old link
    done";

/// A description of each file and link, by path.
pub type Files = BTreeMap<String, String>;

fn file(owner: &str, mode: u32, content: &str) -> Option<String> {
    Some(format!("{owner}:{owner} {mode:o}, {} bytes, {}", content.len(), &hex::encode(Sha256::digest(content))[..12]))
}

fn link(target: &str) -> Option<String> {
    Some(format!("link to {target}"))
}

/// The files before and after the deploy.
pub fn old_and_new() -> [Files; 2] {
    let plain = |content| file("root", 0o644, content);
    let table = [
        ("replaced", [file("ops", 0o640, "old\n"), file("ops", 0o640, "new\n")]),
        ("edited", [plain("kept\nold\n"), plain("kept\nnew\n")]),
        ("created", [None, file("ops", 0o600, &"new\n".repeat(50_000))]),
        ("leaving", [plain("old\n"), None]),
        ("renamed", [None, plain("old\n")]),
        ("crossing", [file("ops", 0o640, "old\n"), None]),
        ("crossed", [None, file("ops", 0o640, "old\n")]),
        ("synced", [plain("old\n"), plain("new\n")]),
        ("synced-too", [None, plain("new\n")]),
        ("tree/a", [None, plain("new\n")]),
        ("tree/b", [None, plain("new\n")]),
        ("link", [link("old"), link("new")]),
        ("deleted", [plain("old\n"), None]),
        ("app/replaced", [plain("old\n"), plain("new\n")]),
        ("app/lib/created", [None, plain("new\n")]),
        ("built", [None, plain("new\n")]),
        ("replaced.loaded", [None, plain("new\n")]),
        ("edited.loaded", [None, plain("kept\nnew\n")]),
    ];
    [0, 1].map(|age| {
        let on = |disk| table.iter().filter_map(move |(name, ages)| Some((path(disk, name), ages[age].clone()?)));
        DISKS.into_iter().flat_map(on).collect()
    })
}

/// From where to where.
pub fn moves() -> Vec<[String; 2]> {
    let from = |(here, there)| {
        [[path(here, "leaving"), path(here, "renamed")], [path(here, "crossing"), path(there, "crossed")]]
    };
    [("ext4", "xfs"), ("xfs", "ext4")].into_iter().flat_map(from).collect()
}

/// All but those that the script's own commands write, which they do in place and with no backup.
pub fn atomic_paths() -> BTreeSet<String> {
    let paths = old_and_new().into_iter().flat_map(Files::into_keys);
    paths.filter(|path| !path.ends_with("/built") && !path.ends_with(".loaded")).collect()
}

fn path(disk: &str, name: &str) -> String {
    format!("/{disk}/srv/{name}")
}

/// What both disks hold, read without the product.
pub struct Found {
    pub files: Files,
    pub folders: Vec<String>,
}

pub fn look(guest: &Guest) -> Found {
    let listing = guest.sh(r"find /ext4 /xfs -type f -exec sha256sum {} +
        find /ext4 /xfs -type d -printf 'folder  %p\n' -o -type l -printf 'link to %l  %p\n' \
          -o -printf '%u:%g %m, %s bytes  %p\n'");
    let mut found = Found { files: Files::new(), folders: Vec::new() };
    for (fact, path) in listing.lines().map(|line| line.rsplit_once("  ").expect(line)) {
        if fact == "folder" {
            found.folders.push(path.to_owned());
        } else {
            let entry = found.files.entry(path.to_owned());
            entry.and_modify(|hash| *hash = format!("{fact}, {}", &hash[..12])).or_insert(fact.to_owned());
        }
    }
    found
}
