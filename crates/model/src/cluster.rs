//! Where requests are sent.

use smol_str::format_smolstr;

use crate::{Fingerprint, Str};

/// One port of one service, and how to talk to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cluster {
    pub namespace: Str,
    pub service: Str,
    pub port: u16,
    pub protocol: Protocol,
}

impl Cluster {
    /// Other settings give another name, so a cluster is replaced, never changed under its requests.
    pub fn name(&self) -> Str {
        let settings = Fingerprint::of(&self.protocol);
        format_smolstr!("{}/{}/{}/{}", self.namespace, self.service, self.port, settings.short())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    /// Also carries WebSocket upgrades.
    Http1,
    /// With prior knowledge, for h2c and gRPC.
    Http2,
    Tcp,
    Udp,
}
