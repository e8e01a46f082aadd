//! Where a Gateway's ports are really opened.

use std::net::SocketAddr;

use portico_model::{PortId, ProxyId};

pub trait Binder: Send {
    /// Asked once, when a port appears.
    fn bind(&mut self, proxy: &ProxyId, port: PortId) -> SocketAddr;

    /// The port that clients dial, and that redirects name. It is not the bound one where a Service stands
    /// between.
    fn advertise(&self, _port: u16, bound: SocketAddr) -> u16 {
        bound.port()
    }

    fn release(&mut self, _proxy: &ProxyId, _port: PortId) {}
}
