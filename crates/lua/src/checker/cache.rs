//! Verdicts by content.

use std::collections::HashMap;
use std::mem;

use portico_model::{Fingerprint, ScriptCheck, Verdict};

use crate::grants::Grants;

/// Stands for a check, so that remembering a verdict does not keep its script alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(Fingerprint);

impl Key {
    pub(super) fn of(check: &ScriptCheck) -> Self {
        Self(Fingerprint::of(check))
    }

    /// Stands for the same check with these contents of its files and variables.
    pub(super) fn with(self, grants: &Grants) -> Self {
        Self(Fingerprint::of(&(self, grants)))
    }
}

const GENERATION_SIZE: usize = 4096;

/// Two generations. When the young one is full, the old one is forgotten; use makes a verdict young again.
#[derive(Default)]
pub(super) struct Cache {
    young: HashMap<Key, Verdict>,
    old: HashMap<Key, Verdict>,
}

impl Cache {
    pub(super) fn get(&mut self, key: Key) -> Option<Verdict> {
        if let Some(verdict) = self.old.remove(&key) {
            self.insert(key, verdict);
        }
        self.young.get(&key).cloned()
    }

    pub(super) fn insert(&mut self, key: Key, verdict: Verdict) {
        if self.young.len() >= GENERATION_SIZE {
            self.old = mem::take(&mut self.young);
        }
        self.young.insert(key, verdict);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_used_and_forgets_the_rest() {
        let key = |n: usize| Key(Fingerprint::of(&n));
        let mut cache = Cache::default();
        for n in 0..3 * GENERATION_SIZE {
            cache.insert(key(n), Verdict::default());
            assert!(cache.get(key(0)).is_some());
        }
        assert!(cache.get(key(1)).is_none());
        assert!(cache.young.len() + cache.old.len() <= 2 * GENERATION_SIZE);
    }
}
