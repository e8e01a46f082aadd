//! The built-in backend. It describes the request that it got, over HTTP/1, h2c, gRPC and WebSocket.
//! For the other routes it has `stream`.

mod stream;

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, UdpSocket};

use axum::Router;
use axum::body::Body;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use itertools::Itertools;
use portico_api::{Kind, Name, Str};
use prost::Message as _;
use serde::Serialize;

use super::{bind, spawn_server};
use crate::cli::ANY_LOCAL_PORT;

/// The rest of a body is read, but not repeated.
const LONGEST_BODY: usize = 1 << 20;
const GRPC: &str = "application/grpc";

/// How routes use a Service's port. Of two uses of one TCP port, the first is served.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Speech {
    Http,
    Tcp,
    Udp,
}

impl Speech {
    pub(super) fn of(route: Kind) -> Self {
        match route {
            Kind::TlsRoute | Kind::TcpRoute => Self::Tcp,
            Kind::UdpRoute => Self::Udp,
            _ => Self::Http,
        }
    }
}

/// A listener per Service, since nothing else in a request tells which one it was meant for. They stay
/// to the end, because an Envoy may still be using one that the manifests no longer need.
pub(super) struct Echo(BTreeMap<(Name, Speech), SocketAddr>);

impl Echo {
    pub(super) fn new() -> Self {
        crate::host::allow_many_files();
        Self(BTreeMap::new())
    }

    /// Needs a Tokio runtime.
    pub(super) fn address_for(&mut self, service: &Name, speech: Speech) -> io::Result<SocketAddr> {
        let key = (service.clone(), speech);
        if let Some(address) = self.0.get(&key) {
            return Ok(*address);
        }
        let address = start(service.clone(), speech)?;
        self.0.insert(key, address);
        Ok(address)
    }
}

fn start(service: Name, speech: Speech) -> io::Result<SocketAddr> {
    if speech == Speech::Udp {
        let socket = UdpSocket::bind(ANY_LOCAL_PORT)?;
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        spawn_server("echo", stream::serve_udp(socket.try_into()?, service));
        return Ok(address);
    }
    let (listener, address) = bind(ANY_LOCAL_PORT)?;
    if speech == Speech::Tcp {
        spawn_server("echo", stream::serve_tcp(listener, service));
    } else {
        let app = Router::new().fallback(answer).with_state(service);
        spawn_server("echo", axum::serve(listener, app).into_future());
    }
    Ok(address)
}

#[derive(Serialize)]
struct Description {
    service: Str,
    namespace: Str,
    method: String,
    /// With the query.
    path: String,
    host: String,
    headers: BTreeMap<String, String>,
    body: String,
}

impl Description {
    fn new(service: Name, request: &Parts) -> Self {
        let text = |name| {
            let values = request.headers.get_all(name).iter();
            values.map(|value| String::from_utf8_lossy(value.as_bytes())).join(",")
        };
        Self {
            service: service.name,
            namespace: service.namespace,
            method: request.method.to_string(),
            path: request.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            host: request.uri.authority().map_or_else(|| text(&header::HOST), ToString::to_string),
            headers: request.headers.keys().map(|name| (name.to_string(), text(name))).collect(),
            body: String::new(),
        }
    }

    fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

async fn answer(State(service): State<Name>, request: Request) -> Response {
    let (mut head, mut body) = request.into_parts();
    let mut description = Description::new(service, &head);
    if let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut head, &()).await {
        return upgrade.on_upgrade(repeat_messages);
    }
    if description.headers.get("content-type").is_some_and(|value| value.starts_with(GRPC)) {
        // A streaming client may not end its side before it has an answer.
        body.frame().await;
        return grpc_reply(description.to_json());
    }

    let mut kept = Vec::new();
    while let Some(Ok(frame)) = body.frame().await {
        kept.extend(frame.data_ref().into_iter().flatten().take(LONGEST_BODY - kept.len()));
    }
    description.body = String::from_utf8_lossy(&kept).into_owned();
    ([(header::CONTENT_TYPE, "application/json")], description.to_json()).into_response()
}

async fn repeat_messages(mut socket: WebSocket) {
    while let Some(Ok(message)) = socket.recv().await {
        if matches!(message, Message::Text(_) | Message::Binary(_)) && socket.send(message).await.is_err() {
            return;
        }
    }
}

fn grpc_reply(description: String) -> Response {
    /// The field is the highest there can be, so a client of any method decodes this as an empty reply.
    #[derive(prost::Message)]
    struct Reply {
        #[prost(string, tag = "536870911")]
        description: String,
    }

    let message = Reply { description }.encode_to_vec();
    let uncompressed = [0];
    let frame = [&uncompressed[..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let trailers = HeaderMap::from_iter([(HeaderName::from_static("grpc-status"), HeaderValue::from(0))]);
    // As a stream it has no content length, at which a client would stop short of the trailers.
    let body = Body::from_stream(futures::stream::iter([io::Result::Ok(frame)]));
    let body = body.with_trailers(async { Some(Ok(trailers)) });
    ([(header::CONTENT_TYPE, GRPC)], Body::new(body)).into_response()
}
