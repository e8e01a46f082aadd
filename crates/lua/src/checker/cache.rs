//! Verdicts by content.

use std::collections::HashMap;
use std::mem;

use portico_model::{ScriptCheck, Verdict};

/// Stands for a check, so that remembering a verdict does not keep its script alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(blake3::Hash);

impl Key {
    pub(super) fn of(ScriptCheck { source, context, mode }: &ScriptCheck) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[*mode as u8, context.is_some().into()]);
        hasher.update(&source.len().to_le_bytes());
        hasher.update(source.as_bytes());
        hasher.update(context.as_deref().unwrap_or_default().as_bytes());
        Self(hasher.finalize())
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
        let key = |n: usize| Key(blake3::hash(&n.to_le_bytes()));
        let mut cache = Cache::default();
        for n in 0..3 * GENERATION_SIZE {
            cache.insert(key(n), Verdict::default());
            assert!(cache.get(key(0)).is_some());
        }
        assert!(cache.get(key(1)).is_none());
        assert!(cache.young.len() + cache.old.len() <= 2 * GENERATION_SIZE);
    }
}
