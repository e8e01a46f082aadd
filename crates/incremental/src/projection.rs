//! A table whose rows are parts of another's.

use std::ops::Deref;

use crate::{Input, Key, Pass, Table};

pub struct Projection<K, V>(Input<K, V>);

impl<K, V> Default for Projection<K, V> {
    fn default() -> Self {
        Self(Input::default())
    }
}

impl<K: Key, V: PartialEq> Projection<K, V> {
    /// Takes in what `source` changed in this pass. `parts_of` must depend on its arguments alone, and no two
    /// rows may give the same key. Where one row gives a key twice, the first counts.
    pub fn follow<'s, S: Key, Row, Parts: IntoIterator<Item = (K, V)>>(
        &mut self,
        pass: &mut Pass,
        source: &'s Table<S, Row>,
        parts_of: impl Fn(&'s S, &'s Row) -> Parts,
    ) {
        let parts = |key, row: Option<&'s Row>| row.map(|row| parts_of(key, row)).into_iter().flatten();
        for (key, part) in source.changes().flat_map(|change| parts(change.key, change.new)) {
            self.0.staged.entry(key).or_insert(Some(part));
        }
        // Last, because a key may have passed from one row to another.
        for (key, _) in source.changes().flat_map(|change| parts(change.key, change.old)) {
            self.0.staged.entry(key).or_insert(None);
        }
        self.0.commit(pass);
    }
}

impl<K, V> Deref for Projection<K, V> {
    type Target = Table<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
