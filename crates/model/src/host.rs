//! Hosts and their rules.

use std::sync::Arc;

use crate::{Action, Cluster, Guard, Hostname, Match, Need, Origin, PortId, Str};

/// All that one port does for one hostname. A request goes to the most specific host, and to no other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    pub port: PortId,
    pub hostname: Hostname,
    /// The listener that owns this hostname on this port.
    pub listener: Str,
    /// That listener's own.
    pub listener_hostname: Hostname,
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

    pub fn needs(&self) -> impl Iterator<Item = Need> {
        let of_guards = Guard::with_caches(&self.guards).filter_map(|(guard, cache)| match guard {
            Guard::Wasm(wasm) => Some(Need::Module(wasm.clone())),
            Guard::Login(login) => Some(Need::Secrets(login.clone())),
            Guard::Jwt(jwt) => Some(Need::Keys(cache?, jwt.clone())),
            _ => None,
        });
        of_guards
            .chain(self.action.handling.iter().filter_map(|it| it.local_limits.clone().map(Need::Buckets)))
    }
}
