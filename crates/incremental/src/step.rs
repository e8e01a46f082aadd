//! Rows that are computed, and computed again when what they read has changed.

use std::ops::Deref;
use std::sync::Arc;

use crate::readers::Readers;
use crate::{Index, Key, Pass, Reads, Table, set_of};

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
    readers: Readers<K>,
}

impl<K, V> Default for Step<K, V> {
    fn default() -> Self {
        Self { table: Table::default(), readers: Readers::default() }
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
        self.table.begin_pass();
        let outdated = pass.changed.iter().flat_map(|cell| self.readers.of(*cell)).cloned();
        let due = set_of(outdated.chain(domain.turned()));
        if due.is_empty() {
            return;
        }
        for key in due {
            let mut reads = Reads::default();
            let mut value = None;
            if domain.contains(&key) {
                *pass.runs.entry(name).or_default() += 1;
                value = compute(&mut reads, &key, self.table.peek(&key));
            }
            self.readers.record(&key, reads.into_sorted());
            self.table.write(pass, key, value);
        }
        self.readers.settle();
    }
}

impl<K, V> Deref for Step<K, V> {
    type Target = Table<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.table
    }
}
