//! Clusters that have their own addresses.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::cluster::v3::cluster::{
    ClusterDiscoveryType, CustomClusterType, DiscoveryType,
};
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterLoadAssignment, LocalityLbEndpoints};
use envoy_types::pb::envoy::config::rbac::v3::principal::Identifier;
use envoy_types::pb::envoy::config::rbac::v3::{Permission, Policy, permission, rbac::Action};
use envoy_types::pb::envoy::extensions::clusters::common::dns::v3::DnsLookupFamily;
use envoy_types::pb::envoy::extensions::clusters::dns::v3::DnsCluster;
use envoy_types::pb::envoy::extensions::filters::http::upstream_codec::v3::UpstreamCodec;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpFilter;
use envoy_types::pb::envoy::extensions::rbac::matchers::upstream_ip_port::v3::UpstreamIpPortMatcher;
use envoy_types::util::pack_any;
use portico_model::{External, Reach};

use crate::cluster::lb_endpoint;
use crate::proto::{cidr, extension, host_address, http_filter};
use crate::security::access::{principal, with_policy};

pub(crate) fn apply(external: &External, cluster: &mut Cluster) {
    let lookups = DnsCluster {
        respect_dns_ttl: true,
        dns_lookup_family: DnsLookupFamily::V4Preferred.into(),
        ..Default::default()
    };
    cluster.cluster_discovery_type = Some(match external.has_names() {
        true => ClusterDiscoveryType::ClusterType(CustomClusterType {
            name: "envoy.cluster.dns".into(),
            typed_config: Some(pack_any(lookups)),
        }),
        false => ClusterDiscoveryType::Type(DiscoveryType::Static.into()),
    });
    let lb_endpoints =
        external.peers.iter().map(|peer| lb_endpoint(host_address(&peer.host, peer.port))).collect();
    let endpoints = vec![LocalityLbEndpoints { lb_endpoints, ..Default::default() }];
    cluster.load_assignment =
        Some(ClusterLoadAssignment { cluster_name: cluster.name.clone(), endpoints, ..Default::default() });
    cluster.eds_cluster_config = None;
}

/// Upstream filters that answer 403 where a name has led somewhere that it may not, before anything connects there.
pub(crate) fn fence() -> Vec<HttpFilter> {
    let permissions = Reach::beyond_network().iter().map(|range| {
        let matcher = UpstreamIpPortMatcher { upstream_ip: Some(cidr(range)), upstream_port_range: None };
        Permission { rule: Some(permission::Rule::Matcher(extension("range", matcher))) }
    });
    let policy = Policy {
        permissions: permissions.collect(),
        principals: vec![principal(Identifier::Any(true))],
        ..Default::default()
    };
    vec![
        http_filter("envoy.filters.http.upstream_rbac", with_policy(Action::Deny, Some(policy))),
        http_filter("envoy.filters.http.upstream_codec", UpstreamCodec {}),
    ]
}
