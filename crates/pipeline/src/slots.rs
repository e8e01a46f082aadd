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
    /// Whether they are to be encoded anew, though no rule has changed.
    pub(crate) is_purged: bool,
}

impl Slots {
    pub(crate) const NAMES: [&str; 3] = [KEY_SLOTS[0], KEY_SLOTS[1], BUCKET_SLOT];

    pub(crate) fn distrust(&mut self, name: &str) {
        match KEY_SLOTS.iter().position(|slot| *slot == name) {
            Some(slot) => self.keys[slot].distrust(),
            None => self.buckets.distrust(),
        }
        self.is_purged = true;
    }

    pub(crate) fn encode(&self) -> impl Iterator<Item = Resource> {
        let keys = self.keys.iter().enumerate().map(|(number, slot)| key_slot(number, slot.entries()));
        let all = keys.chain([bucket_slot(self.buckets.entries())]);
        all.map(|slot| Resource::encode(ResourceType::Extension, slot.name.as_str(), &slot))
    }
}

pub(crate) struct Slot<T> {
    held: BTreeMap<Origin, Arc<T>>,
    /// Those of them that no rule uses, the earliest first.
    departed: VecDeque<Origin>,
    /// Those that were there when a proxy rejected the slot. Any may be the cause, so none stays once it has left.
    suspects: BTreeSet<Origin>,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { held: BTreeMap::new(), departed: VecDeque::new(), suspects: BTreeSet::new() }
    }
}

impl<T: PartialEq> Slot<T> {
    pub(crate) fn put(&mut self, origin: &Origin, entry: &Arc<T>) {
        self.departed.retain(|other| other != origin);
        if self.held.insert(origin.clone(), entry.clone()).as_ref() != Some(entry) {
            for origin in self.departed.drain(..self.departed.len().saturating_sub(DEPARTED_KEPT)) {
                self.held.remove(&origin);
            }
        }
    }

    pub(crate) fn retire(&mut self, origin: &Origin) {
        if self.suspects.remove(origin) {
            self.held.remove(origin);
        } else {
            self.departed.push_back(origin.clone());
        }
    }

    fn distrust(&mut self) {
        for origin in self.departed.drain(..) {
            self.held.remove(&origin);
        }
        self.suspects = self.held.keys().cloned().collect();
    }

    fn entries(&self) -> impl Iterator<Item = &T> {
        self.held.values().map(Arc::as_ref)
    }
}
