//! One round of updates, and the record of what changed and what was read.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, RandomState};

use crate::{Index, Key, Table};

/// Stands for one key of one table or index, whether it has a row or not. A collision only costs a rerun.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cell(u64);

/// Gives the cells of one table or index. Each has a random seed of its own.
#[derive(Default)]
pub(crate) struct Cells(RandomState);

impl Cells {
    pub(crate) fn of(&self, key: &impl Hash) -> Cell {
        Cell(self.0.hash_one(key))
    }
}

#[derive(Default)]
pub struct Pass {
    pub(crate) changed: Vec<Cell>,
    pub(crate) runs: BTreeMap<&'static str, usize>,
}

impl Pass {
    /// Whether nothing has changed so far.
    pub fn is_quiet(&self) -> bool {
        self.changed.is_empty()
    }

    /// How many rows each step computed. Steps that computed none are left out.
    pub fn into_runs(self) -> BTreeMap<&'static str, usize> {
        self.runs
    }
}

/// The lookups of one row's computation.
#[derive(Default)]
pub struct Reads(Vec<Cell>);

impl Reads {
    pub fn get<'t, K: Key, V>(&mut self, table: &'t Table<K, V>, key: &K) -> Option<&'t V> {
        self.0.push(table.cells.of(key));
        table.peek(key)
    }

    /// The keys filed under `group`, in order. This depends on which they are, not on their rows.
    pub fn members<'i, G: Key, K: Key>(
        &mut self,
        index: &'i Index<G, K>,
        group: &G,
    ) -> impl Iterator<Item = &'i K> + use<'i, G, K> {
        self.0.push(index.cells.of(group));
        index.peek(group)
    }

    pub fn count<G: Key, K: Key>(&mut self, index: &Index<G, K>, group: &G) -> usize {
        self.0.push(index.cells.of(group));
        index.groups.len(group)
    }

    pub(crate) fn into_sorted(mut self) -> Box<[Cell]> {
        self.0.sort_unstable();
        self.0.dedup();
        self.0.into()
    }
}
