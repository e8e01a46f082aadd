//! Where requests are sent.

use std::sync::Arc;

use smol_str::format_smolstr;

use crate::{Fingerprint, Origin, Str};

/// One port of one service, and how to talk to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cluster {
    pub namespace: Str,
    pub service: Str,
    pub port: u16,
    pub protocol: Protocol,
    pub tls: Option<Arc<BackendTls>>,
}

impl Cluster {
    /// Other settings give another name, so a cluster is replaced, never changed under its requests.
    pub fn name(&self) -> Str {
        let settings = match &self.tls {
            Some(tls) => Fingerprint::of(&(self.protocol, tls)),
            None => Fingerprint::of(&self.protocol),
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
    /// Sent as SNI, and not checked.
    pub server_name: Str,
    /// Never empty. The certificate must have one of them.
    pub subject_names: Vec<SubjectName>,
    pub authorities: Authorities,
    /// The name of a [`Certificate`](crate::Certificate), so that renewing it changes no cluster.
    pub client_certificate: Option<Str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SubjectName {
    /// A leading `*` stands for one label or more.
    Dns(Str),
    Uri(Str),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Authorities {
    Pem(Str),
    /// A path on the proxy's machine.
    File(Str),
}
