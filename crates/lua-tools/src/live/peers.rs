//! The upstream and the script's backends. They answer as the current case says, and note what they are sent.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::Response;
use http::StatusCode;
use portico_api::Str;
use portico_lua::{Exchange, Message};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::{ANY_LOCAL_PORT, wire};

/// How long after the reply an asynchronous call may still arrive.
const STRAGGLERS: Duration = Duration::from_secs(5);

pub(super) struct Peers {
    pub(super) upstream: SocketAddr,
    pub(super) backends: BTreeMap<Str, SocketAddr>,
    record: watch::Sender<Record>,
}

#[derive(Default)]
struct Record {
    exchange: Exchange,
    forwarded: Option<Message>,
    calls: Vec<(Str, Message)>,
}

#[derive(Clone)]
struct Peer {
    /// `None` for the upstream.
    backend: Option<Str>,
    record: watch::Sender<Record>,
}

impl Peers {
    pub(super) async fn start(names: BTreeSet<Str>, servers: &mut JoinSet<()>) -> io::Result<Self> {
        let record = watch::Sender::new(Record::default());
        let mut serve = async |backend| {
            let listener = TcpListener::bind(ANY_LOCAL_PORT).await?;
            let address = listener.local_addr();
            let app = Router::new().fallback(answer).with_state(Peer { backend, record: record.clone() });
            servers.spawn(async { _ = axum::serve(listener, app).await });
            address
        };
        let (upstream, mut backends) = (serve(None).await?, BTreeMap::new());
        for name in names {
            backends.insert(name.clone(), serve(Some(name)).await?);
        }
        Ok(Self { upstream, backends, record })
    }

    pub(super) fn expect(&self, exchange: Exchange) {
        self.record.send_replace(Record { exchange, ..Record::default() });
    }

    /// What the upstream got, and the calls, once there are as many as were `foreseen`.
    pub(super) async fn heard(&self, foreseen: usize) -> (Option<Message>, Vec<(Str, Message)>) {
        let mut changes = self.record.subscribe();
        _ = tokio::time::timeout(STRAGGLERS, changes.wait_for(|record| record.calls.len() >= foreseen)).await;
        let record = self.record.borrow();
        (record.forwarded.clone(), record.calls.clone())
    }
}

async fn answer(
    State(Peer { backend, record }): State<Peer>,
    request: Request,
) -> Result<Response, StatusCode> {
    let request = wire::read_request(request).await.map_err(|_| StatusCode::BAD_REQUEST)?;
    let mut reply = None;
    record.send_modify(|record| match backend {
        Some(name) => {
            reply = record.exchange.call_replies.get(&name).cloned();
            record.calls.push((name, request));
        }
        None => (reply, record.forwarded) = (Some(record.exchange.response.clone()), Some(request)),
    });
    reply.and_then(|reply| wire::response(&reply).ok()).ok_or(StatusCode::BAD_GATEWAY)
}
