//! A simulated proxy: it subscribes over delta ADS as Envoy does, and acknowledges all, but applies nothing.

use std::collections::HashMap;
use std::net::SocketAddr;

use anyhow::{Context, Result};
use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::config::listener::v3::{Listener, filter};
use envoy_types::pb::envoy::config::route::v3::ScopedRouteConfiguration;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpConnectionManager;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager::RouteSpecifier;
use envoy_types::pb::envoy::service::discovery::v3::aggregated_discovery_service_client::AggregatedDiscoveryServiceClient;
use envoy_types::pb::envoy::service::discovery::v3::{DeltaDiscoveryRequest, DeltaDiscoveryResponse, Resource};
use itertools::Itertools;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

const CLUSTERS: &str = "type.googleapis.com/envoy.config.cluster.v3.Cluster";
const ENDPOINTS: &str = "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment";
const LISTENERS: &str = "type.googleapis.com/envoy.config.listener.v3.Listener";
const SCOPES: &str = "type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration";
const TABLES: &str = "type.googleapis.com/envoy.config.route.v3.RouteConfiguration";

/// By type, then by name.
pub(super) type Versions = HashMap<String, HashMap<String, String>>;

pub(super) struct Proxy {
    requests: mpsc::UnboundedSender<DeltaDiscoveryRequest>,
    responses: Streaming<DeltaDiscoveryResponse>,
    wants_listeners: bool,
    awaited_tables: usize,
    /// Only where asked for, since a copy in each of a thousand proxies would take gigabytes.
    pub(super) versions: Option<Versions>,
}

impl Proxy {
    /// `held` is what it has from an earlier connection.
    pub(super) async fn connect(xds: SocketAddr, id: String, group: String, held: &Versions) -> Result<Self> {
        let (requests, queued) = mpsc::unbounded_channel();
        let mut node = Some(Node { id, cluster: group, ..Node::default() });
        for kind in [CLUSTERS, ENDPOINTS, LISTENERS, SCOPES, TABLES] {
            if kind == CLUSTERS || held.contains_key(kind) {
                let versions = held.get(kind).cloned().unwrap_or_default();
                let names = versions.keys().filter(|_| matches!(kind, ENDPOINTS | TABLES)).cloned().collect();
                let request = subscription(kind, names);
                requests.send(DeltaDiscoveryRequest {
                    node: node.take(),
                    initial_resource_versions: versions,
                    ..request
                })?;
            }
        }
        let client = AggregatedDiscoveryServiceClient::connect(format!("http://{xds}")).await?;
        let mut client = client.max_decoding_message_size(usize::MAX);
        let responses =
            client.delta_aggregated_resources(UnboundedReceiverStream::new(queued)).await?.into_inner();
        Ok(Self { requests, responses, wants_listeners: !held.is_empty(), awaited_tables: 0, versions: None })
    }

    /// Answers the server until a route table has come, and no other is awaited.
    pub(super) async fn until_routed(&mut self) -> Result<()> {
        loop {
            let response = self.responses.message().await?.context("the server ended the stream")?;
            let DeltaDiscoveryResponse { type_url, nonce, resources, .. } = response;
            self.follow(&type_url, &resources)?;
            let routed = type_url == TABLES && !resources.is_empty() && self.awaited_tables == 0;
            if let Some(versions) = &mut self.versions {
                let new = resources.into_iter().map(|it| (it.name, it.version));
                versions.entry(type_url.clone()).or_default().extend(new);
            }
            self.requests.send(DeltaDiscoveryRequest {
                type_url,
                response_nonce: nonce,
                ..Default::default()
            })?;
            if routed {
                return Ok(());
            }
        }
    }

    /// Subscribes to what these resources name.
    fn follow(&mut self, kind: &str, resources: &[Resource]) -> Result<()> {
        match kind {
            CLUSTERS if !resources.is_empty() => {
                let names = resources.iter().map(|it| decode(it).map(Cluster::endpoints_name));
                self.subscribe(ENDPOINTS, names.flatten_ok().try_collect()?)?;
            }
            ENDPOINTS if !self.wants_listeners => {
                self.wants_listeners = true;
                self.subscribe(LISTENERS, Vec::new())?;
            }
            LISTENERS => {
                for listener in resources {
                    match routes_of(decode(listener)?)? {
                        RouteSpecifier::Rds(rds) => self.subscribe(TABLES, vec![rds.route_config_name])?,
                        _ => self.subscribe(SCOPES, Vec::new())?,
                    }
                }
            }
            SCOPES if !resources.is_empty() => {
                let scopes = resources.iter().map(decode::<ScopedRouteConfiguration>);
                let names: Vec<_> = scopes.map_ok(|it| it.route_configuration_name).try_collect()?;
                self.subscribe(TABLES, names.into_iter().unique().collect())?;
            }
            TABLES => self.awaited_tables = self.awaited_tables.saturating_sub(resources.len()),
            _ => {}
        }
        Ok(())
    }

    fn subscribe(&mut self, kind: &str, names: Vec<String>) -> Result<()> {
        if kind == TABLES {
            self.awaited_tables += names.len();
        }
        Ok(self.requests.send(subscription(kind, names))?)
    }
}

/// With no names, to every resource of the kind.
fn subscription(kind: &str, names: Vec<String>) -> DeltaDiscoveryRequest {
    DeltaDiscoveryRequest { type_url: kind.to_owned(), resource_names_subscribe: names, ..Default::default() }
}

fn decode<T: Message + Default>(resource: &Resource) -> Result<T> {
    let body = resource.resource.as_ref().with_context(|| format!("{} has no body", resource.name))?;
    Ok(T::decode(&*body.value)?)
}

fn routes_of(listener: Listener) -> Result<RouteSpecifier> {
    let chains = listener.filter_chains.into_iter().chain(listener.default_filter_chain);
    let config = chains.filter_map(|mut chain| chain.filters.pop()?.config_type).next();
    let Some(filter::ConfigType::TypedConfig(manager)) = config else {
        anyhow::bail!("listener {} has no HTTP filter", listener.name)
    };
    HttpConnectionManager::decode(&*manager.value)?.route_specifier.context("a listener has no routes")
}

/// The fields of Envoy's `Cluster` that name its endpoints. Decoding the rest would cost more than serving it.
#[derive(Message)]
struct Cluster {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, tag = "3")]
    eds: Option<EdsConfig>,
}

#[derive(Message)]
struct EdsConfig {
    #[prost(string, tag = "2")]
    service_name: String,
}

impl Cluster {
    fn endpoints_name(self) -> Option<String> {
        self.eds.map(|eds| if eds.service_name.is_empty() { self.name } else { eds.service_name })
    }
}
