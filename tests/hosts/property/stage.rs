//! Puts a model's state on the host and reads one back, straight through the host's disk.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::path::PathBuf;
use std::rc::Rc;

use super::accounts::{Accounts, Group, User};
use super::files::{Body, Node, ROOT, World};
use crate::support::lab::Host;

const DATABASES: [&str; 4] = ["/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"];

pub struct Stage<'a> {
    pub host: &'a Host,
    /// The host's own accounts, and the text of `DATABASES` with only those.
    accounts: Rc<Accounts>,
    databases: [String; 4],
}

impl<'a> Stage<'a> {
    pub fn new(host: &'a Host) -> Self {
        let fills_gaps = !host.exists("/usr/sbin/useradd");
        let accounts = Rc::new(Accounts { fills_gaps, ..read_accounts(host) });
        Self { host, accounts, databases: DATABASES.map(|path| host.read(path)) }
    }

    pub fn empty_world(&self) -> World {
        World { accounts: self.accounts.clone(), ..World::default() }
    }

    fn on_disk(&self, path: &str) -> PathBuf {
        self.host.root().join(&path[1..])
    }

    pub fn set(&self, world: &World) {
        self.host.sh(&format!("rm -rf {ROOT}; mkdir {ROOT}"));
        let mut first_names = HashMap::new();
        for (name, index) in &world.names {
            let (path, node) = (self.on_disk(name), &world.nodes[*index]);
            match (first_names.insert(index, path.clone()), &node.body) {
                (Some(other), _) => fs::hard_link(other, &path),
                (None, Body::File(text)) => fs::write(&path, text),
                (None, Body::Directory) => fs::create_dir(&path),
                (None, Body::Link(target)) => symlink(target, &path),
            }
            .unwrap();
            lchown(&path, Some(node.uid), Some(node.gid)).unwrap();
            if !matches!(node.body, Body::Link(_)) {
                fs::set_permissions(&path, fs::Permissions::from_mode(node.mode)).unwrap();
            }
        }
        self.set_accounts(&world.accounts);
    }

    fn set_accounts(&self, accounts: &Accounts) {
        let [mut passwd, mut shadow, mut groups, mut gshadow] = self.databases.clone();
        for (name, user) in accounts.users.iter().filter(|(name, _)| !self.accounts.users.contains_key(*name)) {
            passwd += &format!("{name}:x:{}:{}::{}:{}\n", user.uid, user.gid, user.home, user.shell);
            shadow += &format!("{name}:!:20000:0:99999:7:::\n");
        }
        for (name, group) in accounts.groups.iter().filter(|(name, _)| !self.accounts.groups.contains_key(*name)) {
            let members = Vec::from_iter(group.members.iter().cloned()).join(",");
            groups += &format!("{name}:x:{}:{members}\n", group.gid);
            gshadow += &format!("{name}:!::{members}\n");
        }
        for (path, text) in DATABASES.into_iter().zip([passwd, shadow, groups, gshadow]) {
            self.host.write(path, text);
        }
    }

    pub fn look(&self) -> World {
        let mut world = World { accounts: Rc::new(read_accounts(self.host)), ..World::default() };
        let (mut folders, mut inodes) = (vec![ROOT.to_owned()], HashMap::new());
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.on_disk(&folder)).unwrap().map(Result::unwrap) {
                let (name, found) = (format!("{folder}/{}", entry.file_name().display()), entry.metadata().unwrap());
                let body = if found.is_dir() {
                    folders.push(name.clone());
                    Body::Directory
                } else if found.is_symlink() {
                    Body::Link(fs::read_link(entry.path()).unwrap().display().to_string())
                } else {
                    Body::File(fs::read_to_string(entry.path()).unwrap())
                };
                let index = *inodes.entry((found.dev(), found.ino())).or_insert(world.nodes.len());
                world.nodes.push(Node { body, uid: found.uid(), gid: found.gid(), mode: found.mode() & 0o7777 });
                world.names.insert(name.into(), index);
            }
        }
        world
    }
}

fn read_accounts(host: &Host) -> Accounts {
    let mut accounts = Accounts::default();
    for line in host.read("/etc/passwd").lines() {
        let [name, _, uid, gid, _, home, shell] = line.split(':').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (uid, gid) = (uid.parse().unwrap(), gid.parse().unwrap());
        accounts.users.insert(name.to_owned(), User { uid, gid, home: home.to_owned(), shell: shell.to_owned() });
    }
    for line in host.read("/etc/group").lines() {
        let [name, _, gid, members] = line.split(':').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let members = members.split_terminator(',').map(str::to_owned).collect();
        accounts.groups.insert(name.to_owned(), Group { gid: gid.parse().unwrap(), members });
    }
    accounts
}
