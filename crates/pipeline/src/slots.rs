//! What the slots of a Gateway's listeners hold.
//!
//! A proxy forgets a slot's keys and counts whenever its settings change. So what leaves stays, unused, until they have
//! to change anyway. That also keeps it there for requests on a route table that is about to be replaced.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use portico_envoy::{BUCKET_SLOT, KEY_SLOTS, bucket_slot, key_slot};
use portico_model::{Jwt, Limits, Origin};
use portico_xds::{Resource, ResourceType};

/// How many of those that have left outlast a change too.
const DEPARTED_KEPT: usize = 64;

#[derive(Default)]
pub(crate) struct Slots {
    pub(crate) keys: [Slot<Jwt>; Jwt::CACHES],
    pub(crate) buckets: Slot<Limits>,
}

impl Slots {
    pub(crate) fn distrust(&mut self, name: &str) {
        match KEY_SLOTS.iter().position(|slot| *slot == name) {
            Some(slot) => self.keys[slot].distrust(),
            None if name == BUCKET_SLOT => self.buckets.distrust(),
            None => {}
        }
    }

    pub(crate) fn have_changed(&self) -> bool {
        self.buckets.has_changed || self.keys.iter().any(|slot| slot.has_changed)
    }

    /// Those that have changed since the last call, or `all`.
    pub(crate) fn encode(&mut self, all: bool) -> Vec<Resource> {
        let keys = self
            .keys
            .iter_mut()
            .enumerate()
            .filter_map(|(number, slot)| Some(key_slot(number, slot.take_changed(all)?)));
        let due = keys.chain(self.buckets.take_changed(all).map(bucket_slot));
        due.map(|slot| Resource::encode(ResourceType::Extension, slot.name.as_str(), &slot)).collect()
    }
}

pub(crate) struct Slot<T> {
    held: BTreeMap<Origin, Arc<T>>,
    /// Those of them that no rule uses, the earliest first.
    departed: VecDeque<Origin>,
    /// Those that were there when a proxy rejected the slot. Any may be the cause, so none stays once it has left.
    suspects: BTreeSet<Origin>,
    has_changed: bool,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self {
            held: BTreeMap::new(),
            departed: VecDeque::new(),
            suspects: BTreeSet::new(),
            has_changed: false,
        }
    }
}

impl<T: PartialEq> Slot<T> {
    pub(crate) fn put(&mut self, origin: &Origin, entry: &Arc<T>) {
        self.departed.retain(|other| other != origin);
        if self.held.insert(origin.clone(), entry.clone()).as_ref() != Some(entry) {
            self.has_changed = true;
            for origin in self.departed.drain(..self.departed.len().saturating_sub(DEPARTED_KEPT)) {
                self.held.remove(&origin);
            }
        }
    }

    pub(crate) fn retire(&mut self, origin: &Origin) {
        if self.suspects.remove(origin) {
            self.held.remove(origin);
            self.has_changed = true;
        } else {
            self.departed.push_back(origin.clone());
        }
    }

    fn distrust(&mut self) {
        for origin in self.departed.drain(..) {
            self.held.remove(&origin);
        }
        self.suspects = self.held.keys().cloned().collect();
        self.has_changed = true;
    }

    fn take_changed(&mut self, regardless: bool) -> Option<impl Iterator<Item = &T>> {
        (std::mem::take(&mut self.has_changed) || regardless).then(|| self.held.values().map(Arc::as_ref))
    }
}
