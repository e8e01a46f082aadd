//! Whether an Envoy can have a port to itself.

use std::io;
use std::net::{SocketAddr, TcpListener, UdpSocket};

const RETRIES: usize = 16;

/// A port that was free, and that no other Portico on this machine picks while this lives.
pub struct PortClaim {
    address: SocketAddr,
    udp: bool,
    _marker: platform::Marker,
}

impl PortClaim {
    /// Fails as binding would. Port 0 stands for any free port.
    pub fn new(address: SocketAddr) -> io::Result<Self> {
        // Envoy binds with `SO_REUSEPORT`, and would share a port with another Envoy without a word.
        // A plain socket is refused.
        Self::probe(address, false, || TcpListener::bind(address)?.local_addr())
    }

    /// Like [`Self::new`]. A TCP port with the same number is another port.
    pub fn udp(address: SocketAddr) -> io::Result<Self> {
        Self::probe(address, true, || UdpSocket::bind(address)?.local_addr())
    }

    /// The kernel knows nothing of claims, so the free port that it picks may have one.
    fn probe(address: SocketAddr, udp: bool, bind: impl Fn() -> io::Result<SocketAddr>) -> io::Result<Self> {
        let attempt = || Self::retake(bind()?, udp);
        let retries = if address.port() == 0 { RETRIES } else { 0 };
        (0..retries).find_map(|_| attempt().ok()).map_or_else(attempt, Ok)
    }

    /// For a port that one of this process's own Envoys has only just been told to give up.
    pub fn retake(address: SocketAddr, udp: bool) -> io::Result<Self> {
        Ok(Self { address, udp, _marker: platform::mark(address, udp)? })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn is_udp(&self) -> bool {
        self.udp
    }
}

/// A name in the abstract socket namespace covers the time until Envoy listens, and ends with its owner.
#[cfg(target_os = "linux")]
mod platform {
    use std::io;
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram};

    pub(super) type Marker = UnixDatagram;

    pub(super) fn mark(address: std::net::SocketAddr, udp: bool) -> io::Result<Marker> {
        let kind = if udp { "udp-port" } else { "port" };
        UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("portico/{kind}/{address}"))?)
    }
}

/// Elsewhere Envoy does not share ports, so the loser of a race is told.
#[cfg(not(target_os = "linux"))]
mod platform {
    pub(super) type Marker = ();

    pub(super) fn mark(_: std::net::SocketAddr, _udp: bool) -> std::io::Result<Marker> {
        Ok(())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn any_free_port_is_one_without_a_claim() {
        let claims: io::Result<Vec<_>> =
            (0..400).map(|_| PortClaim::new(([127, 0, 0, 1], 0).into())).collect();
        assert_eq!(claims.unwrap().len(), 400);
    }

    #[test]
    fn a_claim_keeps_out_other_claims_but_not_the_listener() {
        let claim = PortClaim::new(([127, 0, 0, 1], 0).into()).unwrap();
        let refusal = PortClaim::new(claim.address()).err().unwrap();
        assert_eq!(refusal.kind(), io::ErrorKind::AddrInUse);
        TcpListener::bind(claim.address()).unwrap();
    }
}
