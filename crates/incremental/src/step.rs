//! Rows that are computed, and computed again when what they read has changed.

use std::collections::{BTreeSet, HashMap};
use std::ops::Deref;
use std::sync::Arc;

use crate::multimap::MultiMap;
use crate::pass::Cell;
use crate::{Index, Key, Pass, Reads, Table};

/// The keys for which a step runs: those of a table, the groups of an index, or both of a pair.
pub trait Domain<K> {
    fn contains(&self, key: &K) -> bool;

    /// The keys that came or went in this pass.
    fn turned(&self) -> impl Iterator<Item = Arc<K>>;
}

impl<K: Key, V> Domain<K> for &Table<K, V> {
    fn contains(&self, key: &K) -> bool {
        self.peek(key).is_some()
    }

    fn turned(&self) -> impl Iterator<Item = Arc<K>> {
        let turned = self.replaced.iter().filter(|(key, old)| old.is_some() != self.contains(key));
        turned.map(|(key, _)| key.clone())
    }
}

impl<G: Key, K: Key> Domain<G> for &Index<G, K> {
    fn contains(&self, group: &G) -> bool {
        self.has(group)
    }

    fn turned(&self) -> impl Iterator<Item = Arc<G>> {
        self.turned.iter().cloned()
    }
}

impl<K, A: Domain<K>, B: Domain<K>> Domain<K> for (A, B) {
    fn contains(&self, key: &K) -> bool {
        self.0.contains(key) || self.1.contains(key)
    }

    fn turned(&self) -> impl Iterator<Item = Arc<K>> {
        self.0.turned().chain(self.1.turned())
    }
}

pub struct Step<K, V> {
    table: Table<K, V>,
    reads: HashMap<Arc<K>, Box<[Cell]>>,
    readers: MultiMap<Cell, K>,
}

impl<K, V> Default for Step<K, V> {
    fn default() -> Self {
        Self { table: Table::default(), reads: HashMap::new(), readers: MultiMap::default() }
    }
}

impl<K: Key, V: PartialEq> Step<K, V> {
    /// Computes the rows that are new in `domain` or out of date. `None` leaves a key without a row.
    pub fn run(
        &mut self,
        name: &'static str,
        pass: &mut Pass,
        domain: impl Domain<K>,
        compute: impl Fn(&mut Reads, &K) -> Option<V>,
    ) {
        self.run_with_memory(name, pass, domain, |reads, key, _| compute(reads, key));
    }

    /// As [`Self::run`], with the row's last value. The result then depends on history, so use it sparingly.
    pub fn run_with_memory(
        &mut self,
        name: &'static str,
        pass: &mut Pass,
        domain: impl Domain<K>,
        compute: impl Fn(&mut Reads, &K, Option<&V>) -> Option<V>,
    ) {
        let outdated = pass.changed.iter().flat_map(|cell| self.readers.get(cell)).cloned();
        let due: BTreeSet<Arc<K>> = outdated.chain(domain.turned()).collect();
        self.table.begin_pass();
        for key in due {
            let mut reads = Reads::default();
            let mut value = None;
            if domain.contains(&key) {
                *pass.runs.entry(name).or_default() += 1;
                value = compute(&mut reads, &key, self.table.peek(&key));
            }
            self.record(&key, reads.into_sorted());
            self.table.write(pass, key, value);
        }
    }

    fn record(&mut self, key: &Arc<K>, now: Box<[Cell]>) {
        let before = self.reads.remove(key).unwrap_or_default();
        for cell in before.iter().filter(|cell| now.binary_search(cell).is_err()) {
            self.readers.remove(cell, key);
        }
        for cell in now.iter().filter(|cell| before.binary_search(cell).is_err()) {
            self.readers.insert(*cell, key.clone());
        }
        if !now.is_empty() {
            self.reads.insert(key.clone(), now);
        }
    }
}

impl<K, V> Deref for Step<K, V> {
    type Target = Table<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.table
    }
}
