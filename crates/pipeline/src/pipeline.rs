//! The compiler and the encoders, run as one.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use portico_api::ObjectId;
use portico_api::status::Report;
use portico_compiler::{Changes, Compiler, Focus, Infrastructure, Picture, Settings};
use portico_model::{Download, Host, Peer, ProxyId, Reach, ScriptCheck, Str};
use portico_xds::{Resource, ResourceType, Update, Version};

use crate::proxy::Proxy;
use crate::{Binder, Inquiry};

pub struct Pipeline {
    compiler: Compiler,
    binder: Box<dyn Binder>,
    proxies: BTreeMap<ProxyId, Proxy>,
}

/// What changed since the last run.
pub struct Output {
    /// `None` for a Gateway that is gone. An update is empty only for a new Gateway with nothing to serve.
    pub updates: BTreeMap<ProxyId, Option<Update>>,
    pub infrastructure: Vec<(ProxyId, Option<Arc<Infrastructure>>)>,
    pub reports: Vec<(ObjectId, Option<Arc<Report>>)>,
    /// Each with the namespace that wants it.
    pub checks_wanted: Vec<(Str, ScriptCheck)>,
    pub checks_dropped: Vec<ScriptCheck>,
    pub downloads_wanted: Vec<Download>,
    pub downloads_dropped: Vec<Download>,
    pub servers_wanted: Vec<(Peer, Reach)>,
    pub servers_dropped: Vec<(Peer, Reach)>,
    /// The compiler's steps, and those of the encoders, whose names start with `encode-`.
    pub steps_run: BTreeMap<&'static str, usize>,
}

impl Pipeline {
    pub fn new(settings: Settings, binder: Box<dyn Binder>) -> Self {
        Self { compiler: Compiler::new(settings), binder, proxies: BTreeMap::new() }
    }

    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// For giving the compiler its input. Only [`run`](Self::run) may call `compile`, or changes would be
    /// lost.
    pub fn compiler_mut(&mut self) -> &mut Compiler {
        &mut self.compiler
    }

    pub fn run(&mut self) -> Output {
        let Changes {
            mut proxies,
            infrastructure,
            mut reports,
            checks_wanted,
            checks_dropped,
            downloads_wanted,
            downloads_dropped,
            servers_wanted,
            servers_dropped,
            mut steps_run,
        } = self.compiler.compile();

        for (id, _) in self.proxies.iter().filter(|(_, proxy)| proxy.has_changed_slots()) {
            proxies.entry(id.clone()).or_insert(Some(Vec::new()));
        }

        // Ports are released before any is bound, so that one can pass from Gateway to Gateway in a single
        // edit.
        let mut updates = BTreeMap::new();
        for (id, changes) in &proxies {
            let Some(proxy) = self.proxies.get(id) else { continue };
            for port in proxy.closing_ports(changes.as_deref()) {
                self.binder.release(id, port);
            }
            if changes.is_none() {
                self.proxies.remove(id);
                self.compiler.set_failed_patches(id, Vec::new());
                updates.insert(id.clone(), None);
            }
        }

        for (id, changes) in proxies {
            let Some(changes) = changes else { continue };
            let is_new = !self.proxies.contains_key(&id);
            let proxy = self.proxies.entry(id.clone()).or_default();
            let update = proxy.apply(&id, changes, self.binder.as_mut(), &mut steps_run);
            self.compiler.set_failed_patches(&id, proxy.failed_patches());
            if is_new || !update.is_empty() {
                updates.insert(id, Some(update));
            }
        }
        // What became of the patches changes nothing but Gateways' reports.
        for (id, report) in self.compiler.compile().reports {
            reports.retain(|(other, _)| *other != id);
            reports.push((id, report));
        }
        Output {
            updates,
            infrastructure,
            reports,
            checks_wanted,
            checks_dropped,
            downloads_wanted,
            downloads_dropped,
            servers_wanted,
            servers_dropped,
            steps_run,
        }
    }

    /// Every resource, by Gateway, type and name.
    pub fn resources(&self) -> impl Iterator<Item = (&ProxyId, Resource)> {
        self.proxies
            .iter()
            .flat_map(|(id, proxy)| proxy.resources().map(move |resource| (id, resource.clone())))
    }

    /// A Gateway's hosts by port and hostname, each with the address that is bound for it.
    pub fn hosts<'a>(
        &'a self,
        proxy: &ProxyId,
    ) -> impl Iterator<Item = (SocketAddr, &'a Arc<Host>)> + use<'a> {
        self.proxies.get(proxy).into_iter().flat_map(Proxy::hosts)
    }

    /// The compiler's, with what only a running Portico knows.
    pub fn picture(&self, focus: &Focus) -> Picture {
        let mut picture = Picture { is_live: true, ..self.compiler.picture(focus) };
        for (name, served) in &mut picture.gateways {
            let proxy =
                self.proxies.get(&ProxyId { namespace: name.namespace.clone(), name: name.name.clone() });
            served.moved_ports = proxy.into_iter().flat_map(Proxy::moved_ports).collect();
        }
        picture
    }

    /// For a slot that Envoy rejected. Policies that have left it, which no inquiry would find, go with the next run.
    pub fn distrust_slot(&mut self, id: &ProxyId, name: &str) {
        if let Some(proxy) = self.proxies.get_mut(id) {
            proxy.distrust_slot(name);
        }
    }

    /// Opens an inquiry into a resource that Envoy rejected with `message`, unless that version is no longer
    /// current.
    pub fn suspects(
        &self,
        proxy: &ProxyId,
        r#type: ResourceType,
        name: &str,
        version: Version,
        message: &str,
    ) -> Option<Inquiry> {
        self.proxies.get(proxy)?.suspects(proxy, r#type, name, version, message)
    }
}
