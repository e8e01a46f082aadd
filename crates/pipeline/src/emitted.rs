//! Resources as they were last emitted.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;
use portico_xds::{Resource, ResourceType};

/// By type. A map would hold each name a second time.
#[derive(Default)]
pub(crate) struct Emitted([HashSet<Named>; ResourceType::ALL.len()]);

impl Emitted {
    pub(crate) fn get(&self, r#type: ResourceType, name: &str) -> Option<&Arc<Resource>> {
        self.0[r#type as usize].get(name).map(|named| &named.0)
    }

    /// Returns the one that it replaces.
    pub(crate) fn put(&mut self, resource: Arc<Resource>) -> Option<Arc<Resource>> {
        self.0[resource.r#type as usize].replace(Named(resource)).map(|named| named.0)
    }

    /// Returns whether it was there.
    pub(crate) fn remove(&mut self, r#type: ResourceType, name: &str) -> bool {
        self.0[r#type as usize].remove(name)
    }

    /// By type and name.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.0.iter().flat_map(|set| set.iter().map(|named| &named.0).sorted_unstable_by_key(|it| &it.name))
    }
}

struct Named(Arc<Resource>);

impl Borrow<str> for Named {
    fn borrow(&self) -> &str {
        &self.0.name
    }
}

impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for Named {}

impl Hash for Named {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.name.as_str().hash(hasher);
    }
}
