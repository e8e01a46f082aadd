//! xDS over TLS, with each handshake in its connection's own task.

use std::error::Error;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use portico_xds::AdsService;
use rustls::ServerConfig;
use rustls::server::{ClientHello, NoServerSessionStorage, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tonic::body::Body;
use tower::ServiceExt;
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

pub(crate) async fn serve(
    service: AdsService,
    certificate: watch::Receiver<Arc<CertifiedKey>>,
    listener: TcpListener,
    shutdown: impl Future<Output = ()>,
) -> Result<(), rustls::Error> {
    let acceptor = acceptor(certificate)?;
    let (mut lobby, mut connections, mut shutdown) = (Lobby::default(), JoinSet::new(), pin!(shutdown));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(_) = connections.join_next() => continue,
            () = &mut shutdown => break,
        };
        let Ok((socket, peer)) =
            accepted.inspect_err(|error| warn!(%error, "cannot accept an xDS connection"))
        else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let ticket = lobby.enter(peer.ip());
        let conversation = converse(socket, acceptor.clone(), service.clone(), ticket.clone());
        connections.spawn(async move {
            tokio::select! {
                result = conversation => debug!(%peer, ?result, "an xDS connection ended"),
                () = ticket.revoked() => debug!(%peer, "closing an xDS connection that is not authenticated"),
            }
            ticket.leave();
        });
    }
    // Proxies keep what they have, and dial another replica.
    service.close();
    connections.shutdown().await;
    Ok(())
}

async fn converse(
    socket: TcpStream,
    acceptor: TlsAcceptor,
    service: AdsService,
    ticket: Ticket,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    socket.set_nodelay(true)?;
    let stream = acceptor.accept(socket).await?;
    let service = service.map_request(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(ticket.clone());
        request.map(Body::new)
    });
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

fn acceptor(certificate: watch::Receiver<Arc<CertifiedKey>>) -> Result<TlsAcceptor, rustls::Error> {
    let mut config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_no_client_auth()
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
