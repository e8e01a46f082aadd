//! A table's keys, grouped by something in their rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::multimap::MultiMap;
use crate::pass::Cells;
use crate::{Key, Pass, Table, set_of};

/// A key may be in any number of groups. A group exists while it has a member.
pub struct Index<G, K> {
    pub(crate) cells: Cells,
    pub(crate) groups: MultiMap<Arc<G>, K>,
    /// The groups that the last pass made or emptied.
    pub(crate) turned: Vec<Arc<G>>,
}

impl<G, K> Default for Index<G, K> {
    fn default() -> Self {
        Self { cells: Cells::default(), groups: MultiMap::default(), turned: Vec::new() }
    }
}

impl<G: Key, K: Key> Index<G, K> {
    /// Takes in what `source` changed in this pass. `groups_of` must depend on its arguments alone.
    pub fn follow<'s, V, Groups: IntoIterator<Item = G>>(
        &mut self,
        pass: &mut Pass,
        source: &'s Table<K, V>,
        groups_of: impl Fn(&'s K, &'s V) -> Groups,
    ) {
        self.turned = Vec::new();
        if source.replaced.is_empty() {
            return;
        }
        let mut existed = BTreeMap::new();
        for (key, old) in &source.replaced {
            let groups = |row: Option<&'s V>| {
                set_of(row.into_iter().flat_map(|row| groups_of(key, row)).map(Arc::new))
            };
            let (before, after) = (groups(old.as_deref()), groups(source.peek(key)));
            for group in before.symmetric_difference(&after) {
                existed.entry(group.clone()).or_insert_with(|| self.has(group));
                if after.contains(group) {
                    self.groups.insert(group.clone(), key.clone());
                } else {
                    self.groups.remove(group, key);
                }
            }
        }
        pass.changed.extend(existed.keys().map(|group| self.cells.of(&**group)));
        let turned = existed.into_iter().filter(|(group, existed)| *existed != self.has(group));
        self.turned = turned.map(|(group, _)| group).collect();
    }

    /// A lookup that is not recorded, for use outside steps.
    pub fn peek<'i>(&'i self, group: &G) -> impl Iterator<Item = &'i K> + use<'i, G, K> {
        self.groups.get(group).map(|key| &**key)
    }

    pub fn has(&self, group: &G) -> bool {
        self.groups.len(group) > 0
    }

    /// The groups that the last pass made or emptied, in order.
    pub fn turned(&self) -> impl Iterator<Item = &G> {
        self.turned.iter().map(|group| &**group)
    }
}
