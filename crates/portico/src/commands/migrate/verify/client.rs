//! Sends one request to an address that it is given. The request's host is never looked up.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::Request;
use hyper::body::Bytes;
use hyper::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, USER_AGENT};
use hyper_util::rt::TokioIo;
use portico_api::Name;
use portico_migrate::{ADMITTED, Probe};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpSocket;
use tokio_rustls::TlsConnector;
use tokio_util::task::AbortOnDropHandle;

use super::keys::{self, Keys};
use super::stand_ins::{CONSENT, NUMBER, Seen, StandIns, header_map};

const PATIENCE: Duration = Duration::from_secs(20);
/// Enough to know a proxy's own page by.
const LONGEST_BODY: usize = 64 << 10;
pub(super) const NO_TLS: &str = "no TLS";

pub(super) struct Answer {
    pub(super) status: u16,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: String,
    /// The Secret of the server's certificate, if it is one of the trial's.
    pub(super) secret: Option<Name>,
    pub(super) backend: Option<Seen>,
    pub(super) asked: Option<Seen>,
}

pub(super) struct Client<'a> {
    keys: &'a Keys,
    stand_ins: &'a StandIns,
    /// Without a certificate, and with one.
    connectors: [TlsConnector; 2],
    sent: AtomicU64,
}

impl<'a> Client<'a> {
    pub(super) fn new(keys: &'a Keys, stand_ins: &'a StandIns) -> anyhow::Result<Self> {
        let builder = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(AnyCertificate));
        let (chain, key) = keys.identity();
        let configs = [builder.clone().with_no_client_auth(), builder.with_client_auth_cert(chain, key)?];
        let connectors = configs.map(|mut config| {
            config.resumption = rustls::client::Resumption::disabled();
            Arc::new(config).into()
        });
        Ok(Self { keys, stand_ins, connectors, sent: AtomicU64::new(0) })
    }

    /// With `None`, nothing listens for the request's scheme.
    pub(super) async fn ask(&self, address: Option<SocketAddr>, probe: &Probe) -> Result<Answer, String> {
        let address = address.ok_or(if probe.is_secure { NO_TLS } else { "no listener" })?;
        let answer = tokio::time::timeout(PATIENCE, self.connect_and_ask(address, probe)).await;
        let mut answer = answer.unwrap_or(Err("no answer in time".into()))?;
        // A route's redirect names its listener's port, which here stands for the usual one.
        if let Some(location) = answer.headers.get_mut("location") {
            *location = location.replacen(&format!(":{}/", address.port()), "/", 1);
        }
        Ok(answer)
    }

    async fn connect_and_ask(&self, address: SocketAddr, probe: &Probe) -> Result<Answer, String> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }
            .map_err(|it| it.to_string())?;
        if probe.has_credentials {
            // A system that lacks the address tries allow lists from outside them only.
            socket.bind((ADMITTED, 0).into()).ok();
        }
        let stream = socket.connect(address).await.map_err(|error| format!("no connection ({error})"))?;
        stream.set_nodelay(true).ok();
        if !probe.is_secure {
            return self.exchange(stream, probe, None).await;
        }
        let name = ServerName::try_from(probe.host.clone()).map_err(|_| NO_TLS)?;
        let stream = self.connectors[usize::from(probe.has_credentials)]
            .connect(name, stream)
            .await
            .map_err(|_| NO_TLS)?;
        let shown = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
        let secret = shown.and_then(|it| self.keys.holders.get(&**it)).cloned();
        self.exchange(stream, probe, secret).await
    }

    async fn exchange(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        probe: &Probe,
        secret: Option<Name>,
    ) -> Result<Answer, String> {
        const LOST: &str = "a closed connection";
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(|_| LOST)?;
        let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
        let number = self.sent.fetch_add(1, Ordering::Relaxed).to_string();
        let mut request = Request::builder()
            .method(probe.method)
            .uri(&probe.target)
            .header(HOST, &probe.host)
            .header(USER_AGENT, concat!("portico/", env!("CARGO_PKG_VERSION")))
            .header(NUMBER, &number);
        if probe.has_credentials {
            request = request.header(AUTHORIZATION, keys::AUTHORIZATION).header(CONSENT, "yes");
        }
        if probe.body_bytes > 0 {
            request = request.header(CONTENT_LENGTH, probe.body_bytes);
        }
        let request =
            probe.headers.iter().fold(request, |request, (name, value)| request.header(name.as_str(), value));
        let request = request.body(Full::new(Bytes::from(vec![0; probe.body_bytes as usize])));
        let response =
            sender.send_request(request.map_err(|_| "no valid request")?).await.map_err(|_| LOST)?;
        let (status, mut headers) = (response.status().as_u16(), header_map(response.headers()));
        let body = Limited::new(response.into_body(), LONGEST_BODY)
            .collect()
            .await
            .map(|it| it.to_bytes())
            .unwrap_or_default();
        Ok(Answer {
            status,
            backend: headers.remove(NUMBER).and_then(|answer| self.stand_ins.take_answered(&answer)),
            asked: self.stand_ins.take_asked(&number),
            body: String::from_utf8_lossy(&body).into_owned(),
            headers,
            secret,
        })
    }
}

impl Answer {
    pub(super) fn location(&self) -> Option<&str> {
        self.headers.get("location").map(String::as_str)
    }

    pub(super) fn outline(&self) -> String {
        match (&self.backend, self.location()) {
            (Some(seen), _) => format!("Service {}", seen.service),
            (_, Some(location)) => format!("{} to {location}", self.status),
            _ => self.status.to_string(),
        }
    }
}

pub(super) fn url(probe: &Probe, is_secure: bool) -> String {
    format!("{}://{}{}", if is_secure { "https" } else { "http" }, probe.host, probe.target)
}

pub(super) fn describe(probe: &Probe) -> String {
    let mut remarks = Vec::from_iter(probe.headers.iter().map(|(name, value)| format!("{name}: {value}")));
    remarks.extend((probe.body_bytes > 0).then(|| format!("{} bytes", probe.body_bytes)));
    remarks.extend((!probe.has_credentials).then(|| "no credentials".to_owned()));
    let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
    format!("{} {}{remarks}", probe.method, url(probe, probe.is_secure))
}

/// The client compares certificates, and has nothing to keep secret.
#[derive(Debug)]
struct AnyCertificate;

type Signature = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Signature {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Signature {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        aws_lc_rs::default_provider().signature_verification_algorithms.supported_schemes()
    }
}
