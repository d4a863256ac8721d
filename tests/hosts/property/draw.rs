//! Draws a case from its seed.

use super::files::{Body, Node, ROOT, World};
use super::script::{Attributes, Force, Kind, Operation, User, Wish};

/// `h` is the home. It is only ever a folder, since usermod fails on anything else.
const NAMES: [&str; 9] = ["a", "a", "a", "b", "b", "d", "d", "d/a", "h/a"];
const MODES: [u32; 5] = [0o644, 0o600, 0o755, 0o2775, 0o4755];
/// Above the ids that the host picks by itself.
const EXPLICIT_IDS: u32 = 100_000;

pub struct Case {
    pub seed: u64,
    pub operations: Vec<Operation>,
}

impl Case {
    /// Also adds its starting state to `world`, as what another random script leaves.
    pub fn draw(seed: u64, world: &mut World) -> Self {
        let mut dice = Dice::new(seed);
        dice.with_accounts = dice.one_in(3);
        world.add(&folder(seed), Node { body: Body::Directory, uid: 0, gid: 0, mode: 0o755 });
        for _ in 0..dice.below(12) {
            world.perform(&dice.operation());
        }
        world.forget_backups();
        let (mut operations, mut ahead) = (Vec::new(), world.clone());
        for _ in 0..2 + dice.below(4) {
            let mut operation = dice.operation();
            // Most operations should do something.
            for _ in 0..2 {
                if ahead.clone().perform(&operation) != "executed-changed" && !dice.one_in(4) {
                    operation = dice.operation();
                }
            }
            ahead.perform(&operation);
            operations.push(operation);
        }
        Self { seed, operations }
    }

    pub fn script(&self) -> String {
        self.operations.iter().map(|operation| format!("{operation}\n")).collect()
    }
}

pub fn folder(seed: u64) -> String {
    format!("{ROOT}/{seed}")
}

/// Each is used for a user and for a group.
pub fn account_names(seed: u64) -> [String; 2] {
    ["x", "y"].map(|name| format!("{name}{seed}"))
}

pub struct Dice {
    seed: u64,
    state: u64,
    with_accounts: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, state: seed, with_accounts: false }
    }

    /// SplitMix64, so that a seed means the same case with any toolchain.
    pub fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn sometimes<T>(&mut self, one_in: usize, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(one_in).then(|| draw(self))
    }

    fn path(&mut self) -> String {
        format!("{}/{}", folder(self.seed), self.pick(&NAMES))
    }

    fn name(&mut self) -> String {
        self.pick(&account_names(self.seed))
    }

    fn id(&mut self) -> u32 {
        EXPLICIT_IDS + (self.seed % 1000) as u32 * 2 + self.below(2) as u32
    }

    fn owner(&mut self) -> String {
        match self.below(6) {
            0 => "root".to_owned(),
            2.. if self.with_accounts => self.name(),
            _ => self.id().to_string(),
        }
    }

    fn operation(&mut self) -> Operation {
        if self.with_accounts && self.one_in(2) { self.account_operation() } else { self.path_operation() }
    }

    fn path_operation(&mut self) -> Operation {
        let wish = match self.below(16) {
            0 | 1 => Wish::Absent(self.pick(&[Kind::File, Kind::Directory, Kind::Link])),
            2 => Wish::File,
            3 | 4 => Wish::Directory { recursive: self.one_in(3) },
            5 | 6 => Wish::Put(self.pick(&["", "one\n", "one\ntwo"])),
            7..=9 => Wish::Line { line: self.pick(&["one", "two"]), present: !self.one_in(3) },
            10 => Wish::Symlink(self.pick(&NAMES).to_owned()),
            11 => Wish::Symlink(self.path()),
            12 | 13 => Wish::OwnFile(self.pick(&["", "one\n"])),
            _ => Wish::HardLink(self.path()),
        };
        let is_folder = matches!(wish, Wish::Directory { .. } | Wish::Absent(Kind::Directory));
        let path = if is_folder && self.one_in(5) { folder(self.seed) + "/h" } else { self.path() };
        let rarity = if self.with_accounts { 2 } else { 5 };
        let (user, group) = (self.sometimes(rarity, Self::owner), self.sometimes(rarity + 1, Self::owner));
        let attributes = match wish {
            Wish::Absent(_) | Wish::OwnFile(_) => Attributes::default(),
            Wish::Symlink(_) | Wish::HardLink(_) => Attributes { user, group, mode: None },
            _ => Attributes { user, group, mode: self.sometimes(3, |dice| dice.pick(&MODES)) },
        };
        let force = match wish {
            Wish::Line { .. } | Wish::OwnFile(_) => Force::No,
            _ => self.pick(&[Force::No, Force::Backup, Force::Delete]),
        };
        Operation::Path { path, chdir: self.sometimes(4, |dice| folder(dice.seed)), wish, attributes, force }
    }

    fn account_operation(&mut self) -> Operation {
        match self.below(11) {
            0 | 1 => Operation::NoUser(self.name()),
            2 => Operation::NoGroup(self.name()),
            3 | 4 => Operation::Group { name: self.name(), gid: self.sometimes(2, Self::id) },
            5 | 6 => Operation::Member { group: self.name(), user: self.name(), present: !self.one_in(3) },
            _ => Operation::User(User {
                name: self.name(),
                uid: self.sometimes(3, Self::id),
                group: self.sometimes(4, Self::name),
                groups: self.sometimes(3, |dice| dice.sometimes(2, Self::name).into_iter().collect()),
                append: self.one_in(3),
                shell: self.sometimes(4, |dice| dice.pick(&["/bin/sh", "/bin/false"])),
                home: self.sometimes(2, |dice| folder(dice.seed) + "/h"),
            }),
        }
    }
}
