//! A controller's xDS side: an authority, a server, and a pipeline that feeds it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use portico_compiler::Settings;
use portico_identity::{Authority, AuthoritySettings, Lifetimes, TokenIdentifier};
use portico_manifest::Manifests;
use portico_model::{PortId, ProxyId};
use portico_pipeline::{Binder, Pipeline};
use portico_xds::{Event, Options, Server};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};

use crate::cluster::Cluster;

pub(crate) const EDGE: &str = "default/edge";

const SITE: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, port: 80, protocol: HTTP}, {name: tcp, port: 81, protocol: TCP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: web}
spec: {parentRefs: [{name: edge, port: 81}], rules: [{backendRefs: [{name: web, port: 80}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}
";

/// Leaves the choice to Envoy, so that the proxies of one Gateway can share a machine.
struct AnyPort;

impl Binder for AnyPort {
    fn bind(&mut self, _: &ProxyId, _: PortId) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, 0).into()
    }
}

pub(crate) async fn authority(
    cluster: &Arc<Cluster>,
    name: &str,
    lifetimes: Lifetimes,
    leading: bool,
) -> Authority {
    let settings = AuthoritySettings {
        namespace: "portico".into(),
        secret_name: "ca".into(),
        server_name: name.into(),
        lifetimes,
    };
    Authority::start(cluster.client(), settings, watch::channel(leading).1).await.unwrap()
}

/// Every ServiceAccount but `stranger` is that of the Gateway with its name.
pub(crate) fn identifier(cluster: &Arc<Cluster>) -> TokenIdentifier {
    TokenIdentifier::new(cluster.client(), |account| {
        (account.name != "stranger").then(|| format!("{}/{}", account.namespace, account.name))
    })
}

pub(crate) struct Replica {
    pub(crate) name: &'static str,
    pub(crate) address: SocketAddr,
    pub(crate) trust_bundle: watch::Receiver<Arc<str>>,
    pub(crate) server: Server,
    pub(crate) events: mpsc::UnboundedReceiver<Event>,
    pipeline: Pipeline,
}

impl Replica {
    pub(crate) async fn start() -> Self {
        Self::start_with("127.0.0.1", Lifetimes::default()).await
    }

    pub(crate) async fn start_with(name: &'static str, lifetimes: Lifetimes) -> Self {
        let cluster = Arc::default();
        let authority = authority(&cluster, name, lifetimes, true).await;
        let (server, events) = Server::new(Options::default(), identifier(&cluster));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, trust_bundle, served) =
            (listener.local_addr().unwrap(), authority.trust_bundle(), server.clone());
        tokio::spawn(async move { authority.serve(served, listener, std::future::pending()).await });
        Self {
            name,
            address,
            trust_bundle,
            server,
            events,
            pipeline: Pipeline::new(Settings::files(), Box::new(AnyPort)),
        }
    }

    /// Serves the Gateway `edge`, which sends everything to the Service `web` of `backends`.
    pub(crate) fn publish(&mut self, backends: &str) {
        let manifests = Manifests::from_text("site.yaml", &format!("{SITE}{backends}"));
        assert_eq!(manifests.problems().map(|it| &it.diagnostic).next(), None);
        manifests.objects().for_each(|object| self.pipeline.compiler_mut().put(object.clone()));
        for (proxy, update) in self.pipeline.run().updates {
            self.server.publish(&proxy.to_string(), update.unwrap());
        }
    }
}
