//! Where requests are sent.

use std::net::IpAddr;
use std::sync::Arc;

use smol_str::format_smolstr;

use crate::{Fingerprint, Origin, Reach, Str, TlsVersion, Upkeep};

/// One port of one service, and how to talk to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cluster {
    pub namespace: Str,
    pub service: Str,
    pub port: u16,
    pub protocol: Protocol,
    pub tls: Option<Arc<BackendTls>>,
    /// With `None`, its addresses are its [`Endpoints`](crate::Endpoints).
    pub external: Option<Arc<External>>,
    pub upkeep: Option<Arc<Upkeep>>,
}

/// Addresses that are written out, or that a proxy looks up by itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct External {
    pub declaration: Declaration,
    /// At least one.
    pub peers: Vec<Peer>,
    /// Where their names may lead.
    pub reach: Reach,
}

/// What the cluster's `namespace` and `service` name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Declaration {
    Service,
    Backend,
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer {
    /// A DNS name, or an IP address without brackets.
    pub host: Str,
    pub port: u16,
}

impl External {
    pub fn has_names(&self) -> bool {
        self.peers.iter().any(|peer| peer.host.parse::<IpAddr>().is_err())
    }

    /// Whether each connection's address has to be judged.
    pub fn is_fenced(&self) -> bool {
        self.reach == Reach::Network && self.has_names()
    }
}

impl Cluster {
    /// With no settings.
    pub fn new(namespace: Str, service: Str, port: u16, protocol: Protocol) -> Self {
        Self { namespace, service, port, protocol, tls: None, external: None, upkeep: None }
    }

    /// Other settings give another name, so a cluster is replaced, never changed under its requests.
    pub fn name(&self) -> Str {
        let settings = match (&self.tls, &self.external, &self.upkeep) {
            (None, None, None) => Fingerprint::of(&self.protocol),
            settings => Fingerprint::of(&(self.protocol, settings)),
        };
        format_smolstr!("{}/{}/{}/{}", self.namespace, self.service, self.port, settings.short())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    /// Also carries WebSocket upgrades.
    Http1,
    /// For gRPC too. Without TLS, it is spoken with prior knowledge.
    Http2,
    Tcp,
    Udp,
}

/// How a proxy starts TLS with a backend, and what it demands of the backend's certificate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BackendTls {
    pub origin: Origin,
    /// Sent as SNI unless it is empty, and not checked.
    pub server_name: Str,
    /// The certificate must have one of them. Only an Ingress can leave them out.
    pub subject_names: Vec<SubjectName>,
    pub authorities: Authorities,
    /// The name of a [`Certificate`](crate::Certificate), so that renewing it changes no cluster.
    pub client_certificate: Option<Str>,
    pub tuning: TlsTuning,
}

/// What is `None` or empty is the usual.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TlsTuning {
    /// The oldest and the newest.
    pub versions: Option<(TlsVersion, TlsVersion)>,
    pub ciphers: Vec<Str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SubjectName {
    /// A leading `*` stands for one label or more.
    Dns(Str),
    Uri(Str),
    Ip(IpAddr),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Authorities {
    Pem(Str),
    /// A path on the proxy's machine.
    File(Str),
    /// Any certificate will do.
    Unchecked,
}
