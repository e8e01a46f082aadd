//! Sorted lists that are patched, where a step would read every row behind a list and sort it anew.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use crate::{Key, Pass, Table};

/// A list exists while it has an item.
pub struct Collation<G, V>(Table<G, Box<[V]>>);

impl<G, V> Default for Collation<G, V> {
    fn default() -> Self {
        Self(Table::default())
    }
}

impl<G: Key, V: Clone + PartialEq> Collation<G, V> {
    /// Takes in what `source` changed in this pass. `items_of` must depend on its arguments alone, and `order`
    /// must tell any two items of a list apart.
    pub fn follow<'s, K: Key, Row, Items: IntoIterator<Item = (G, &'s V)>>(
        &mut self,
        pass: &mut Pass,
        source: &'s Table<K, Row>,
        items_of: impl Fn(&'s Row) -> Items,
        order: impl Fn(&V, &V) -> Ordering,
    ) where
        V: 's,
    {
        let mut patches = BTreeMap::<G, (Vec<&V>, Vec<&V>)>::new();
        for change in source.changes() {
            for (group, item) in change.old.into_iter().flat_map(&items_of) {
                patches.entry(group).or_default().0.push(item);
            }
            for (group, item) in change.new.into_iter().flat_map(&items_of) {
                patches.entry(group).or_default().1.push(item);
            }
        }
        self.0.begin_pass();
        for (group, (mut gone, added)) in patches {
            gone.sort_by(|a, b| order(a, b));
            let before = self.0.peek(&group).into_iter().flatten();
            let kept = before.filter(|item| gone.binary_search_by(|other| order(other, item)).is_err());
            let mut items: Box<[V]> = kept.chain(added).cloned().collect();
            // This sort merges what is in order already.
            items.sort_by(&order);
            self.0.write(pass, Arc::new(group), (!items.is_empty()).then_some(items));
        }
    }
}

impl<G, V> Deref for Collation<G, V> {
    type Target = Table<G, Box<[V]>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
