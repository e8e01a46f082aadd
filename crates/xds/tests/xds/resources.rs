//! Small Envoy resources.

use std::net::SocketAddr;

use envoy_types::pb::envoy::config::cluster::v3::{Cluster, cluster};
use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::endpoint::v3 as endpoint;
use envoy_types::pb::envoy::config::listener::v3::{Filter, FilterChain, Listener, filter};
use envoy_types::pb::envoy::config::route::v3 as route;
use envoy_types::pb::envoy::extensions::filters::http::router::v3::Router;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, HttpFilter, Rds, http_connection_manager::RouteSpecifier, http_filter,
};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3 as tls;
use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatcher;
use envoy_types::pb::google::protobuf::{Any, BoolValue, Duration, UInt32Value};
use portico_xds::{Resource, ResourceType};

pub(crate) const ANY_PATH: &str = ".*";
pub(crate) const BAD_REGEX: &str = "(unclosed";

fn any<M: prost::Name>(message: &M) -> Any {
    Any { type_url: M::type_url(), value: message.encode_to_vec() }
}

fn ads() -> core::ConfigSource {
    core::ConfigSource {
        config_source_specifier: Some(core::config_source::ConfigSourceSpecifier::Ads(Default::default())),
        resource_api_version: core::ApiVersion::V3.into(),
        initial_fetch_timeout: Some(Duration::default()),
        ..Default::default()
    }
}

fn address(address: SocketAddr) -> Option<core::Address> {
    let socket = core::SocketAddress {
        address: address.ip().to_string(),
        port_specifier: Some(core::socket_address::PortSpecifier::PortValue(address.port().into())),
        ..Default::default()
    };
    Some(core::Address { address: Some(core::address::Address::SocketAddress(socket)) })
}

pub(crate) fn cluster(name: &str, adjust: impl FnOnce(&mut Cluster)) -> Resource {
    let mut cluster = Cluster {
        name: name.into(),
        cluster_discovery_type: Some(cluster::ClusterDiscoveryType::Type(cluster::DiscoveryType::Eds.into())),
        eds_cluster_config: Some(cluster::EdsClusterConfig { eds_config: Some(ads()), ..Default::default() }),
        ..Default::default()
    };
    adjust(&mut cluster);
    Resource::encode(ResourceType::Cluster, name, &cluster)
}

/// Keeps a cluster warming until its backend has answered once.
pub(crate) fn check_health(cluster: &mut Cluster) {
    let http = core::health_check::HttpHealthCheck { path: "/".into(), ..Default::default() };
    cluster.health_checks.push(core::HealthCheck {
        timeout: Some(Duration { seconds: 600, nanos: 0 }),
        interval: Some(Duration { seconds: 600, nanos: 0 }),
        healthy_threshold: Some(UInt32Value { value: 1 }),
        unhealthy_threshold: Some(UInt32Value { value: 1 }),
        health_checker: Some(core::health_check::HealthChecker::HttpHealthCheck(http)),
        ..Default::default()
    });
}

pub(crate) fn endpoints(name: &str, backend: SocketAddr) -> Resource {
    let host = endpoint::Endpoint { address: address(backend), ..Default::default() };
    let host_identifier = Some(endpoint::lb_endpoint::HostIdentifier::Endpoint(host));
    let lb_endpoints = vec![endpoint::LbEndpoint { host_identifier, ..Default::default() }];
    let assignment = endpoint::ClusterLoadAssignment {
        cluster_name: name.into(),
        endpoints: vec![endpoint::LocalityLbEndpoints { lb_endpoints, ..Default::default() }],
        ..Default::default()
    };
    Resource::encode(ResourceType::Endpoints, name, &assignment)
}

fn table(name: &str, regex: &str, cluster: &str) -> route::RouteConfiguration {
    let regex = RegexMatcher { regex: regex.into(), ..Default::default() };
    let path_specifier = Some(route::route_match::PathSpecifier::SafeRegex(regex));
    let cluster_specifier = Some(route::route_action::ClusterSpecifier::Cluster(cluster.into()));
    let route = route::Route {
        r#match: Some(route::RouteMatch { path_specifier, ..Default::default() }),
        action: Some(route::route::Action::Route(route::RouteAction {
            cluster_specifier,
            ..Default::default()
        })),
        ..Default::default()
    };
    let host = route::VirtualHost {
        name: "all".into(),
        domains: vec!["*".into()],
        routes: vec![route],
        ..Default::default()
    };
    route::RouteConfiguration {
        name: name.into(),
        virtual_hosts: vec![host],
        validate_clusters: Some(BoolValue { value: false }),
        ..Default::default()
    }
}

pub(crate) fn routes(name: &str, regex: &str, cluster: &str) -> Resource {
    Resource::encode(ResourceType::Routes, name, &table(name, regex, cluster))
}

fn http_listener(name: &str, at: SocketAddr, routes: RouteSpecifier) -> Listener {
    let router = Some(http_filter::ConfigType::TypedConfig(any(&Router::default())));
    let manager = HttpConnectionManager {
        stat_prefix: name.into(),
        route_specifier: Some(routes),
        http_filters: vec![HttpFilter { name: "router".into(), config_type: router, ..Default::default() }],
        ..Default::default()
    };
    let filter =
        Filter { name: "http".into(), config_type: Some(filter::ConfigType::TypedConfig(any(&manager))) };
    Listener {
        name: name.into(),
        address: address(at),
        filter_chains: vec![FilterChain { filters: vec![filter], ..Default::default() }],
        ..Default::default()
    }
}

pub(crate) fn listener(name: &str, at: SocketAddr, table: &str, secret: Option<&str>) -> Resource {
    let rds = Rds { config_source: Some(ads()), route_config_name: table.into() };
    let mut listener = http_listener(name, at, RouteSpecifier::Rds(rds));
    listener.filter_chains[0].transport_socket = secret.map(|secret| {
        let secrets = vec![tls::SdsSecretConfig { name: secret.into(), sds_config: Some(ads()) }];
        let common =
            tls::CommonTlsContext { tls_certificate_sds_secret_configs: secrets, ..Default::default() };
        let context = tls::DownstreamTlsContext { common_tls_context: Some(common), ..Default::default() };
        let config_type = Some(core::transport_socket::ConfigType::TypedConfig(any(&context)));
        core::TransportSocket { name: "tls".into(), config_type }
    });
    Resource::encode(ResourceType::Listener, name, &listener).with_needs(secret.map(Into::into))
}

/// A listener that binds nothing, with its routes inline.
pub(crate) fn unbound_listener(name: &str, regex: &str) -> Resource {
    let routes = RouteSpecifier::RouteConfig(table(name, regex, "none"));
    let mut listener = http_listener(name, ([127, 0, 0, 1], 1).into(), routes);
    listener.bind_to_port = Some(BoolValue { value: false });
    Resource::encode(ResourceType::Listener, name, &listener)
}

pub(crate) fn secret(name: &str, identity: &rcgen::CertifiedKey<rcgen::KeyPair>) -> Resource {
    let inline = |pem| {
        let specifier = Some(core::data_source::Specifier::InlineString(pem));
        Some(core::DataSource { specifier, ..Default::default() })
    };
    let certificate = tls::TlsCertificate {
        certificate_chain: inline(identity.cert.pem()),
        private_key: inline(identity.signing_key.serialize_pem()),
        ..Default::default()
    };
    let secret =
        tls::Secret { name: name.into(), r#type: Some(tls::secret::Type::TlsCertificate(certificate)) };
    Resource::encode(ResourceType::Secret, name, &secret)
}
