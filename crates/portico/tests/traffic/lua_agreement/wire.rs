//! A client and a backend that put a [`Message`] on the wire frame by frame, and add nothing.
//!
//! Both queue a whole message before their connection's task can run, on a runtime with one thread. So Envoy reads
//! it in one piece, and no body races with an `httpCall`.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result};
use bytes::Bytes;
use h2::client::SendRequest;
use h2::server::SendResponse;
use h2::{RecvStream, SendStream};
use http::{HeaderMap, HeaderName, Request, Response};
use portico_lua::Message;
use portico_testkit::{DEADLINE, TlsClient};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::timeout;

/// Keeps its connection until Envoy drains it.
pub(super) struct Client {
    address: SocketAddr,
    tls: Option<TlsClient>,
    connection: Option<SendRequest<Bytes>>,
}

impl Client {
    pub(super) fn new(address: SocketAddr, tls: Option<TlsClient>) -> Self {
        Self { address, tls, connection: None }
    }

    pub(super) fn disconnect(&mut self) {
        self.connection = None;
    }

    async fn connection(&mut self) -> Result<SendRequest<Bytes>> {
        if let Some(connection) = self.connection.clone()
            && let Ok(ready) = connection.ready().await
        {
            return Ok(ready);
        }
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        let connection = match &self.tls {
            Some(tls) => handshake(tls.connect(stream, "example.com").await?).await?,
            None => handshake(stream).await?,
        };
        Ok(self.connection.insert(connection).clone().ready().await?)
    }

    pub(super) async fn send(&mut self, message: &Message) -> Result<Message> {
        let part = |name| pseudo_header(message, name);
        let uri = format!("{}://{}{}", part(":scheme")?, part(":authority")?, part(":path")?);
        let mut request = Request::builder().method(part(":method")?).uri(uri).body(())?;
        *request.headers_mut() = header_map(&message.headers)?;
        let exchange = async {
            let (response, body) = self.connection().await?.send_request(request, is_bare(message))?;
            send_rest(body, message)?;
            let (head, body) = response.await?.into_parts();
            receive(&[(":status", head.status.as_str())], &head.headers, body).await
        };
        timeout(DEADLINE, exchange).await.context("no reply")?
    }
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<SendRequest<Bytes>> {
    let (sender, driver) = h2::client::handshake(stream).await?;
    tokio::spawn(driver);
    Ok(sender)
}

/// Gives every request the same reply, once all of the request is there.
pub(super) struct Backend {
    port: u16,
    ledger: watch::Sender<Ledger>,
}

#[derive(Default)]
struct Ledger {
    reply: Message,
    requests: Vec<Message>,
}

impl Backend {
    pub(super) async fn start(reply: Message) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let ledger = watch::Sender::new(Ledger { reply, requests: Vec::new() });
        let backend = Self { port: listener.local_addr()?.port(), ledger: ledger.clone() };
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, ledger.clone()));
            }
        });
        Ok(backend)
    }

    pub(super) fn reply_with(&self, reply: &Message) {
        self.ledger.send_modify(|ledger| ledger.reply = reply.clone());
    }

    /// The requests since the last call. It waits for `expected` of them, since no script waits for some.
    pub(super) async fn take(&self, expected: usize) -> Vec<Message> {
        let mut changes = self.ledger.subscribe();
        drop(timeout(DEADLINE, changes.wait_for(|ledger| ledger.requests.len() >= expected)).await);
        let mut requests = Vec::new();
        self.ledger.send_modify(|ledger| requests.append(&mut ledger.requests));
        requests
    }

    pub(super) fn endpoints(&self, service: &str) -> String {
        let slice = json!({
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": service, "labels": {"kubernetes.io/service-name": service}},
            "addressType": "IPv4",
            "endpoints": [{"addresses": ["127.0.0.1"]}],
            "ports": [{"name": "h2c", "port": self.port}],
        });
        format!("---\n{slice}\n")
    }
}

async fn serve(stream: TcpStream, ledger: watch::Sender<Ledger>) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut connection = h2::server::handshake(stream).await?;
    while let Some((request, respond)) = connection.accept().await.transpose()? {
        tokio::spawn(answer(request, respond, ledger.clone()));
    }
    Ok(())
}

async fn answer(
    request: Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
    ledger: watch::Sender<Ledger>,
) -> Result<()> {
    let (head, body) = request.into_parts();
    let pseudo_headers = [
        (":method", head.method.as_str()),
        (":authority", head.uri.authority().map_or("", |authority| authority.as_str())),
        (":path", head.uri.path_and_query().map_or("", |path| path.as_str())),
    ];
    let request = receive(&pseudo_headers, &head.headers, body).await?;
    ledger.send_modify(|ledger| ledger.requests.push(request));

    let reply = ledger.borrow().reply.clone();
    let mut response = Response::builder().status(pseudo_header(&reply, ":status")?).body(())?;
    *response.headers_mut() = header_map(&reply.headers)?;
    send_rest(respond.send_response(response, is_bare(&reply))?, &reply)
}

fn is_bare(message: &Message) -> bool {
    message.chunks.is_empty() && message.trailers.is_none()
}

fn send_rest(mut stream: SendStream<Bytes>, Message { chunks, trailers, .. }: &Message) -> Result<()> {
    for (chunk, number) in chunks.iter().zip(1..) {
        stream.send_data(chunk.clone().into(), number == chunks.len() && trailers.is_none())?;
    }
    trailers.iter().try_for_each(|trailers| Ok(stream.send_trailers(header_map(trailers)?)?))
}

async fn receive(
    pseudo_headers: &[(&str, &str)],
    headers: &HeaderMap,
    mut body: RecvStream,
) -> Result<Message> {
    let mut chunks = Vec::new();
    while let Some(chunk) = body.data().await.transpose()? {
        body.flow_control().release_capacity(chunk.len())?;
        chunks.push(String::from_utf8_lossy(&chunk).into_owned());
    }
    let pseudo_headers = pseudo_headers.iter().map(|&(name, value)| (name.into(), value.into()));
    let headers = pseudo_headers.chain(entries(headers)).collect();
    Ok(Message { headers, chunks, trailers: body.trailers().await?.as_ref().map(entries) })
}

fn pseudo_header<'a>(message: &'a Message, name: &str) -> Result<&'a str> {
    let header = message.headers.iter().find(|(found, _)| found == name);
    header.map(|(_, value)| value.as_str()).with_context(|| format!("the message has no `{name}`"))
}

fn header_map(headers: &[(String, String)]) -> Result<HeaderMap> {
    let plain = headers.iter().filter(|(name, _)| !name.starts_with(':'));
    plain.map(|(name, value)| Ok((name.parse::<HeaderName>()?, value.parse()?))).collect()
}

fn entries(headers: &HeaderMap) -> Vec<(String, String)> {
    headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
        .collect()
}
