//! Sets, in the order in which CPython lists them.
//!
//! That order follows from the table's layout. For whole numbers it is the same in every run, and so it is in the files
//! that Ansible wrote. For text it changes from run to run, and here it is the order in which the items came.

use indexmap::IndexMap;

use super::Object;
use super::containers::Key;
use crate::ansible::error::Result;

#[derive(Clone)]
pub struct Set {
    members: IndexMap<Key, Object>,
    /// `None` once a member is no whole number.
    table: Option<Table>,
}

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Empty,
    Removed,
    Holds(i128),
}

#[derive(Clone)]
struct Table {
    cells: Vec<Cell>,
    /// Those that are not empty.
    filled: usize,
    /// Numbers can be chosen to collide, so the order is given up where it would take too long to find.
    probes_left: usize,
}

impl Table {
    fn numbers(&self) -> impl Iterator<Item = i128> {
        self.cells.iter().filter_map(|cell| if let Cell::Holds(number) = cell { Some(*number) } else { None })
    }

    /// Where the number is, or would be put.
    fn place(&mut self, number: i128) -> Option<usize> {
        let hash = (number % ((1 << 61) - 1)) as i64;
        let mut disturbance = if hash == -1 { -2 } else { hash } as u64;
        let (mask, mut freed) = (self.cells.len() - 1, None);
        let mut start = disturbance as usize & mask;
        loop {
            self.probes_left = self.probes_left.checked_sub(1)?;
            for place in start..=if start + 9 <= mask { start + 9 } else { start } {
                match self.cells[place] {
                    Cell::Empty => return freed.or(Some(place)),
                    Cell::Removed => freed = Some(place),
                    Cell::Holds(held) if held == number => return Some(place),
                    Cell::Holds(_) => {}
                }
            }
            disturbance >>= 5;
            start = (start * 5 + 1).wrapping_add(disturbance as usize) & mask;
        }
    }

    /// Gives whether that filled a further cell.
    fn put(&mut self, number: i128, cell: Cell) -> Option<bool> {
        let place = self.place(number)?;
        let was_empty = std::mem::replace(&mut self.cells[place], cell) == Cell::Empty;
        self.filled += usize::from(was_empty);
        Some(was_empty)
    }

    fn is_crowded_by(&self, further: usize) -> bool {
        (self.filled + further) * 5 >= (self.cells.len() - 1) * 3
    }

    fn resize(&mut self, more_than: usize) -> Option<()> {
        let numbers = Vec::from_iter(self.numbers());
        (self.cells, self.filled) = (vec![Cell::Empty; (more_than + 1).next_power_of_two().max(8)], 0);
        numbers.into_iter().try_for_each(|number| self.put(number, Cell::Holds(number)).map(drop))
    }

    fn refit(&mut self, members: usize) -> Option<()> {
        self.resize(members * if members > 50_000 { 2 } else { 4 })
    }
}

impl Set {
    fn new() -> Self {
        Self {
            members: IndexMap::new(),
            table: Some(Table { cells: vec![Cell::Empty; 8], filled: 0, probes_left: 1 << 23 }),
        }
    }

    /// An error if an item cannot be hashed.
    pub fn of(items: &[Object]) -> Result<Self> {
        let members = items.iter().map(|item| Ok((item.key()?, item.clone())));
        members.collect::<Result<Vec<_>>>().map(Self::of_members)
    }

    fn of_members(members: impl IntoIterator<Item = (Key, Object)>) -> Self {
        let mut set = Self::new();
        members.into_iter().for_each(|member| set.add(member));
        set
    }

    fn in_order(&self) -> Vec<(Key, Object)> {
        let keys = match &self.table {
            Some(table) => Vec::from_iter(table.numbers().map(Key::Int)),
            None => self.members.keys().cloned().collect(),
        };
        keys.into_iter().filter_map(|key| self.members.get(&key).cloned().map(|item| (key, item))).collect()
    }

    pub fn items(&self) -> Vec<Object> {
        self.in_order().into_iter().map(|(_, item)| item).collect()
    }

    fn lay_out(&mut self, change: impl FnOnce(&mut Table) -> Option<()>) {
        self.table = self.table.take().and_then(|mut table| change(&mut table).map(|()| table));
    }

    fn add(&mut self, (key, item): (Key, Object)) {
        if self.members.contains_key(&key) {
            return;
        }
        let count = self.members.len() + 1;
        self.lay_out(|table| {
            let Key::Int(number) = key else { return None };
            if table.put(number, Cell::Holds(number))? && table.is_crowded_by(0) {
                table.refit(count)
            } else {
                Some(())
            }
        });
        self.members.insert(key, item);
    }

    /// It leaves `members` out of order, so it is only for a set that has a table.
    fn remove(&mut self, key: &Key) -> bool {
        let was_there = self.members.swap_remove(key).is_some();
        if let (true, Key::Int(number)) = (was_there, key) {
            self.lay_out(|table| table.put(*number, Cell::Removed).map(drop));
        }
        was_there
    }

    fn merged(mut self, other: &Self) -> Self {
        let (own, further) = (self.members.len(), other.members.len());
        self.lay_out(|table| if table.is_crowded_by(further) { table.resize((own + further) * 2) } else { Some(()) });
        let size = |set: &Self| set.table.as_ref().map(|table| table.cells.len());
        if own == 0 && size(&self) == size(other) {
            return other.clone();
        }
        other.in_order().into_iter().for_each(|member| self.add(member));
        self
    }

    fn copy(&self) -> Self {
        Self::new().merged(self)
    }

    fn sifted(&self, other: &Self, keeps_shared: bool) -> Self {
        Self::of_members(self.in_order().into_iter().filter(|(key, _)| other.members.contains_key(key) == keeps_shared))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.members.keys().all(|key| other.members.contains_key(key))
    }

    pub fn union(&self, other: &Self) -> Self {
        self.copy().merged(other)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let walks_other = self.table.is_some() && other.members.len() <= self.members.len();
        if walks_other { other.sifted(self, true) } else { self.sifted(other, true) }
    }

    pub fn difference(&self, other: &Self) -> Self {
        if self.table.is_none() || self.members.len() / 4 <= other.members.len() {
            return self.sifted(other, false);
        }
        let mut rest = self.copy();
        for key in other.members.keys() {
            rest.remove(key);
        }
        let count = rest.members.len();
        rest.lay_out(
            |table| if table.filled - count > (table.cells.len() - 1) / 4 { table.refit(count) } else { Some(()) },
        );
        rest
    }

    pub fn symmetric_difference(&self, other: &Self) -> Self {
        if self.table.is_none() || other.table.is_none() {
            return self.sifted(other, false).merged(&other.sifted(self, false));
        }
        let mut result = other.copy();
        for member in self.in_order() {
            if !result.remove(&member.0) {
                result.add(member);
            }
        }
        result
    }
}
