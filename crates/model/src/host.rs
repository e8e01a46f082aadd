//! Hosts and their rules.

use std::sync::Arc;

use crate::{
    Action, Cluster, ExternalAuth, Fingerprint, Hostname, Match, Origin, PortId, Processor, Script, Str, Wasm,
};

/// All that one port does for one hostname. A request goes to the most specific host, and to no other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    pub port: PortId,
    pub hostname: Hostname,
    /// The listener that owns this hostname on this port.
    pub listener: Str,
    pub traffic: Traffic,
    /// The first that matches decides. With none, the answer is 404.
    pub rules: Vec<Arc<Rule>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Traffic {
    Http,
    /// A request on a connection that was made for another listener gets 421.
    Https,
    /// Connections or datagrams, forwarded unread. The host has at most one rule, which matches everything and has
    /// no guards. What that rule does not forward is refused.
    Stream,
}

/// One way to match a request, and what follows from it. It serves every kind of route.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// The route, and the rule's field in it.
    pub origin: Origin,
    /// The rule's position in its route.
    pub index: usize,
    pub name: Option<Str>,
    pub matcher: Match,
    /// All of them, the Gateway's too, in the order in which a request passes them.
    pub guards: Vec<Guard>,
    pub action: Arc<Action>,
}

impl Rule {
    /// Every cluster that the action or a guard sends requests to.
    pub fn clusters(&self) -> impl Iterator<Item = &Arc<Cluster>> {
        self.action.clusters().chain(self.guards.iter().flat_map(Guard::clusters))
    }

    pub fn modules(&self) -> impl Iterator<Item = &Arc<Wasm>> {
        self.guards.iter().filter_map(|guard| match guard {
            Guard::Wasm(wasm) => Some(wasm),
            _ => None,
        })
    }
}

/// Something that may refuse a request, and that no request may skip.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    Lua(Arc<Script>),
    Processor(Arc<Processor>),
    Wasm(Arc<Wasm>),
    ExternalAuth(Arc<ExternalAuth>),
    /// A policy or filter that is invalid or not yet checked. The rule's action is then to answer 500.
    Closed(Origin),
}

impl Guard {
    pub fn origin(&self) -> &Origin {
        match self {
            Self::Lua(script) => &script.origin,
            Self::Processor(processor) => &processor.origin,
            Self::Wasm(wasm) => &wasm.origin,
            Self::ExternalAuth(auth) => &auth.origin,
            Self::Closed(origin) => origin,
        }
    }

    /// Of all that decides whether a proxy takes it. Its clusters are judged on their own.
    pub fn piece(&self) -> Fingerprint {
        match self {
            Self::Lua(script) => Fingerprint::of(&script.as_loaded()),
            Self::Processor(processor) => Fingerprint::of(&processor.processing),
            Self::Wasm(wasm) => Fingerprint::of(wasm),
            Self::ExternalAuth(auth) => {
                Fingerprint::of(&(&auth.protocol, &auth.request_headers, auth.max_body_bytes))
            }
            Self::Closed(origin) => Fingerprint::of(origin),
        }
    }

    /// The servers that it may ask.
    pub fn clusters(&self) -> Vec<&Arc<Cluster>> {
        match self {
            Self::Lua(script) => script.backends.values().collect(),
            Self::Processor(processor) => vec![&processor.cluster],
            Self::ExternalAuth(auth) => vec![&auth.cluster],
            Self::Wasm(_) | Self::Closed(_) => Vec::new(),
        }
    }

    pub fn clusters_mut(&mut self) -> Vec<&mut Arc<Cluster>> {
        match self {
            // One that calls nobody stays shared among its rules.
            Self::Lua(script) if script.backends.is_empty() => Vec::new(),
            Self::Lua(script) => Arc::make_mut(script).backends.values_mut().collect(),
            Self::Processor(processor) => vec![&mut Arc::make_mut(processor).cluster],
            Self::ExternalAuth(auth) => vec![&mut Arc::make_mut(auth).cluster],
            Self::Wasm(_) | Self::Closed(_) => Vec::new(),
        }
    }
}
