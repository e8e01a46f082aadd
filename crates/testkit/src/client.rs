//! Requests to a Gateway, wherever its listeners are.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tonic::transport::Endpoint;

use crate::case::NO_REPLY;
use crate::{Case, Connection, GrpcClient, Identity, Reply, Request, eventually};

/// Starts the lines of a manifest that are [`Case`]s, so that requests stand beside the rules that they try.
const CASE_MARK: &str = "#>";

/// Requests and cases are given in the notations of [`Request`] and [`Case`].
#[derive(Clone)]
pub struct Client {
    locate: Arc<dyn Fn(u16) -> SocketAddr + Send + Sync>,
    identities: BTreeMap<String, Arc<Identity>>,
}

impl Client {
    /// `locate` gives the address of a listener's port.
    pub fn new(locate: impl Fn(u16) -> SocketAddr + Send + Sync + 'static) -> Self {
        Self { locate: Arc::new(locate), identities: BTreeMap::new() }
    }

    /// For requests with `as NAME`.
    pub fn knowing(mut self, name: &str, identity: Identity) -> Self {
        self.identities.insert(name.to_owned(), identity.into());
        self
    }

    pub fn address(&self, port: u16) -> SocketAddr {
        (self.locate)(port)
    }

    pub async fn connect(&self, request: &Request) -> Result<Connection> {
        let identity = request.identity.as_ref().map(|name| &*self.identities[name]);
        Connection::open(self.address(request.port), request, identity).await
    }

    /// On a connection of its own.
    pub async fn send(&self, request: &str) -> Result<Reply> {
        self.exchange(&request.parse()?).await
    }

    async fn exchange(&self, request: &Request) -> Result<Reply> {
        self.connect(request).await?.send(request).await
    }

    pub async fn try_case(&self, text: &str) -> Result<()> {
        let attempt = async {
            let case: Case = text.parse()?;
            case.judge(self.exchange(&case.request).await)
        };
        attempt.await.with_context(|| format!("`{text}`"))
    }

    /// The case must hold at the first attempt.
    pub async fn expect(&self, case: &str) {
        self.try_case(case).await.unwrap_or_else(|error| panic!("{error:#}"));
    }

    /// The case must come to hold.
    pub async fn wait_for(&self, case: &str) {
        eventually(async || self.try_case(case).await).await;
    }

    /// Each `#>` line of a manifest must hold at the first attempt. Panics with all that do not.
    pub async fn expect_cases_of(&self, manifest: &str) {
        assert!(manifest.contains(CASE_MARK), "the manifest has no cases");
        let mut failures = Vec::new();
        for (line, number) in manifest.lines().zip(1..) {
            if let Some(case) = line.trim_start().strip_prefix(CASE_MARK)
                && let Err(error) = self.try_case(case.trim()).await
            {
                failures.push(format!("line {number}: {error:#}"));
            }
        }
        assert!(failures.is_empty(), "\n{}\n", failures.join("\n"));
    }

    /// How often each [outcome](Reply::outcome) comes of sending a request many times on one connection.
    pub async fn tally(&self, request: &str, times: usize) -> BTreeMap<String, usize> {
        let request = request.parse().expect("a request");
        let mut connection = self.connect(&request).await.expect("a connection");
        let mut tally = BTreeMap::new();
        for _ in 0..times {
            let outcome = connection.send(&request).await.map_or(NO_REPLY.into(), |reply| reply.outcome());
            *tally.entry(outcome).or_default() += 1;
        }
        tally
    }

    /// For an `http://` URL.
    pub async fn websocket(&self, url: &str) -> Result<WebSocketStream<TcpStream>> {
        let Request { port, authority, path, .. } = url.parse()?;
        let stream = TcpStream::connect(self.address(port)).await?;
        Ok(tokio_tungstenite::client_async(format!("ws://{authority}{path}"), stream).await?.0)
    }

    /// For an `http://` URL.
    pub async fn grpc(&self, url: &str) -> Result<GrpcClient> {
        let Request { port, .. } = url.parse()?;
        let endpoint = Endpoint::from_shared(format!("http://{}", self.address(port)))?.origin(url.parse()?);
        Ok(GrpcClient::new(endpoint.connect().await?))
    }
}
