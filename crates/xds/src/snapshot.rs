//! A group's resources at one moment.
//!
//! Snapshots share all that they have in common, so that making the next one, and finding how two
//! differ, costs no more than the change between them.

use std::sync::Arc;
use std::time::Instant;

use imbl::{OrdMap, Vector};
use smol_str::SmolStr;

use crate::{Resource, ResourceType, Update};

pub(crate) type Table = OrdMap<SmolStr, Arc<Resource>>;

/// Counts a group's snapshots, from 1. It never leaves the process.
pub(crate) type Generation = u64;

const DEPARTED_KEPT: usize = 2048;

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) generation: Generation,
    pub(crate) published: Instant,
    tables: [Table; ResourceType::ALL.len()],
    /// The clusters and endpoints removed last, oldest first. A state-of-the-world proxy that was
    /// away may still use them, and can keep them only by being sent them again.
    departed: Vector<Arc<Resource>>,
    /// How many resources have variants.
    varied: usize,
}

impl Snapshot {
    pub(crate) fn first(update: Update, now: Instant) -> Self {
        let mut first = Self {
            generation: 1,
            published: now,
            tables: Default::default(),
            departed: Vector::new(),
            varied: 0,
        };
        first.apply(update);
        first
    }

    /// The snapshot after `update`, unless that changes nothing.
    pub(crate) fn next(&self, update: Update, now: Instant) -> Option<Self> {
        let mut next = Self { generation: self.generation + 1, published: now, ..self.clone() };
        next.apply(update).then_some(next)
    }

    fn apply(&mut self, update: Update) -> bool {
        let mut changed = false;
        for (r#type, name) in update.removed {
            let Some(removed) = self.tables[r#type as usize].remove(&name) else { continue };
            changed = true;
            self.varied -= usize::from(removed.variants().is_some());
            if matches!(r#type, ResourceType::Cluster | ResourceType::Endpoints) {
                if self.departed.len() == DEPARTED_KEPT {
                    self.departed.pop_front();
                }
                // A proxy that still has the cluster has fetched its attachment.
                let light =
                    removed.attachment().is_some().then(|| Resource::clone(&removed).with_attachment(None));
                self.departed.push_back(light.map_or(removed, Arc::new));
            }
        }
        for resource in update.put {
            let table = &mut self.tables[resource.r#type as usize];
            if table.get(&resource.name).is_none_or(|held| held.version != resource.version) {
                self.varied += usize::from(resource.variants().is_some());
                let replaced = table.insert(resource.name.clone(), resource);
                self.varied -= usize::from(replaced.is_some_and(|it| it.variants().is_some()));
                changed = true;
            }
        }
        changed
    }

    pub(crate) fn table(&self, r#type: ResourceType) -> &Table {
        &self.tables[r#type as usize]
    }

    pub(crate) fn with_table(&self, r#type: ResourceType, table: Table) -> Self {
        let mut copy = self.clone();
        copy.tables[r#type as usize] = table;
        copy
    }

    pub(crate) fn has_variants(&self) -> bool {
        self.varied > 0
    }

    pub(crate) fn has_cluster(&self, name: &str) -> bool {
        self.table(ResourceType::Cluster).contains_key(name)
    }

    /// What was removed along with a cluster that has not come back.
    pub(crate) fn departed(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.departed.iter().filter(|it| !self.has_cluster(&it.name))
    }

    /// The update that leaves nothing.
    pub(crate) fn removal(&self) -> Update {
        let all = self.tables.iter().flat_map(Table::values);
        Update { put: Vec::new(), removed: all.map(|it| (it.r#type, it.name.clone())).collect() }
    }
}
