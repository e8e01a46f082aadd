//! Rows by key, which know how they changed in the last pass.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::sync::Arc;

use crate::pass::Cells;
use crate::{Key, Pass};

pub struct Table<K, V> {
    pub(crate) cells: Cells,
    rows: HashMap<Arc<K>, V>,
    /// The rows that the last pass changed, each as it was before. Boxed, since in a large pass most are new.
    pub(crate) replaced: Vec<(Arc<K>, Option<Box<V>>)>,
}

pub struct RowChange<'t, K, V> {
    pub key: &'t K,
    pub old: Option<&'t V>,
    pub new: Option<&'t V>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { cells: Cells::default(), rows: HashMap::new(), replaced: Vec::new() }
    }
}

impl<K: Key, V> Table<K, V> {
    /// A lookup that is not recorded, for use outside steps.
    pub fn peek(&self, key: &K) -> Option<&V> {
        self.rows.get(key)
    }

    /// Every row, in no particular order. For use outside steps.
    pub fn rows(&self) -> impl Iterator<Item = (&K, &V)> {
        self.rows.iter().map(|(key, value)| (&**key, value))
    }

    /// What the last pass changed, in the order of the keys.
    pub fn changes(&self) -> impl Iterator<Item = RowChange<'_, K, V>> {
        self.replaced.iter().map(|(key, old)| RowChange {
            key: &**key,
            old: old.as_deref(),
            new: self.peek(key),
        })
    }
}

impl<K: Key, V: PartialEq> Table<K, V> {
    pub(crate) fn begin_pass(&mut self) {
        self.replaced = Vec::new();
    }

    /// At most once for a key in a pass.
    pub(crate) fn write(&mut self, pass: &mut Pass, key: Arc<K>, value: Option<V>) {
        if self.peek(&key) == value.as_ref() {
            return;
        }
        let old = match value {
            Some(value) => self.rows.insert(key.clone(), value),
            None => self.rows.remove(&key),
        };
        pass.changed.push(self.cells.of(&*key));
        self.replaced.push((key, old.map(Box::new)));
    }
}

/// A table that is written from outside. Writes take effect together, in the next pass.
pub struct Input<K, V> {
    table: Table<K, V>,
    pub(crate) staged: BTreeMap<K, Option<V>>,
}

impl<K, V> Default for Input<K, V> {
    fn default() -> Self {
        Self { table: Table::default(), staged: BTreeMap::new() }
    }
}

impl<K: Key, V: PartialEq> Input<K, V> {
    /// `None` removes the row.
    pub fn set(&mut self, key: K, value: Option<V>) {
        self.staged.insert(key, value);
    }

    /// Sets each row that `other` has.
    pub fn set_all(&mut self, other: &Table<K, V>)
    where
        K: Clone,
        V: Clone,
    {
        other.rows().for_each(|(key, value)| self.set(key.clone(), Some(value.clone())));
    }

    /// The row as it will be after the next pass.
    pub fn latest(&self, key: &K) -> Option<&V> {
        self.staged.get(key).map_or_else(|| self.table.peek(key), Option::as_ref)
    }

    pub fn commit(&mut self, pass: &mut Pass) {
        self.table.begin_pass();
        if self.staged.is_empty() {
            return;
        }
        for (key, value) in std::mem::take(&mut self.staged) {
            self.table.write(pass, Arc::new(key), value);
        }
    }
}

impl<K, V> Deref for Input<K, V> {
    type Target = Table<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.table
    }
}
