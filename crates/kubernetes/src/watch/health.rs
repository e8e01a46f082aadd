//! How the watches are doing, in the log and as metrics.

use portico_api::{Kind, Str};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::api::Error;

type Labels = [(&'static str, String); 2];

#[derive(Clone, Default)]
pub(super) struct Metrics {
    up: Family<Labels, Gauge>,
    errors: Family<Labels, Counter>,
    lists: Family<Labels, Counter>,
    missing: Family<[(&'static str, &'static str); 1], Gauge>,
}

impl Metrics {
    pub(super) fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        let Self { up, errors, lists, missing } = metrics.clone();
        registry.register("portico_watch_up", "Whether a watch is following the cluster", up);
        registry.register("portico_watch_errors", "Failed attempts to list or watch", errors);
        registry.register("portico_watch_lists", "Times that a watch has started afresh", lists);
        registry.register("portico_crd_missing", "Whether a kind's CRD is not installed", missing);
        metrics
    }

    pub(super) fn health(&self, kind: &'static str, namespace: &Str) -> Health {
        let labels = [("kind", kind.to_owned()), ("watched_namespace", namespace.to_string())];
        Health {
            kind,
            namespace: namespace.clone(),
            up: self.up.get_or_create_owned(&labels),
            errors: self.errors.get_or_create_owned(&labels),
            lists: self.lists.get_or_create_owned(&labels),
        }
    }

    /// Returns whether it was missing before.
    pub(super) fn set_missing(&self, kind: Kind, missing: bool) -> bool {
        self.missing.get_or_create_owned(&[("kind", kind.as_str())]).set(missing.into()) == 1
    }
}

/// Of one watch.
pub(super) struct Health {
    kind: &'static str,
    namespace: Str,
    up: Gauge,
    errors: Counter,
    lists: Counter,
}

impl Health {
    pub(super) fn listed(&self) {
        self.lists.inc();
    }

    pub(super) fn watching(&self) {
        if self.up.set(1) == 0 && self.errors.get() > 0 {
            tracing::info!(kind = self.kind, namespace = self.namespace(), "the watch has recovered");
        }
    }

    pub(super) fn stopped(&self) {
        self.up.set(0);
    }

    pub(super) fn failed(&self, error: &Error) {
        self.stopped();
        self.errors.inc();
        tracing::warn!(kind = self.kind, namespace = self.namespace(), "cannot watch, will retry: {error}");
    }

    fn namespace(&self) -> Option<&str> {
        Some(self.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }
}
