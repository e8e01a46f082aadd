//! Two HTTP servers that answer with their names, so that a reply shows which one a route or an endpoint leads to.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use http::header::CONNECTION;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

/// A request header that has the backend close its connection. A proxy would otherwise keep one for every Service
/// that was ever asked, and run out of ports.
pub(crate) const ONCE: &str = "x-bench-once";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Colour {
    Blue,
    Green,
}

impl Colour {
    /// Neighbouring Services differ, so a route that steps through them changes colour each time.
    pub(crate) fn of_service(number: usize) -> Self {
        if number.is_multiple_of(2) { Self::Blue } else { Self::Green }
    }

    pub(crate) fn other(self) -> Self {
        if self == Self::Blue { Self::Green } else { Self::Blue }
    }

    pub(crate) fn body(self) -> Bytes {
        Bytes::from_static(if self == Self::Blue { b"blue" } else { b"green" })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Backends {
    blue: SocketAddr,
    green: SocketAddr,
}

impl Backends {
    /// They serve until the driver ends.
    pub(crate) async fn start(ip: IpAddr) -> Result<Self> {
        Ok(Self { blue: serve(ip, Colour::Blue).await?, green: serve(ip, Colour::Green).await? })
    }

    pub(crate) fn address(self, colour: Colour) -> SocketAddr {
        if colour == Colour::Blue { self.blue } else { self.green }
    }
}

async fn serve(ip: IpAddr, colour: Colour) -> Result<SocketAddr> {
    let listener = TcpListener::bind((ip, 0)).await.with_context(|| format!("cannot listen on {ip}"))?;
    let address = listener.local_addr()?;
    let answer = move |request: Request<Incoming>| async move {
        let connection = if request.headers().contains_key(ONCE) { "close" } else { "keep-alive" };
        Response::builder().header(CONNECTION, connection).body(Full::new(colour.body()))
    };
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    stream.set_nodelay(true).ok();
                    tokio::spawn(
                        http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer)),
                    );
                }
                Err(error) => {
                    eprintln!("warning: a backend cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    });
    Ok(address)
}
