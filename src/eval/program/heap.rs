//! Everything that a program can change, with a journal so that a branch can be undone.

use std::collections::BTreeMap;
use std::ops::Index;

use foldhash::HashMap;

use super::val::Val;
use crate::model::Value;
use crate::syntax::program::ast::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref(usize);

/// A list uses `items`, a map `entries`, and a frame or an instance `names`.
#[derive(Clone, Default)]
pub struct Cell {
    pub items: Vec<Val>,
    pub entries: Vec<(Value, Val)>,
    pub names: HashMap<Name, Val>,
    /// Whether it may hold more than is seen.
    pub is_open: bool,
}

pub type Changes = BTreeMap<Ref, Cell>;

pub struct Journal {
    /// Cells from here on were made in the branch, and outlive it.
    first_own: usize,
    before: Changes,
}

#[derive(Default)]
pub struct Heap {
    cells: Vec<Cell>,
    /// One for each branch that is running.
    pub journals: Vec<Journal>,
}

impl Cell {
    pub fn size(&self) -> usize {
        self.items.len() + self.entries.len() + self.names.len()
    }

    pub fn names_in_order(&self) -> Vec<(&Name, &Val)> {
        let mut names: Vec<_> = self.names.iter().collect();
        names.sort_unstable_by_key(|(name, _)| *name);
        names
    }

    pub fn position(&self, key: &Value) -> Option<usize> {
        self.entries.iter().position(|(other, _)| other.is_same_as(key) || other == key)
    }

    pub fn entry(&self, key: &Value) -> Option<&Val> {
        Some(&self.entries.get(self.position(key)?)?.1)
    }
}

impl Heap {
    pub fn add(&mut self, cell: Cell) -> Ref {
        self.cells.push(cell);
        Ref(self.cells.len() - 1)
    }

    pub fn change(&mut self, at: Ref) -> &mut Cell {
        if let Some(journal) = self.journals.last_mut().filter(|journal| at.0 < journal.first_own) {
            journal.before.entry(at).or_insert_with(|| self.cells[at.0].clone());
        }
        &mut self.cells[at.0]
    }

    pub fn bind(&mut self, at: Ref, name: &str, value: Val) {
        const USUAL_NAMES: usize = 7;
        let names = &mut self.change(at).names;
        names.reserve(if names.is_empty() { USUAL_NAMES } else { 0 });
        names.insert(name.into(), value);
    }

    pub fn begin(&mut self) {
        self.journals.push(Journal { first_own: self.cells.len(), before: Changes::new() });
    }

    /// Undoes what was done since [`Self::begin`], and gives the changed cells as they were left.
    pub fn undo(&mut self) -> Changes {
        let mut changes = self.journals.pop().map(|journal| journal.before).unwrap_or_default();
        for (at, cell) in &mut changes {
            std::mem::swap(cell, &mut self.cells[at.0]);
        }
        changes
    }
}

impl Index<Ref> for Heap {
    type Output = Cell;

    fn index(&self, at: Ref) -> &Cell {
        &self.cells[at.0]
    }
}
