//! The caller's side: a connection to the admin API, with the credentials of a kubeconfig.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{CONNECTION, UPGRADE};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::api::ListParams;
use kube::client::ConfigExt;
use kube::{Api, Client, Config};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tonic::Status;
use tonic::body::Body;
use tonic::transport::{Channel, Endpoint};
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::notice::Notice;
use super::{Installation, PORT_NAME, TUNNEL};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Proxies on the way close a tunnel that is silent for long.
const KEEPALIVE: Duration = Duration::from_secs(20);

/// It connects at its first call, and again whenever it must.
pub type Connection = BoxCloneSyncService<Request<Body>, Response<Body>, Status>;

#[derive(Debug, thiserror::Error)]
pub enum DialError {
    #[error(
        "cannot read ConfigMap {0}: is Portico installed there, with `adminApi.enabled`, and are you among `adminApi.subjects`?"
    )]
    Notice(String, #[source] Box<kube::Error>),
    #[error("cannot use the kubeconfig's credentials")]
    Credentials(#[source] Box<kube::Error>),
    #[error("cannot set up TLS for the admin API")]
    Tls(#[source] BoxError),
}

impl Installation {
    /// Through the API server, to any replica.
    pub async fn dial(&self, client: Client, config: &Config) -> Result<Connection, DialError> {
        let notice = self.read_notice(client.clone()).await;
        let notice = notice.map_err(|error| {
            DialError::Notice(format!("{}/{}", self.namespace, self.notice_name()), error.into())
        })?;
        let path = format!("/api/v1/namespaces/{}/services/{}:{PORT_NAME}/proxy/", self.namespace, self.name);
        connection(config, &notice, move || tunnel(client.clone(), path.clone()))
    }

    /// For a replica: each that is ready, by the name of its pod.
    pub async fn replicas(&self, client: Client) -> kube::Result<Vec<(String, SocketAddr)>> {
        let of_service = ListParams::default().labels(&format!("kubernetes.io/service-name={}", self.name));
        let mut found = Vec::new();
        for slice in Api::<EndpointSlice>::namespaced(client, &self.namespace).list(&of_service).await? {
            let port = slice.ports.iter().flatten().find(|port| port.name.as_deref() == Some(PORT_NAME));
            let Some(port) = port.and_then(|it| u16::try_from(it.port?).ok()) else { continue };
            let ready = slice
                .endpoints
                .into_iter()
                .filter(|it| it.conditions.as_ref().is_none_or(|it| it.ready != Some(false)));
            found.extend(ready.filter_map(|it| {
                Some((it.target_ref?.name?, SocketAddr::new(it.addresses.first()?.parse().ok()?, port)))
            }));
        }
        found.sort();
        found.dedup_by(|a, b| a.0 == b.0);
        Ok(found)
    }

    /// For a replica, which knows the authorities already.
    pub fn dial_replica(
        address: SocketAddr,
        config: &Config,
        authorities: &str,
        server_name: &str,
    ) -> Result<Connection, DialError> {
        let notice = Notice { authorities: authorities.to_owned(), server_name: server_name.to_owned() };
        connection(config, &notice, move || async move { Ok(TcpStream::connect(address).await?) })
    }
}

async fn tunnel(client: Client, path: String) -> Result<TokioIo<hyper::upgrade::Upgraded>, BoxError> {
    let request =
        Request::get(path).header(CONNECTION, "Upgrade").header(UPGRADE, TUNNEL).body(Vec::new().into())?;
    let response = client.send(request).await?;
    let status = response.status();
    if status != StatusCode::SWITCHING_PROTOCOLS {
        let body = response.into_body().collect_bytes().await?;
        let said = serde_json::from_slice::<kube::core::Status>(&body)
            .map_or_else(|_| String::from_utf8_lossy(&body).into_owned(), |it| it.message);
        return Err(format!("the API server opens no tunnel to Portico: {status}: {}", said.trim()).into());
    }
    Ok(TokioIo::new(hyper::upgrade::on(response).await?))
}

fn connection<Opening, Stream>(
    config: &Config,
    notice: &Notice,
    open: impl Fn() -> Opening + Send + 'static,
) -> Result<Connection, DialError>
where
    Opening: Future<Output = Result<Stream, BoxError>> + Send + 'static,
    Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let credentials = |error: kube::Error| DialError::Credentials(error.into());
    let own = config.rustls_client_config().map_err(credentials)?.client_auth_cert_resolver;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(notice.authorities.as_bytes()).flatten());
    let versions = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions();
    let mut tls = versions
        .map_err(|error| DialError::Tls(error.into()))?
        .with_root_certificates(roots)
        .with_client_cert_resolver(own);
    tls.alpn_protocols = vec![b"h2".to_vec()];
    let (tls, name) = (TlsConnector::from(Arc::new(tls)), ServerName::try_from(notice.server_name.clone()));
    let name = name.map_err(|error| DialError::Tls(error.into()))?;

    let connector = tower::service_fn(move |_| {
        let (opening, tls, name) = (open(), tls.clone(), name.clone());
        async move { Ok::<_, BoxError>(TokioIo::new(tls.connect(name, opening.await?).await?)) }
    });
    let endpoint = Endpoint::from_static("http://portico")
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(KEEPALIVE);
    let channel: Channel = endpoint.connect_with_connector_lazy(connector);
    let signed = ServiceBuilder::new()
        .option_layer(config.auth_layer().map_err(credentials)?)
        .service(channel.map_err(BoxError::from));
    Ok(BoxCloneSyncService::new(signed.map_err(Status::from_error)))
}
