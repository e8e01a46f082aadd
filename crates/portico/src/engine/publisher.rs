//! Hands updates to the xDS server, but keeps a Gateway's first config back while it is provisional.
//!
//! A route whose script has no verdict answers 500. A proxy that outlived the last Portico is serving
//! that route well, and a new one would only start by failing it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use portico_api::Str;
use portico_model::ProxyId;
use portico_xds::{Resource, ResourceType, Server, Update};

use super::Patience;

pub(super) struct Publisher {
    server: Server,
    patience: Patience,
    has_updated: bool,
    held: BTreeMap<ProxyId, Held>,
    published: BTreeSet<ProxyId>,
}

struct Held {
    until: Option<Instant>,
    is_from_start: bool,
    resources: BTreeMap<(ResourceType, Str), Arc<Resource>>,
}

impl Publisher {
    pub(super) fn new(server: Server, patience: Patience) -> Self {
        Self { server, patience, has_updated: false, held: BTreeMap::new(), published: BTreeSet::new() }
    }

    /// Returns the proxies that are new, and those that are gone.
    pub(super) fn update(
        &mut self,
        updates: BTreeMap<ProxyId, Option<Update>>,
        since: Instant,
    ) -> (Vec<ProxyId>, Vec<ProxyId>) {
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        let is_from_start = !std::mem::replace(&mut self.has_updated, true);
        let patience = if is_from_start { self.patience.at_start } else { Some(self.patience.later) };
        let until = patience.map(|patience| Instant::now() + patience);
        for (proxy, update) in updates {
            match update {
                Some(update) if self.published.contains(&proxy) => {
                    self.server.publish_since(&proxy.to_string(), update, since);
                }
                Some(update) => {
                    let held = self.held.entry(proxy).or_insert_with_key(|proxy| {
                        added.push(proxy.clone());
                        Held { until, is_from_start, resources: BTreeMap::new() }
                    });
                    held.merge(update);
                }
                None => {
                    self.held.remove(&proxy);
                    self.published.remove(&proxy);
                    self.server.remove_group(&proxy.to_string());
                    removed.push(proxy);
                }
            }
        }
        (added, removed)
    }

    /// Publishes the held configs that are final, or that have waited long enough.
    pub(super) fn release(&mut self, is_final: impl Fn(&ProxyId) -> bool) {
        let now = Instant::now();
        for (proxy, held) in self
            .held
            .extract_if(.., |proxy, held| held.until.is_some_and(|until| until <= now) || is_final(proxy))
        {
            let update = Update { put: held.resources.into_values().collect(), removed: Vec::new() };
            self.server.publish(&proxy.to_string(), update);
            self.published.insert(proxy);
        }
    }

    /// Whether a Gateway that was there at the start is still held.
    pub(super) fn is_starting(&self) -> bool {
        self.held.values().any(|held| held.is_from_start)
    }

    /// When [`Self::release`] next has something to do by itself.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.held.values().filter_map(|held| held.until).min()
    }
}

impl Held {
    fn merge(&mut self, update: Update) {
        for key in &update.removed {
            self.resources.remove(key);
        }
        let keyed =
            update.put.into_iter().map(|resource| ((resource.r#type, resource.name.clone()), resource));
        self.resources.extend(keyed);
    }
}
