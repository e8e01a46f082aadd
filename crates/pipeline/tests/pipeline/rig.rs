//! A pipeline, and what a consumer of its output comes to believe.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use portico_api::status::Report;
use portico_api::{Object, ObjectId};
use portico_compiler::Settings;
use portico_envoy::{BUCKET_SLOT, KEY_SLOTS};
use portico_model::{Finding, PortId, ProxyId, ScriptCheck, Str, Verdict};
use portico_pipeline::{Binder, Output, Pipeline};
use portico_xds::{Resource, ResourceType};

type Resources = BTreeMap<(ResourceType, Str), Resource>;

pub(crate) struct Rig {
    pub(crate) pipeline: Pipeline,
    pub(crate) served: BTreeMap<ProxyId, Resources>,
    pub(crate) reports: BTreeMap<ObjectId, Arc<Report>>,
    /// Wanted, and not yet answered.
    pub(crate) checks: BTreeSet<ScriptCheck>,
}

/// Leaves the choice of ports to Envoy.
struct AnyPort;

impl Binder for AnyPort {
    fn bind(&mut self, _: &ProxyId, _: PortId) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, 0).into()
    }

    fn advertise(&self, port: u16, _: SocketAddr) -> u16 {
        port
    }
}

impl Rig {
    /// Has not run yet.
    pub(crate) fn new(objects: impl IntoIterator<Item = Object>) -> Self {
        Self::with_settings(Settings::files(), objects)
    }

    pub(crate) fn with_settings(settings: Settings, objects: impl IntoIterator<Item = Object>) -> Self {
        let mut pipeline = Pipeline::new(settings, Box::new(AnyPort));
        objects.into_iter().for_each(|object| pipeline.compiler_mut().put(object));
        Self { pipeline, served: BTreeMap::new(), reports: BTreeMap::new(), checks: BTreeSet::new() }
    }

    pub(crate) fn settled(objects: impl IntoIterator<Item = Object>) -> Self {
        let mut rig = Self::new(objects);
        rig.settle();
        rig
    }

    pub(crate) fn put(&mut self, object: Object) -> Output {
        self.pipeline.compiler_mut().put(object);
        self.run()
    }

    /// Also asserts that the output holds only real changes, and leaves no reference dangling.
    pub(crate) fn run(&mut self) -> Output {
        let output = self.pipeline.run();
        for (proxy, update) in &output.updates {
            let Some(update) = update else {
                assert!(self.served.remove(proxy).is_some(), "{proxy} was never there");
                continue;
            };
            let served = self.served.entry(proxy.clone()).or_default();
            for key in &update.removed {
                assert!(served.remove(key).is_some(), "{key:?} was never there");
            }
            for resource in &update.put {
                let before =
                    served.insert((resource.r#type, resource.name.clone()), Resource::clone(resource));
                let is_new = |before: Resource| match (before.variants(), resource.variants()) {
                    (None, None) => before.body != resource.body,
                    // The change may show only in some other place's form.
                    _ => before.version != resource.version,
                };
                assert!(before.is_none_or(is_new), "{resource:?} has not changed");
            }
            self.assert_complete(proxy);
        }
        for (id, report) in &output.reports {
            match report {
                Some(report) => self.reports.insert(id.clone(), report.clone()),
                None => self.reports.remove(id),
            };
        }
        self.checks.retain(|check| !output.checks_dropped.contains(check));
        self.checks.extend(output.checks_wanted.iter().map(|(_, check)| check.clone()));
        output
    }

    /// What the outputs so far add up to.
    pub(crate) fn sent(&self) -> impl Iterator<Item = (&ProxyId, &Resource)> {
        self.served.iter().flat_map(|(proxy, resources)| resources.values().map(move |it| (proxy, it)))
    }

    /// Refuses a script that asks for it.
    pub(crate) fn answer(&mut self, check: ScriptCheck) {
        let errors = check.program.main.contains("refuse me").then(|| Finding {
            code: "lua-syntax".into(),
            message: "refused".into(),
            help: "none".into(),
            module: None,
            line: Some(1),
            column: None,
        });
        self.checks.remove(&check);
        let verdict = Verdict { errors: errors.into_iter().collect(), warnings: Vec::new() };
        self.pipeline.compiler_mut().set_verdict(check, verdict);
    }

    /// Runs until every check is answered.
    pub(crate) fn settle(&mut self) -> Vec<Output> {
        let mut outputs = vec![self.run()];
        while !self.checks.is_empty() {
            self.checks.clone().into_iter().for_each(|check| self.answer(check));
            outputs.push(self.run());
        }
        outputs
    }

    /// Envoy would wait for ever for a resource that is named and not served.
    fn assert_complete(&self, proxy: &ProxyId) {
        let served = &self.served[proxy];
        let has =
            |r#type, name: &Str| assert!(served.contains_key(&(r#type, name.clone())), "no {type} {name}");
        for resource in served.values() {
            resource.needs().iter().for_each(|secret| has(ResourceType::Secret, secret));
            match resource.r#type {
                ResourceType::Listener => {
                    // HTTP/3 serves the tables of its TCP port.
                    let is_quic =
                        String::from_utf8_lossy(&resource.body.to_vec()).contains("QuicDownstreamTransport");
                    let table = if is_quic { resource.name.trim_end_matches("-udp") } else { &resource.name };
                    let shard = format!("{table}-of-");
                    let has_table = served.keys().any(|(r#type, name)| {
                        *r#type == ResourceType::Routes && (*name == table || name.starts_with(&shard))
                    });
                    let serves_http =
                        String::from_utf8_lossy(&resource.body.to_vec()).contains("HttpConnectionManager");
                    assert_eq!(has_table, serves_http, "{resource:?}");
                    let slots = KEY_SLOTS.into_iter().chain([BUCKET_SLOT]).filter(|_| serves_http);
                    slots.for_each(|slot| has(ResourceType::Extension, &slot.into()));
                    let forwarders =
                        served.keys().filter(|(_, name)| name.starts_with(&format!("{}/", resource.name)));
                    let text = String::from_utf8_lossy(&resource.body.to_vec()).into_owned();
                    assert_eq!(forwarders.count(), text.matches(&format!("{}/", resource.name)).count());
                }
                ResourceType::Scope => has(ResourceType::Routes, &resource.name),
                _ => {}
            }
        }
        let rules = self.pipeline.hosts(proxy).flat_map(|(_, host)| &host.rules);
        for cluster in rules.flat_map(|rule| rule.clusters()) {
            has(ResourceType::Cluster, &cluster.name());
            if cluster.external.is_none() {
                has(ResourceType::Endpoints, &cluster.name());
            }
        }
    }
}
