//! A proxy's config and keys reach nobody but that proxy.

use std::net::SocketAddr;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::service::discovery::v3::DeltaDiscoveryRequest;
use envoy_types::pb::envoy::service::discovery::v3::aggregated_discovery_service_client::AggregatedDiscoveryServiceClient;
use futures::{StreamExt, stream};
use hyper_util::rt::TokioIo;
use portico_testkit::{Certificate, DEADLINE};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use serde_json::json;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tonic::Code;
use tonic::transport::{Channel, Endpoint};

use crate::support::manifest::{GATEWAY_API, with_spec};
use crate::support::{
    Controller, Gateway, HEALTH_PORT, Kind, RELEASE, STATS_PORT, SYSTEM, Shop, kubectl, text,
};

const AUDIENCE: &str = "portico-xds";
const XDS_PORT: u16 = 18000;
const LISTENERS: &str = "type.googleapis.com/envoy.config.listener.v3.Listener";
const SECRETS: &str = "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret";

pub(crate) async fn a_token_gets_only_its_own_gateway(shop: &Shop) {
    // In the same namespace, where only the account tells the two apart.
    let tls = json!({"certificateRefs": [{"name": "neighbour"}]});
    let listener = json!({"name": "https", "protocol": "HTTPS", "port": 8443, "tls": tls});
    let spec = json!({"gatewayClassName": "portico", "listeners": [listener]});
    let secret = Certificate::new("neighbour", "neighbour.test").secret(&shop.namespace.name);
    shop.namespace.apply(&(secret + &with_spec(GATEWAY_API, "Gateway", "neighbour", spec))).await;
    let neighbour = shop.namespace.gateway("neighbour");
    neighbour.client().await;

    let xds = Xds::claiming_to_be(&shop.edge).await;
    let keys = ["neighbour", "shop"].map(|name| format!("{}/{name}", shop.namespace));
    let edges = token_of(&shop.edge, AUDIENCE).await;
    assert_eq!(xds.fetch(Some(&edges), LISTENERS, &[]).await.unwrap(), ["port-443", "port-80"]);
    assert_eq!(xds.fetch(Some(&edges), SECRETS, &keys).await.unwrap(), keys[1..]);
    let neighbours = token_of(&neighbour, AUDIENCE).await;
    assert_eq!(xds.fetch(Some(&neighbours), LISTENERS, &[]).await.unwrap(), ["port-8443"]);
    assert_eq!(xds.fetch(Some(&neighbours), SECRETS, &keys).await.unwrap(), keys[..1]);
    neighbour.object.delete().await;
}

pub(crate) async fn no_token_gets_nothing(shop: &Shop) {
    let xds = Xds::claiming_to_be(&shop.edge).await;
    let for_another_audience = token_of(&shop.edge, "example.test").await;
    let of_no_gateway =
        kubectl(&["create", "token", "default", "-n", &shop.namespace.name, "--audience", AUDIENCE]).await;
    for (token, code) in [
        (None, Code::Unauthenticated),
        (Some("made.up.token"), Code::Unauthenticated),
        (Some(for_another_audience.as_str()), Code::Unauthenticated),
        (Some(of_no_gateway.as_str()), Code::PermissionDenied),
    ] {
        assert_eq!(xds.fetch(token, LISTENERS, &[]).await.map_err(|status| status.code()), Err(code));
    }
}

pub(crate) async fn envoys_admin_is_not_served_outside_the_pod(shop: &Shop) {
    let config = shop.edge.owned(Kind::CONFIG_MAP).await.get().await;
    let bootstrap: serde_json::Value = text(&config, "/data/bootstrap.json").parse().unwrap();
    assert!(bootstrap["admin"]["address"]["pipe"].is_object(), "{}", bootstrap["admin"]);

    let pod = shop.edge.pod_client().await;
    pod.expect(&format!("http://pod:{STATS_PORT}/ready => 200")).await;
    for path in ["/config_dump", "/certs", "/clusters", "/ready/../config_dump", "/stats/prometheus?usedonly"]
    {
        pod.expect(&format!("http://pod:{STATS_PORT}{path} => 404")).await;
        assert_eq!(pod.send(&format!("http://pod:{HEALTH_PORT}{path}")).await.unwrap().body, "");
    }
    // Only the kubelet has the key that starts a drain.
    pod.expect(&format!("http://pod:{STATS_PORT}/stop => 404")).await;
    pod.expect(&format!("http://pod:{HEALTH_PORT}/ => 200")).await;
}

/// As the kubelet makes one for the Gateway's pod.
async fn token_of(gateway: &Gateway, audience: &str) -> String {
    let pod = gateway.only_pod().await.unwrap();
    let (account, name) = (text(&pod, "/spec/serviceAccountName"), text(&pod, "/metadata/name"));
    let binding = ["--bound-object-kind", "Pod", "--bound-object-name", name];
    let create = ["create", "token", account, "-n", &gateway.namespace.name, "--audience", audience];
    kubectl(&[&create[..], &binding].concat()).await
}

/// A client of the controller's Service, which trusts what a proxy trusts.
struct Xds {
    channel: Channel,
    node: Node,
}

impl Xds {
    async fn claiming_to_be(gateway: &Gateway) -> Self {
        let config = gateway.owned(Kind::CONFIG_MAP).await.get().await;
        let mut roots = RootCertStore::empty();
        let bundle = CertificateDer::pem_slice_iter(text(&config, "/data/ca.crt").as_bytes());
        roots.add_parsable_certificates(bundle.map(Result::unwrap));
        let mut tls = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"h2".to_vec()];
        let tls = TlsConnector::from(Arc::new(tls));

        let service = Controller::object(Kind::SERVICE).get().await;
        let address = SocketAddr::new(text(&service, "/spec/clusterIP").parse().unwrap(), XDS_PORT);
        let name = ServerName::try_from(format!("{RELEASE}.{SYSTEM}.svc")).unwrap();
        let connector = tower::service_fn(move |_| {
            let (tls, name) = (tls.clone(), name.clone());
            async move { tls.connect(name, TcpStream::connect(address).await?).await.map(TokioIo::new) }
        });
        let channel = Endpoint::from_static("http://xds").connect_with_connector(connector).await.unwrap();

        let id = text(&gateway.only_pod().await.unwrap(), "/metadata/name").to_owned();
        let cluster = format!("{}/{}", gateway.namespace, gateway.object.name);
        Self { channel, node: Node { id, cluster, ..Node::default() } }
    }

    /// The sorted names of the resources that come with a body. No `names` asks for all.
    async fn fetch(&self, token: Option<&str>, r#type: &str, names: &[String]) -> tonic::Result<Vec<String>> {
        let subscription = DeltaDiscoveryRequest {
            node: Some(self.node.clone()),
            type_url: r#type.to_owned(),
            resource_names_subscribe: names.to_vec(),
            ..<_>::default()
        };
        // The stream ends with this function: the server takes only two on a connection.
        let (_open, closed) = oneshot::channel::<()>();
        let mut call =
            tonic::Request::new(stream::iter([subscription]).chain(stream::pending()).take_until(closed));
        if let Some(token) = token {
            call.metadata_mut().insert("authorization", format!("Bearer {}", token.trim()).parse().unwrap());
        }
        let mut client = AggregatedDiscoveryServiceClient::new(self.channel.clone());
        let first = async { client.delta_aggregated_resources(call).await?.into_inner().message().await };
        let response = timeout(DEADLINE, first).await.expect("an answer")?.expect("a response or a status");
        let sent = response.resources.into_iter().filter(|it| it.resource.is_some());
        let mut names: Vec<_> = sent.map(|it| it.name).collect();
        names.sort();
        Ok(names)
    }
}
