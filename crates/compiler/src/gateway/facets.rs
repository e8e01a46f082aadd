//! A Gateway, cut into what each later step needs of it.
//!
//! A compiled Gateway changes with any of its listeners. Routes, hosts and ListenerSets read these instead.

use std::collections::HashSet;
use std::sync::Arc;

use portico_api::{Kind, Name, ObjectId, Str};
use portico_incremental::{Pass, Projection, Reads, Table};
use portico_model::{Hostname, PortId};

use super::namespaces::NamespaceRule;
use super::{Gateway, Listener, ListenerId, Protocol};
use crate::fault::Fault;

/// What decides whether a route attaches to a listener.
#[derive(PartialEq)]
pub(crate) struct Entrance {
    pub(crate) id: Arc<ListenerId>,
    pub(crate) port: PortId,
    pub(crate) hostname: Hostname,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) namespaces: NamespaceRule,
}

/// What a listener does with the routes that have attached.
#[derive(PartialEq)]
pub(crate) struct Serving {
    pub(crate) port: PortId,
    pub(crate) hostname: Hostname,
    pub(crate) protocol: Protocol,
    pub(crate) is_served: bool,
}

#[derive(Default)]
pub(crate) struct Facets {
    /// A row for each Gateway of Portico's.
    pub(crate) is_accepted: Projection<Name, bool>,
    pub(crate) client_certificates: Projection<Name, Result<Name, Fault>>,
    /// By the Gateway or ListenerSet that holds them.
    pub(super) listeners: Projection<ObjectId, Vec<Arc<Listener>>>,
    /// By what a `parentRef` names: an object, and perhaps a section.
    entrances: Projection<(ObjectId, Option<Str>), Vec<Entrance>>,
    pub(crate) serving: Projection<Arc<ListenerId>, Serving>,
    /// By Gateway, port and the listener's own hostname, on the ports that are served.
    holders: Projection<(Name, PortId, Hostname), Arc<ListenerId>>,
}

impl Facets {
    pub(super) fn follow(&mut self, pass: &mut Pass, gateways: &Table<Name, Gateway>) {
        self.is_accepted.follow(pass, gateways, |name, gateway| [(name.clone(), gateway.refusal.is_none())]);
        self.client_certificates.follow(pass, gateways, |name, gateway| {
            Some((name.clone(), gateway.client_certificate.clone()?))
        });
        self.holders.follow(pass, gateways, |name, gateway| {
            holders(gateway).map(|it| ((name.clone(), it.port, it.hostname.clone()), it.id.clone()))
        });
        self.listeners.follow(pass, gateways, |_, gateway| {
            let owners = gateway.listeners.chunk_by(|a, b| a.id.owner == b.id.owner);
            owners.map(|own| (own[0].id.owner.clone(), own.to_vec()))
        });
        self.entrances.follow(pass, &self.listeners, |owner, own| {
            let sections = own.iter().map(|listener| Some(&listener.id.name)).chain([None]);
            sections.map(|section| {
                let named = own.iter().filter(|it| section.is_none_or(|name| *name == it.id.name));
                ((owner.clone(), section.cloned()), named.map(|it| Entrance::of(it)).collect())
            })
        });
        self.serving.follow(pass, &self.listeners, |_, own| {
            own.iter().filter_map(|listener| Some((listener.id.clone(), Serving::of(listener)?)))
        });
    }

    pub(crate) fn entrances(
        &self,
        reads: &mut Reads,
        owner: &ObjectId,
        section: Option<&Str>,
    ) -> &[Entrance] {
        reads.get(&self.entrances, &(owner.clone(), section.cloned())).map_or(&[], Vec::as_slice)
    }

    /// The listener that a hostname belongs to on a port that is served: the most specific that covers it.
    pub(crate) fn holder(
        &self,
        reads: &mut Reads,
        gateway: &Name,
        port: PortId,
        hostname: &Hostname,
    ) -> Option<&Arc<ListenerId>> {
        hostname.widening().find_map(|name| reads.get(&self.holders, &(gateway.clone(), port, name)))
    }
}

/// The listeners that may hold their hostname, those with the better right first.
fn holders(gateway: &Gateway) -> impl Iterator<Item = &Arc<Listener>> {
    let served: HashSet<PortId> = gateway.ports.iter().map(|port| port.id).collect();
    let all = gateway.listeners.iter().filter(move |it| it.protocol.is_some() && served.contains(&it.port));
    let contested =
        |it: &&Arc<Listener>| it.conflict.as_ref().is_some_and(|it| it.reason == "HostnameConflict");
    all.clone().filter(|listener| listener.conflict.is_none()).chain(all.filter(contested))
}

impl Entrance {
    fn of(listener: &Listener) -> Self {
        Self {
            id: listener.id.clone(),
            port: listener.port,
            hostname: listener.hostname.clone(),
            kinds: listener.kinds.clone(),
            namespaces: listener.namespaces.clone(),
        }
    }
}

impl Serving {
    fn of(listener: &Listener) -> Option<Self> {
        Some(Self {
            port: listener.port,
            hostname: listener.hostname.clone(),
            protocol: listener.protocol?,
            is_served: listener.is_served(),
        })
    }
}
