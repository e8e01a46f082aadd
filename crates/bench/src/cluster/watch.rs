//! When each route, and each write of its status, reached a watcher.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::{Context, Result};
use futures::StreamExt;
use kube::api::DynamicObject;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, ResourceExt};
use tokio::sync::watch;

use crate::probe::PATIENCE;

pub(super) struct RouteWatch(watch::Receiver<Routes>);

#[derive(Default)]
struct Routes {
    all: HashMap<String, Route>,
    accepted: HashMap<String, Instant>,
}

struct Route {
    seen: Instant,
    version: Option<String>,
    generation: Option<i64>,
    /// New versions whose spec is unchanged.
    status_writes: usize,
}

impl RouteWatch {
    pub(super) fn start(api: Api<DynamicObject>) -> Self {
        let (sender, receiver) = watch::channel(Routes::default());
        let events = watcher::watcher(api, watcher::Config::default()).default_backoff();
        let watchers = sender.clone();
        let events = events.take_until(async move { watchers.closed().await });
        tokio::spawn(events.for_each(move |event| {
            match event {
                Ok(Event::Apply(route) | Event::InitApply(route)) => {
                    sender.send_modify(|it| it.apply(&route))
                }
                Ok(Event::Delete(route)) => sender.send_modify(|it| it.delete(&route.name_any())),
                Ok(Event::Init | Event::InitDone) => {}
                Err(error) => eprintln!("warning: watching routes: {error}"),
            }
            async {}
        }));
        Self(receiver)
    }

    pub(super) async fn seen(&self, name: &str) -> Result<Instant> {
        self.until(|routes| Some(routes.all.get(name)?.seen)).await.context("the route was not seen")
    }

    pub(super) async fn gone(&self, name: &str) -> Result<()> {
        self.until(|routes| (!routes.all.contains_key(name)).then_some(())).await.context("the route is left")
    }

    pub(super) async fn accepted(&self, name: &str) -> Result<Instant> {
        self.until(|routes| routes.accepted.get(name).copied()).await.context("the route was not accepted")
    }

    /// When the last of this many was accepted.
    pub(super) async fn all_accepted(&self, count: usize) -> Result<Instant> {
        let last = |routes: &Routes| {
            (routes.accepted.len() >= count).then(|| routes.accepted.values().max().copied())?
        };
        self.until(last).await.context("not every route was accepted")
    }

    /// To every route but one.
    pub(super) fn status_writes_except(&self, name: &str) -> usize {
        self.0.borrow().all.iter().filter(|(it, _)| *it != name).map(|(_, route)| route.status_writes).sum()
    }

    async fn until<T>(&self, find: impl Fn(&Routes) -> Option<T>) -> Result<T> {
        let mut routes = self.0.clone();
        let routes = tokio::time::timeout(PATIENCE, routes.wait_for(|it| find(it).is_some())).await??;
        find(&routes).context("the routes have changed")
    }
}

impl Routes {
    fn apply(&mut self, route: &DynamicObject) {
        let (now, name) = (Instant::now(), route.name_any());
        let (version, generation) = (route.resource_version(), route.metadata.generation);
        if is_accepted(route) {
            self.accepted.entry(name.clone()).or_insert(now);
        }
        let known = self.all.entry(name).or_insert_with(|| Route {
            seen: now,
            version: version.clone(),
            generation,
            status_writes: 0,
        });
        known.status_writes += usize::from(known.version != version && known.generation == generation);
        (known.version, known.generation) = (version, generation);
    }

    fn delete(&mut self, name: &str) {
        self.all.remove(name);
        self.accepted.remove(name);
    }
}

/// An Ingress is once it has an address.
fn is_accepted(route: &DynamicObject) -> bool {
    let conditions = route.data["status"]["parents"][0]["conditions"].as_array();
    conditions.into_iter().flatten().any(|it| it["type"] == "Accepted" && it["status"] == "True")
        || route.data["status"]["loadBalancer"]["ingress"][0].is_object()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_status_write_is_a_new_version_of_the_same_generation() {
        let mut routes = Routes::default();
        // Created, status written, listed again, spec edited, status written.
        for (version, generation) in [("1", 1), ("2", 1), ("2", 1), ("3", 2), ("4", 2)] {
            let metadata = json!({"name": "app", "resourceVersion": version, "generation": generation});
            routes.apply(&serde_json::from_value(json!({"metadata": metadata})).unwrap());
        }
        assert_eq!(routes.all["app"].status_writes, 2);
        assert!(routes.accepted.is_empty());
    }
}
