//! What a listener speaks.

use portico_api::Kind;
use portico_api::gateway::Listener;
use portico_model::{TlsMode, Traffic};

use crate::fault::{Fault, Place};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Http,
    Tls(TlsMode),
    Tcp,
    Udp,
}

impl Protocol {
    pub(super) fn of(spec: &Listener, place: &Place) -> Result<Self, Fault> {
        let mode = spec.tls.as_ref().and_then(|tls| tls.mode.as_deref()).unwrap_or("Terminate");
        Ok(match (spec.protocol.as_str(), mode) {
            ("HTTP", _) => Self::Http,
            ("TCP", _) => Self::Tcp,
            ("UDP", _) => Self::Udp,
            ("HTTPS", "Terminate") => Self::Tls(TlsMode::Https),
            ("TLS", "Terminate") => Self::Tls(TlsMode::Terminate),
            ("TLS", "Passthrough") => Self::Tls(TlsMode::Passthrough),
            ("HTTPS" | "TLS", other) => {
                return Err(place
                    .field("tls.mode")
                    .unknown_value(other, "Terminate, or with protocol TLS Passthrough"));
            }
            (other, _) => {
                let fault = place.field("protocol").unknown_value(other, "HTTP, HTTPS, TLS, TCP or UDP");
                return Err(fault.with_reason("UnsupportedProtocol"));
            }
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Http => "HTTP",
            Self::Tls(TlsMode::Https) => "HTTPS",
            Self::Tls(_) => "TLS",
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
        }
    }

    pub(crate) fn has_hostnames(self) -> bool {
        matches!(self, Self::Http | Self::Tls(_))
    }

    pub(super) fn route_kinds(self) -> &'static [Kind] {
        match self {
            Self::Http | Self::Tls(TlsMode::Https) => &[Kind::HttpRoute, Kind::GrpcRoute],
            Self::Tls(_) => &[Kind::TlsRoute],
            Self::Tcp => &[Kind::TcpRoute],
            Self::Udp => &[Kind::UdpRoute],
        }
    }

    pub(crate) fn traffic(self) -> Traffic {
        match self {
            Self::Http => Traffic::Http,
            Self::Tls(TlsMode::Https) => Traffic::Https,
            Self::Tls(_) | Self::Tcp | Self::Udp => Traffic::Stream,
        }
    }

    pub(super) fn ends_tls(self) -> bool {
        matches!(self, Self::Tls(TlsMode::Https | TlsMode::Terminate))
    }

    /// Whether a hostname can tell two listeners on one port apart.
    pub(super) fn shares_port_with(self, other: Self) -> bool {
        matches!((self, other), (Self::Http, Self::Http) | (Self::Tls(_), Self::Tls(_)))
    }
}
