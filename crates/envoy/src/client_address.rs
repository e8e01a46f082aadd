//! Where a client's address and scheme come from, behind a balancer.

use envoy_types::pb::envoy::config::common::mutation_rules::v3::HeaderMutation;
use envoy_types::pb::envoy::config::listener::v3::ListenerFilter;
use envoy_types::pb::envoy::extensions::filters::listener::proxy_protocol::v3 as listener;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    ForwardProtoConfig, HttpConnectionManager,
};
use envoy_types::pb::envoy::extensions::http::original_ip_detection::custom_header::v3::CustomHeaderConfig;
use envoy_types::pb::envoy::extensions::http::original_ip_detection::xff::v3::{XffConfig, XffTrustedCidrs};
use envoy_types::pb::envoy::r#type::v3::{HttpStatus, StatusCode};
use portico_model::{AddressSource, ProxyProtocol};

use crate::headers::{append, removal, set_format};
use crate::proto::{boolean, cidr, extension, listener_filter};

/// With any source but the connection, Envoy also believes `X-Forwarded-Proto`.
pub(crate) fn apply(source: &AddressSource, manager: &mut HttpConnectionManager) {
    let detector = match source {
        AddressSource::Hops { count, appends } => {
            (manager.xff_num_trusted_hops, manager.skip_xff_append) = (*count, !appends);
            return;
        }
        AddressSource::Beyond { trusted, appends, .. } => {
            let xff_trusted_cidrs = Some(XffTrustedCidrs { cidrs: trusted.iter().map(cidr).collect() });
            extension(
                "forwarded-for",
                XffConfig { xff_trusted_cidrs, skip_xff_append: boolean(!appends), ..Default::default() },
            )
        }
        AddressSource::Header { name, is_required } => {
            let reject_with_status = is_required.then_some(HttpStatus { code: StatusCode::Forbidden.into() });
            extension(
                "header",
                CustomHeaderConfig {
                    header_name: name.to_string(),
                    reject_with_status,
                    ..Default::default()
                },
            )
        }
    };
    manager.use_remote_address = boolean(false);
    manager.original_ip_detection_extensions = vec![detector];
}

/// Envoy would believe a header of another name from any peer.
pub(crate) fn early_mutations(source: &AddressSource) -> Vec<HeaderMutation> {
    let AddressSource::Beyond { header: Some(name), .. } = source else { return Vec::new() };
    vec![removal("x-forwarded-for"), append(set_format("x-forwarded-for", &format!("%REQ({name})%")))]
}

pub(crate) fn proxy_protocol_filter(protocol: &ProxyProtocol) -> ListenerFilter {
    let config = listener::ProxyProtocol {
        allow_requests_without_proxy_protocol: protocol.is_optional,
        ..Default::default()
    };
    listener_filter("envoy.filters.listener.proxy_protocol", config)
}

pub(crate) fn scheme_by_port(protocol: &ProxyProtocol) -> ForwardProtoConfig {
    ForwardProtoConfig {
        https_destination_ports: protocol.https_ports.iter().map(|&port| port.into()).collect(),
        ..Default::default()
    }
}
