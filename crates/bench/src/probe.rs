//! Requests to a proxy on one kept-alive connection, and waiting that takes little CPU from what is measured.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, Empty};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use portico_testkit::TlsClient;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::backend::{Colour, ONCE};
use crate::objects::Target;

/// How long anything may take. A control plane that writes five statuses a second needs 17 minutes for 5,000.
pub(crate) const PATIENCE: Duration = Duration::from_mins(30);
const CONNECT_TIMEOUT: Duration = Duration::from_millis(100);
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);
const SHORTEST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

type Connection = SendRequest<Empty<Bytes>>;

pub(crate) struct Probe {
    proxy: SocketAddr,
    connection: Option<Connection>,
    /// A connection over TLS serves only this host.
    last_host: String,
    /// Whether it is visiting every route, once each.
    sweeping: bool,
}

impl Probe {
    pub(crate) fn new(proxy: SocketAddr) -> Self {
        Self { proxy, connection: None, last_host: String::new(), sweeping: false }
    }

    /// The body of a 200. Anything else is an error, and is not retried.
    pub(crate) async fn get(&mut self, target: &Target) -> Result<Bytes> {
        let reusable =
            !target.tls || std::mem::replace(&mut self.last_host, target.host.clone()) == target.host;
        let mut connection = match self.connection.take() {
            Some(connection) if reusable && !connection.is_closed() => connection,
            _ => self.connect(target).await?,
        };
        let request = http::Request::get(&target.path).header("host", &target.host);
        let request = if self.sweeping { request.header(ONCE, "1") } else { request }.body(Empty::new())?;
        let exchange = async {
            connection.ready().await?;
            let reply = connection.send_request(request).await?;
            anyhow::Ok((reply.status(), reply.collect().await?.to_bytes()))
        };
        let (status, body) = timeout(REPLY_TIMEOUT, exchange).await.context("no reply")??;
        self.connection = Some(connection);
        ensure!(status == StatusCode::OK, "{}{} answers {status}", target.host, target.path);
        Ok(body)
    }

    /// When the first 200 came, from this backend if one is named.
    pub(crate) async fn until_served(&mut self, target: &Target, by: Option<Colour>) -> Result<Instant> {
        let mut polling = Polling::start();
        loop {
            let outcome = self.get(target).await.and_then(|body| {
                ensure!(by.is_none_or(|it| it.body() == body), "{} has its old backend", target.host);
                Ok(Instant::now())
            });
            match outcome {
                Ok(served) => return Ok(served),
                Err(error) => polling.pause_after(error).await?,
            }
        }
    }

    /// When the last route that had to be waited for was served. Those after it are only confirmed.
    pub(crate) async fn until_all_served(
        proxy: SocketAddr,
        targets: impl Iterator<Item = Target>,
    ) -> Result<Instant> {
        let (mut probe, mut served) = (Self { sweeping: true, ..Self::new(proxy) }, None);
        for target in targets {
            if served.is_none() || probe.get(&target).await.is_err() {
                served = Some(probe.until_served(&target, None).await?);
            }
        }
        served.context("there are no routes")
    }

    async fn connect(&self, target: &Target) -> Result<Connection> {
        // A lost SYN would otherwise add the kernel's one second to a start-up time.
        let stream = timeout(CONNECT_TIMEOUT, TcpStream::connect(self.proxy))
            .await
            .unwrap_or_else(|it| Err(it.into()));
        let stream = stream.with_context(|| format!("cannot connect to {}", self.proxy))?;
        stream.set_nodelay(true)?;
        if !target.tls {
            return handshake(stream).await;
        }
        handshake(timeout(REPLY_TIMEOUT, TlsClient::anonymous().connect(stream, &target.host)).await??).await
    }
}

async fn handshake(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Result<Connection> {
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}

/// Pauses that grow with the wait: a result is late by at most 0.5 ms or 2%, and a slow contender is asked seldom.
struct Polling(Instant);

impl Polling {
    fn start() -> Self {
        Self(Instant::now())
    }

    async fn pause_after(&mut self, error: anyhow::Error) -> Result<()> {
        let waited = self.0.elapsed();
        if waited > PATIENCE {
            return Err(error.context(format!("gave up after {PATIENCE:?}")));
        }
        let pause = (waited / 50).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        // Tokio's timers round up to whole milliseconds.
        Ok(tokio::task::spawn_blocking(move || std::thread::sleep(pause)).await?)
    }
}

/// For what is not timed to the millisecond. Gives the last error if `attempt` never succeeds.
pub(crate) async fn eventually<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt().await {
            Err(_) if started.elapsed() < PATIENCE => tokio::time::sleep(LONGEST_PAUSE).await,
            outcome => return outcome,
        }
    }
}
