//! A backend that answers with what it saw.
//!
//! A request steers it with these headers:
//!
//! | Header | Effect |
//! |---|---|
//! | `x-want-status: 429` | the response's status |
//! | `x-want-header: name=value` | a header of the response; may be repeated |
//! | `x-want-delay: 500` | milliseconds before the response's head |
//! | `x-want-body-delay: 500` | milliseconds between its head and its body |
//! | `x-want-hold: yes` | no response before [`Backend::release`] |
//! | `x-want-padding: 70000` | a header of the response with that size |
//! | `x-want-of: v2` | other backends that get the request heed none of these |

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::response::Response;
use axum::serve::ListenerExt;
use http::request::Parts;
use http::{HeaderMap, header};
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{oneshot, watch};
use tokio::time::sleep;

use crate::grpc;

/// The usual 128 would drop part of a burst of connections.
const BACKLOG: u32 = 4096;

/// A request as a backend saw it. The backend of `portico run --echo` answers in the same shape.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    /// The backend's name.
    pub service: String,
    pub method: String,
    /// With the query.
    pub path: String,
    pub host: String,
    /// Such as `HTTP/1.1`.
    #[serde(default)]
    pub protocol: String,
    /// The values of a repeated header are joined by commas.
    pub headers: BTreeMap<String, String>,
    pub body: String,
    /// The caller's port, which tells its connections apart.
    #[serde(default)]
    pub peer: u16,
}

impl Seen {
    fn new(service: &str, peer: SocketAddr, request: &Parts) -> Self {
        let headers = joined(&request.headers);
        let host = request.uri.authority().map(ToString::to_string).or_else(|| headers.get("host").cloned());
        Self {
            service: service.to_owned(),
            method: request.method.to_string(),
            path: request.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            host: host.unwrap_or_default(),
            protocol: format!("{:?}", request.version),
            headers,
            body: String::new(),
            peer: peer.port(),
        }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("strings are valid JSON")
    }

    pub(crate) fn wanted(&self, what: &str) -> Option<&str> {
        let is_meant = self.headers.get("x-want-of").is_none_or(|name| *name == self.service);
        self.headers.get(&format!("x-want-{what}")).filter(|_| is_meant).map(String::as_str)
    }

    fn wanted_delay(&self, what: &str) -> Option<Duration> {
        Some(Duration::from_millis(self.wanted(what)?.parse().expect("a delay is in milliseconds")))
    }
}

pub(crate) fn joined(headers: &HeaderMap) -> BTreeMap<String, String> {
    let values = |name| headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    headers.keys().map(|name| (name.to_string(), values(name).collect::<Vec<_>>().join(","))).collect()
}

/// Speaks HTTP/1.1, h2c, gRPC and WebSocket on one loopback port, and closes its connections when dropped.
pub struct Backend {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

struct Shared {
    name: String,
    /// `None` where nobody can ask for them.
    seen: Option<Mutex<Vec<Seen>>>,
    released: watch::Sender<bool>,
}

impl Shared {
    async fn serve(self: Arc<Self>, listener: TcpListener, stop: impl Future<Output = ()> + Send + 'static) {
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let app = Router::new()
            .fallback(answer)
            .with_state(self)
            .into_make_service_with_connect_info::<SocketAddr>();
        axum::serve(listener, app).with_graceful_shutdown(stop).await.expect("serving never fails");
    }
}

impl Backend {
    pub async fn start(name: &str) -> Self {
        let socket = TcpSocket::new_v4().expect("a socket");
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).expect("a free loopback port");
        let listener = socket.listen(BACKLOG).expect("a bound socket can listen");
        let address = listener.local_addr().expect("a bound socket has an address");
        let shared =
            Arc::new(Shared { name: name.into(), seen: Some(<_>::default()), released: <_>::default() });
        let (_stop, stopped) = oneshot::channel();
        tokio::spawn(shared.clone().serve(listener, async { _ = stopped.await }));
        Self { address, shared, _stop }
    }

    /// For a process of its own: answers until `stop`, finishes what is under way, and keeps no record.
    pub async fn serve(name: &str, listener: TcpListener, stop: impl Future<Output = ()> + Send + 'static) {
        Arc::new(Shared { name: name.into(), seen: None, released: <_>::default() })
            .serve(listener, stop)
            .await;
    }

    pub fn name(&self) -> &str {
        &self.shared.name
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A Service and its EndpointSlice. Port 80 names no protocol, 81 is h2c and 82 is WebSocket.
    pub fn service(&self, namespace: &str, name: &str) -> String {
        let (ip, port) = (self.address.ip(), self.address.port());
        format!(
            "---
apiVersion: v1
kind: Service
metadata: {{namespace: {namespace}, name: {name}}}
spec:
  ports:
  - {{name: http, port: 80}}
  - {{name: h2c, port: 81, appProtocol: kubernetes.io/h2c}}
  - {{name: ws, port: 82, appProtocol: kubernetes.io/ws}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {{namespace: {namespace}, name: {name}, labels: {{kubernetes.io/service-name: {name}}}}}
addressType: IPv4
endpoints: [{{addresses: [{ip}]}}]
ports: [{{name: http, port: {port}}}, {{name: h2c, port: {port}}}, {{name: ws, port: {port}}}]
"
        )
    }

    /// The plain HTTP requests so far whose path starts with `prefix`.
    pub fn seen(&self, prefix: &str) -> Vec<Seen> {
        let seen =
            self.shared.seen.as_ref().expect("`start` keeps a record").lock().expect("no holder panics");
        seen.iter().filter(|request| request.path.starts_with(prefix)).cloned().collect()
    }

    /// Answers the requests with `x-want-hold`, from now on.
    pub fn release(&self) {
        self.shared.released.send_replace(true);
    }
}

async fn answer(
    State(backend): State<Arc<Shared>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response {
    let (mut head, body) = request.into_parts();
    let mut seen = Seen::new(&backend.name, peer, &head);
    if let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut head, &()).await {
        return upgrade.on_upgrade(|socket| answer_messages(socket, seen));
    }
    if head.headers.get(header::CONTENT_TYPE).is_some_and(|value| value == grpc::CONTENT_TYPE) {
        return grpc::answer(Request::from_parts(head, body), seen).await;
    }

    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    seen.body = String::from_utf8_lossy(&body).into_owned();
    if let Some(record) = &backend.seen {
        record.lock().expect("no holder panics").push(seen.clone());
    }
    if seen.wanted("hold").is_some() {
        backend.released.subscribe().wait_for(|released| *released).await.ok();
    }
    if let Some(delay) = seen.wanted_delay("delay") {
        sleep(delay).await;
    }
    respond(&seen)
}

fn respond(seen: &Seen) -> Response {
    let mut response = Response::builder().status(seen.wanted("status").unwrap_or("200"));
    for (name, value) in
        seen.wanted("header").unwrap_or_default().split(',').filter_map(|it| it.split_once('='))
    {
        response = response.header(name, value);
    }
    if let Some(size) = seen.wanted("padding") {
        response = response.header("x-padding", "x".repeat(size.parse().expect("a size is in bytes")));
    }
    let json = seen.to_json();
    let body = match seen.wanted_delay("body-delay") {
        Some(delay) => Body::from_stream(futures::stream::once(async move {
            sleep(delay).await;
            Ok::<_, Infallible>(json)
        })),
        None => Body::from(json),
    };
    response.body(body).expect("the wanted status and headers are valid")
}

/// Each text gets the opening request back, with that text as its body.
async fn answer_messages(mut socket: WebSocket, mut seen: Seen) {
    while let Some(Ok(Message::Text(text))) = socket.recv().await {
        seen.body = text.to_string();
        if socket.send(seen.to_json().into()).await.is_err() {
            return;
        }
    }
}
