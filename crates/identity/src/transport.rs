//! gRPC over TLS, with each handshake in its connection's own task.

use std::convert::Infallible;
use std::error::Error;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustls::ServerConfig;
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{ClientHello, NoServerSessionStorage, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tonic::body::Body;
use tower::Service;
use tracing::{debug, warn};

use crate::lobby::{Lobby, Ticket};

/// The time between pings, and the time allowed for each answer.
const KEEPALIVE: Duration = Duration::from_secs(30);
/// What a stranger can make the server buffer. Only requests pass through it, and few are larger.
const WINDOW_BYTES: u32 = 65_535;
const HEADER_BYTES: u32 = 16 << 10;
/// A proxy has one for xDS, briefly its successor, and one for each Wasm module that it is fetching.
const STREAMS: u32 = 8;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(crate) type Ending = Result<(), Box<dyn Error + Send + Sync>>;

/// Each connection must leave the lobby soon, with its ticket.
pub(crate) async fn accept<Conversation: Future<Output = Ending> + Send + 'static>(
    listener: TcpListener,
    shutdown: impl Future<Output = ()>,
    converse: impl Fn(TcpStream, Ticket) -> Conversation,
) {
    let (mut lobby, mut connections, mut shutdown) = (Lobby::default(), JoinSet::new(), pin!(shutdown));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(_) = connections.join_next() => continue,
            () = &mut shutdown => break,
        };
        let Ok((socket, peer)) = accepted.inspect_err(|error| warn!(%error, "cannot accept a connection"))
        else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let ticket = lobby.enter(peer.ip());
        let conversation = converse(socket, ticket.clone());
        connections.spawn(async move {
            tokio::select! {
                result = conversation => debug!(%peer, ?result, "a connection ended"),
                () = ticket.revoked() => debug!(%peer, "closing a connection that is not authenticated"),
            }
            ticket.leave();
        });
    }
    connections.shutdown().await;
}

pub(crate) async fn serve_http2<Calls>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    service: Calls,
) -> Ending
where
    Calls: Service<Request<Incoming>, Response = Response<Body>, Error = Infallible, Future: Send>
        + Clone
        + Send
        + 'static,
{
    let connection = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .initial_connection_window_size(WINDOW_BYTES)
        .initial_stream_window_size(WINDOW_BYTES)
        .max_header_list_size(HEADER_BYTES)
        .max_concurrent_streams(STREAMS)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(service));
    Ok(connection.await?)
}

pub(crate) fn acceptor(
    certificate: watch::Receiver<Arc<CertifiedKey>>,
    clients: Arc<dyn ClientCertVerifier>,
) -> Result<TlsAcceptor, rustls::Error> {
    let mut config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_client_cert_verifier(clients)
            .with_cert_resolver(Arc::new(Latest(certificate)));
    config.alpn_protocols = vec![b"h2".into()];
    // A resumed session would skip the check against a changed trust bundle.
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Ok(Arc::new(config).into())
}

#[derive(Debug)]
struct Latest(watch::Receiver<Arc<CertifiedKey>>);

impl ResolvesServerCert for Latest {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(Arc::clone(&self.0.borrow()))
    }
}
