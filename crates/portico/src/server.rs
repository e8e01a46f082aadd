//! What the commands that run in pods share: where to listen, and when to stop.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listen {
    /// `:PORT`
    Everywhere(u16),
    At(SocketAddr),
}

impl Listen {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let parsed = match text.strip_prefix(':') {
            Some(port) => port.parse().ok().map(Self::Everywhere),
            None => text.parse().ok().map(Self::At),
        };
        parsed.ok_or("expected IP:PORT, or :PORT for all addresses")
    }

    pub(crate) async fn bind(self, option: &str) -> anyhow::Result<TcpListener> {
        let (bound, shown) = match self {
            // The first takes both families, and the second is for a machine without IPv6.
            Self::Everywhere(port) => {
                let addresses = [(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()];
                (TcpListener::bind::<&[SocketAddr]>(&addresses).await, format!(":{port}"))
            }
            Self::At(address) => (TcpListener::bind(address).await, address.to_string()),
        };
        let bound = bound.and_then(|listener| crate::host::lengthen_queue(&listener).map(|()| listener));
        bound.with_context(|| format!("cannot listen on {shown} for {option}"))
    }
}

pub(crate) fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
