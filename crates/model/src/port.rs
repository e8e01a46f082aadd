//! Where a proxy accepts connections.

use std::fmt;

use crate::{Hostname, Origin, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    /// The Gateway.
    pub origin: Origin,
    pub number: u16,
    /// Clients come over IPv6, and perhaps over IPv4 too.
    pub ipv6: bool,
    pub transport: Transport,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    Http,
    /// At least one, sorted by hostname, and no hostname twice.
    Https(Vec<TlsListener>),
}

/// Takes the connections whose server name it covers best.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TlsListener {
    pub name: Str,
    pub hostname: Hostname,
    /// Names of [`Certificate`]s: at least one, and the first is the default.
    pub certificates: Vec<Str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Certificate {
    /// The Secret.
    pub origin: Origin,
    pub name: Str,
    pub chain_pem: String,
    pub key_pem: String,
}

/// Leaves the key out, so that no log can hold it.
impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificate").field("name", &self.name).finish_non_exhaustive()
    }
}
