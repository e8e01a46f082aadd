//! The admin API's port: TLS, directly or inside a tunnel, and no call without a user.

use std::convert::Infallible;
use std::sync::Arc;

use http_body_util::Empty;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONNECTION, HeaderValue, UPGRADE};
use hyper::server::conn::http1;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, SignatureScheme};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;
use tonic::body::Body;
use tonic::service::Routes;
use tower::ServiceExt;

use super::{Gatekeeper, TUNNEL};
use crate::lobby::Ticket;
use crate::transport::{self, Ending};
use crate::{Authority, AuthorityError};

/// The first byte of a TLS handshake.
const HANDSHAKE: u8 = 0x16;
const HEAD_BYTES: usize = 16 << 10;

impl Authority {
    /// Each call that reaches `routes` has a [`User`](super::User) among its extensions.
    pub fn serve_users(
        &self,
        routes: Routes,
        gatekeeper: Arc<Gatekeeper>,
        listener: TcpListener,
    ) -> Result<impl Future<Output = ()> + use<>, AuthorityError> {
        let holder = AnyHolder(aws_lc_rs::default_provider().signature_verification_algorithms);
        let door =
            Door { acceptor: transport::acceptor(self.certificate(), Arc::new(holder))?, routes, gatekeeper };
        Ok(transport::accept(listener, std::future::pending(), move |socket, ticket| {
            door.clone().enter(socket, ticket)
        }))
    }
}

#[derive(Clone)]
struct Door {
    acceptor: TlsAcceptor,
    routes: Routes,
    gatekeeper: Arc<Gatekeeper>,
}

impl Door {
    async fn enter(self, socket: TcpStream, ticket: Ticket) -> Ending {
        let mut first = [0];
        socket.peek(&mut first).await?;
        if first == [HANDSHAKE] {
            return self.converse(socket, ticket).await;
        }
        let (sender, mut upgrades) = mpsc::unbounded_channel();
        let answer = hyper::service::service_fn(move |request: Request<Incoming>| {
            let mut response = Response::new(Empty::<Bytes>::new());
            *response.status_mut() = StatusCode::UPGRADE_REQUIRED;
            response.headers_mut().extend(
                [(CONNECTION, "upgrade"), (UPGRADE, TUNNEL)]
                    .map(|(name, it)| (name, HeaderValue::from_static(it))),
            );
            if request.headers().get(UPGRADE).is_some_and(|it| it == TUNNEL) {
                *response.status_mut() = StatusCode::SWITCHING_PROTOCOLS;
                sender.send(hyper::upgrade::on(request)).ok();
            }
            std::future::ready(Ok::<_, Infallible>(response))
        });
        http1::Builder::new()
            .max_buf_size(HEAD_BYTES)
            .serve_connection(TokioIo::new(socket), answer)
            .with_upgrades()
            .await?;
        self.converse(TokioIo::new(upgrades.try_recv()?.await?), ticket).await
    }

    async fn converse(
        self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        ticket: Ticket,
    ) -> Ending {
        let stream = self.acceptor.accept(stream).await?;
        let chain: Arc<[CertificateDer]> = stream.get_ref().1.peer_certificates().unwrap_or_default().into();
        // Before any message is read, since one may be large.
        let call = tower::service_fn(move |mut request: Request<Incoming>| {
            let (door, chain, ticket) = (self.clone(), chain.clone(), ticket.clone());
            async move {
                let header = request.headers().get("authorization").and_then(|it| it.to_str().ok());
                let token = header.and_then(|it| it.strip_prefix("Bearer ")).map(str::to_owned);
                match door.gatekeeper.authenticate(&chain, token.as_deref()).await {
                    Ok(user) => request.extensions_mut().insert(user),
                    Err(refusal) => return Ok(refusal.into_http()),
                };
                ticket.leave();
                door.routes.oneshot(request.map(Body::new)).await
            }
        });
        transport::serve_http2(stream, call).await
    }
}

/// Checks only that a client has the key of its certificate. Whether that is trusted is for the gatekeeper to say, who
/// may have to fetch the authority first.
#[derive(Debug)]
struct AnyHolder(WebPkiSupportedAlgorithms);

impl ClientCertVerifier for AnyHolder {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
