//! Backends and their addresses.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::circuit_breakers::Thresholds;
use envoy_types::pb::envoy::config::cluster::v3::cluster::{
    ClusterDiscoveryType, DiscoveryType, EdsClusterConfig,
};
use envoy_types::pb::envoy::config::cluster::v3::{CircuitBreakers, Cluster};
use envoy_types::pb::envoy::config::endpoint::v3::lb_endpoint::HostIdentifier;
use envoy_types::pb::envoy::config::endpoint::v3::{
    ClusterLoadAssignment, Endpoint, LbEndpoint, LocalityLbEndpoints,
};
use envoy_types::pb::envoy::extensions::upstreams::http::v3::HttpProtocolOptions;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::http_protocol_options::{
    ExplicitHttpConfig, UpstreamProtocolOptions, explicit_http_config::ProtocolConfig,
};
use envoy_types::pb::google::protobuf::Any;
use envoy_types::util::pack_any;
use portico_model::{self as model, Protocol};
use prost::Name;

use crate::connection_manager::http2_windows;
use crate::proto::{address, ads, duration, uint32};
use crate::upstream_tls::origination;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub fn cluster(cluster: &model::Cluster) -> Cluster {
    Cluster {
        name: cluster.name().into(),
        cluster_discovery_type: Some(ClusterDiscoveryType::Type(DiscoveryType::Eds.into())),
        eds_cluster_config: Some(EdsClusterConfig { eds_config: ads(), ..Default::default() }),
        connect_timeout: duration(CONNECT_TIMEOUT),
        circuit_breakers: Some(no_breakers()),
        typed_extension_protocol_options: protocol_options(cluster.protocol),
        transport_socket: cluster.tls.as_ref().map(|tls| origination(tls, cluster.protocol)),
        ..Default::default()
    }
}

/// Requests go to the first of `tiers`, and only retries to the next. With no addresses, they get 503.
pub fn load_assignment(cluster: &model::Cluster, tiers: &[Vec<SocketAddr>]) -> ClusterLoadAssignment {
    let lb_endpoint = |&socket| {
        let endpoint = Endpoint { address: address(socket), ..Default::default() };
        LbEndpoint { host_identifier: Some(HostIdentifier::Endpoint(endpoint)), ..Default::default() }
    };
    let endpoints = tiers.iter().zip(0..).map(|(tier, priority)| LocalityLbEndpoints {
        lb_endpoints: tier.iter().map(lb_endpoint).collect(),
        priority,
        ..Default::default()
    });
    ClusterLoadAssignment {
        cluster_name: cluster.name().into(),
        endpoints: endpoints.collect(),
        ..Default::default()
    }
}

/// Envoy's defaults refuse the 1,025th connection or request, and the fourth retry at a time.
fn no_breakers() -> CircuitBreakers {
    let unlimited = uint32(u32::MAX);
    let thresholds = Thresholds {
        max_connections: unlimited,
        max_pending_requests: unlimited,
        max_requests: unlimited,
        max_retries: unlimited,
        ..Default::default()
    };
    CircuitBreakers { thresholds: vec![thresholds], ..Default::default() }
}

fn protocol_options(protocol: Protocol) -> HashMap<String, Any> {
    let config = match protocol {
        Protocol::Http1 | Protocol::Tcp | Protocol::Udp => return HashMap::new(),
        Protocol::Http2 => ProtocolConfig::Http2ProtocolOptions(http2_windows()),
    };
    let explicit = ExplicitHttpConfig { protocol_config: Some(config) };
    let options = HttpProtocolOptions {
        upstream_protocol_options: Some(UpstreamProtocolOptions::ExplicitHttpConfig(explicit)),
        ..Default::default()
    };
    HashMap::from([(HttpProtocolOptions::full_name(), pack_any(options))])
}
