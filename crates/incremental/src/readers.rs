//! Which rows of a step have read which cells.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::Key;
use crate::pass::Cell;

/// A cell that one row in this many reads is popular.
const POPULAR_SHARE: usize = 4;
const LEAST_POPULAR: usize = 256;

/// A cell, and a row that read it.
type Read<K> = (Cell, Option<Arc<K>>);

pub(crate) struct Readers<K> {
    /// Sorted, for each row.
    by_row: HashMap<Arc<K>, Box<[Cell]>>,
    /// One ordered set takes less memory than a map to sets.
    by_cell: BTreeSet<Read<K>>,
    /// These are not in `by_cell`. To look through all rows for their readers costs less than to compute those.
    popular: BTreeSet<Cell>,
    /// For `by_cell`, at the end of the pass.
    fresh: Vec<Read<K>>,
}

impl<K> Default for Readers<K> {
    fn default() -> Self {
        Self { by_row: HashMap::new(), by_cell: BTreeSet::new(), popular: BTreeSet::new(), fresh: Vec::new() }
    }
}

impl<K: Key> Readers<K> {
    pub(crate) fn of(&self, cell: Cell) -> impl Iterator<Item = &Arc<K>> {
        let rows = self.popular.contains(&cell).then_some(&self.by_row).into_iter().flatten();
        let found = rows.filter(move |(_, cells)| cells.binary_search(&cell).is_ok()).map(|(key, _)| key);
        // `None` is never stored. It sorts before every key.
        let listed = self.by_cell.range((cell, None)..);
        found.chain(listed.map_while(move |(read, key)| key.as_ref().filter(|_| *read == cell)))
    }

    /// It counts once [`Self::settle`] is called.
    pub(crate) fn record(&mut self, key: &Arc<K>, now: Box<[Cell]>) {
        let before = self.by_row.remove(key).unwrap_or_default();
        for cell in before.iter().filter(|cell| now.binary_search(cell).is_err()) {
            self.by_cell.remove(&(*cell, Some(key.clone())));
        }
        let added =
            now.iter().filter(|cell| before.binary_search(cell).is_err() && !self.popular.contains(cell));
        self.fresh.extend(added.map(|cell| (*cell, Some(key.clone()))));
        if !now.is_empty() {
            self.by_row.insert(key.clone(), now);
        }
    }

    pub(crate) fn settle(&mut self) {
        let mut fresh = std::mem::take(&mut self.fresh);
        if fresh.len() <= self.by_cell.len() {
            return self.by_cell.extend(fresh);
        }
        // The sort that `collect` brings anyway.
        fresh.sort();
        let least = LEAST_POPULAR.max(self.by_row.len() / POPULAR_SHARE);
        let by_cell = fresh.chunk_by(|a, b| a.0 == b.0);
        self.popular.extend(by_cell.filter(|reads| reads.len() >= least).map(|reads| reads[0].0));
        fresh.retain(|(cell, _)| !self.popular.contains(cell));
        // A set that is built at once has full nodes.
        self.by_cell.append(&mut fresh.into_iter().collect());
    }
}
