//! The units in which a proxy's work changes.

use std::fmt;
use std::sync::Arc;

use crate::{Certificate, Cluster, Endpoints, Host, Jwt, Limits, Login, Patch, Port, Str, Trust, Wasm};

/// The proxies of one Gateway, which all do the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProxyId {
    pub namespace: Str,
    pub name: Str,
}

impl fmt::Display for ProxyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// Identified by its id.
    Port(Arc<Port>),
    /// Identified by its port and hostname. Its port exists.
    Host(Arc<Host>),
    /// Identified by its name.
    Certificate(Arc<Certificate>),
    /// Identified by its name.
    Trust(Arc<Trust>),
    Cluster(Arc<Cluster>),
    /// Every cluster that is not external has one of these.
    Endpoints(Arc<Cluster>, Arc<Endpoints>),
    Need(Need),
    /// All of the Gateway's, in order.
    Patches(Arc<[Patch]>),
}

/// What a proxy must hold for some rule, apart from its hosts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    Module(Arc<Wasm>),
    Secrets(Arc<Login>),
    /// In the cache with this number.
    Keys(usize, Arc<Jwt>),
    Buckets(Arc<Limits>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Adds a part, or replaces the one with its identity.
    Put(Part),
    /// Holds the part as it last was.
    Remove(Part),
}
