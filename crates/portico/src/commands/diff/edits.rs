//! The objects of two inputs, side by side.

use std::collections::BTreeMap;

use portico_api::{Object, ObjectId};
use portico_manifest::Manifests;

pub(super) struct Edits<'m>(BTreeMap<&'m ObjectId, [Option<&'m Object>; 2]>);

impl<'m> Edits<'m> {
    pub(super) fn between(inputs: [&'m Manifests; 2]) -> Self {
        let mut pairs = BTreeMap::<_, [_; 2]>::new();
        for (side, input) in inputs.into_iter().enumerate() {
            input.objects().for_each(|object| pairs.entry(object.id()).or_default()[side] = Some(object));
        }
        Self(pairs)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&'m ObjectId, [Option<&'m Object>; 2])> {
        self.0.iter().map(|(id, pair)| (*id, *pair))
    }

    /// Those that are added or removed too.
    pub(super) fn edited(&self) -> impl Iterator<Item = (&'m ObjectId, [Option<&'m Object>; 2])> {
        self.all().filter(|(_, [old, new])| old != new)
    }

    pub(super) fn is_edited(&self, id: &ObjectId) -> bool {
        self.0.get(id).is_some_and(|[old, new]| old != new)
    }

    pub(super) fn side(&self, side: usize) -> impl Iterator<Item = &'m Object> {
        self.0.values().filter_map(move |pair| pair[side])
    }
}
