//! Rows that are computed, and computed again when what they read has changed.

use std::collections::{BTreeSet, HashMap};
use std::ops::Deref;
use std::sync::Arc;

use crate::pass::Cell;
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
    reads: HashMap<Arc<K>, Box<[Cell]>>,
    readers: Readers<K>,
}

/// A cell, and a row that read it.
type Read<K> = (Cell, Option<Arc<K>>);

/// One ordered set takes less memory than a map to sets.
struct Readers<K>(BTreeSet<Read<K>>);

impl<K: Key> Readers<K> {
    fn of(&self, cell: Cell) -> impl Iterator<Item = &Arc<K>> {
        // `None` is never stored. It sorts before every key.
        self.0.range((cell, None)..).map_while(move |(read, key)| key.as_ref().filter(|_| *read == cell))
    }

    fn extend(&mut self, reads: Vec<Read<K>>) {
        if reads.len() > self.0.len() {
            // A set that is built at once has full nodes.
            self.0.append(&mut reads.into_iter().collect());
        } else {
            self.0.extend(reads);
        }
    }
}

impl<K, V> Default for Step<K, V> {
    fn default() -> Self {
        Self { table: Table::default(), reads: HashMap::new(), readers: Readers(BTreeSet::new()) }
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
        let mut new_reads = Vec::new();
        for key in due {
            let mut reads = Reads::default();
            let mut value = None;
            if domain.contains(&key) {
                *pass.runs.entry(name).or_default() += 1;
                value = compute(&mut reads, &key, self.table.peek(&key));
            }
            self.record(&key, reads.into_sorted(), &mut new_reads);
            self.table.write(pass, key, value);
        }
        self.readers.extend(new_reads);
    }

    fn record(&mut self, key: &Arc<K>, now: Box<[Cell]>, new_reads: &mut Vec<Read<K>>) {
        let before = self.reads.remove(key).unwrap_or_default();
        for cell in before.iter().filter(|cell| now.binary_search(cell).is_err()) {
            self.readers.0.remove(&(*cell, Some(key.clone())));
        }
        for cell in now.iter().filter(|cell| before.binary_search(cell).is_err()) {
            new_reads.push((*cell, Some(key.clone())));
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
