//! Where a pod opens a listener's port.

use std::net::{Ipv4Addr, SocketAddr};

use portico_model::{PortId, ProxyId};
use portico_pipeline::Binder;

/// A pod has its network to itself, so each port is bound under its own number.
pub struct PodBinder;

impl Binder for PodBinder {
    fn bind(&mut self, _proxy: &ProxyId, port: PortId) -> SocketAddr {
        (Ipv4Addr::UNSPECIFIED, port.number).into()
    }
}
