//! A map to ordered sets, most of which have one member.

use std::borrow::Borrow;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use crate::set_of;

pub(crate) struct MultiMap<G, K>(HashMap<G, Members<K>>);

enum Members<K> {
    One(Arc<K>),
    #[expect(clippy::box_collection, reason = "the box halves the size of every entry")]
    Many(Box<BTreeSet<Arc<K>>>),
}

impl<G, K> Default for MultiMap<G, K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<G: Eq + Hash, K: Ord> MultiMap<G, K> {
    pub(crate) fn insert(&mut self, group: G, key: Arc<K>) {
        match self.0.entry(group) {
            Entry::Vacant(entry) => {
                entry.insert(Members::One(key));
            }
            Entry::Occupied(mut entry) => match entry.get_mut() {
                Members::One(only) => {
                    let both = set_of([only.clone(), key]);
                    entry.insert(Members::Many(Box::new(both)));
                }
                Members::Many(members) => {
                    members.insert(key);
                }
            },
        }
    }

    pub(crate) fn remove(&mut self, group: &G, key: &K) {
        let emptied = match self.0.get_mut(group) {
            Some(Members::One(only)) => **only == *key,
            Some(Members::Many(members)) => members.remove(key) && members.is_empty(),
            None => false,
        };
        if emptied {
            self.0.remove(group);
        }
    }

    pub(crate) fn get<'m, Q: Eq + Hash>(
        &'m self,
        group: &Q,
    ) -> impl Iterator<Item = &'m Arc<K>> + use<'m, G, K, Q>
    where
        G: Borrow<Q>,
    {
        let (one, many) = match self.0.get(group) {
            Some(Members::One(only)) => (Some(only), None),
            Some(Members::Many(members)) => (None, Some(&**members)),
            None => (None, None),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    pub(crate) fn len<Q: Eq + Hash>(&self, group: &Q) -> usize
    where
        G: Borrow<Q>,
    {
        self.0.get(group).map_or(0, |members| match members {
            Members::One(_) => 1,
            Members::Many(members) => members.len(),
        })
    }
}
