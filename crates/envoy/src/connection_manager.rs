//! How HTTP is read from clients that nobody trusts.

use std::time::Duration;

use envoy_types::pb::envoy::config::common::mutation_rules::v3::{self as rules, header_mutation};
use envoy_types::pb::envoy::config::core::v3::{
    HeaderValueOption, Http1ProtocolOptions, Http2ProtocolOptions, HttpProtocolOptions, TypedExtensionConfig,
};
use envoy_types::pb::envoy::config::listener::v3::{Filter, filter::ConfigType};
use envoy_types::pb::envoy::extensions::filters::http::filter_chain::v3::FilterChainConfig;
use envoy_types::pb::envoy::extensions::filters::http::router::v3::Router;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager::{
    PathWithEscapedSlashesAction, RouteSpecifier, ServerHeaderTransformation, UpgradeConfig,
};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, HttpFilter, Rds, http_filter,
};
use envoy_types::pb::envoy::extensions::http::early_header_mutation::header_mutation::v3::HeaderMutation;
use envoy_types::util::pack_any;

use crate::guard;
use crate::matching::starts_with;
use crate::proto::{ads, boolean, duration, extension, uint32};

/// Also the largest body that a script can read whole, or that can be sent again.
pub(crate) const BUFFER_LIMIT: u32 = 1 << 20;
pub(crate) const STREAM_IDLE_TIMEOUT: Duration = Duration::from_mins(5);
/// Longer than that of cloud load balancers, which must be the ones to close.
const CONNECTION_IDLE_TIMEOUT: Duration = Duration::from_hours(1);
const HEADERS_TIMEOUT: Duration = Duration::from_secs(30);
const STREAMS_PER_CONNECTION: u32 = 128;

pub(crate) fn discovered_routes(table: &str) -> RouteSpecifier {
    RouteSpecifier::Rds(Rds { config_source: ads(), route_config_name: table.into() })
}

/// `stamps` are headers for a request to have before its route is chosen.
pub(crate) fn filter(stat_prefix: &str, routes: RouteSpecifier, stamps: Vec<HeaderValueOption>) -> Filter {
    let manager = HttpConnectionManager {
        stat_prefix: stat_prefix.into(),
        route_specifier: Some(routes),
        http_filters: vec![
            http_filter(guard::FILTER_NAME, FilterChainConfig::default()),
            http_filter(
                "envoy.filters.http.router",
                Router { suppress_envoy_headers: true, ..Default::default() },
            ),
        ],
        upgrade_configs: vec![UpgradeConfig { upgrade_type: "websocket".into(), ..Default::default() }],

        // No client counts as internal, so none is believed about its address or scheme.
        use_remote_address: boolean(true),
        early_header_mutation_extensions: vec![early_mutations(stamps)],
        // Leaves the `server` header to backends and to routes' filters.
        server_header_transformation: ServerHeaderTransformation::PassThrough.into(),

        // Rules must see the host and the path that the backend will act on.
        strip_trailing_host_dot: true,
        normalize_path: boolean(true),
        merge_slashes: true,
        path_with_escaped_slashes_action: PathWithEscapedSlashesAction::KeepUnchanged.into(),

        request_headers_timeout: duration(HEADERS_TIMEOUT),
        stream_idle_timeout: duration(STREAM_IDLE_TIMEOUT),
        common_http_protocol_options: Some(HttpProtocolOptions {
            idle_timeout: duration(CONNECTION_IDLE_TIMEOUT),
            ..Default::default()
        }),
        http_protocol_options: Some(Http1ProtocolOptions {
            // nginx speaks it to its upstreams by default.
            accept_http_10: true,
            // Apache HttpClient offers this upgrade unasked, and Envoy would answer 403.
            ignore_http_11_upgrade: vec![starts_with("TLS/")],
            ..Default::default()
        }),
        http2_protocol_options: Some(Http2ProtocolOptions {
            max_concurrent_streams: uint32(STREAMS_PER_CONNECTION),
            ..http2_windows()
        }),
        ..Default::default()
    };
    Filter {
        name: "envoy.filters.network.http_connection_manager".into(),
        config_type: Some(ConfigType::TypedConfig(pack_any(manager))),
    }
}

/// A stream's window is also its buffer limit.
pub(crate) fn http2_windows() -> Http2ProtocolOptions {
    Http2ProtocolOptions {
        initial_stream_window_size: uint32(BUFFER_LIMIT),
        initial_connection_window_size: uint32(4 * BUFFER_LIMIT),
        ..Default::default()
    }
}

fn http_filter(name: &str, config: impl prost::Name) -> HttpFilter {
    HttpFilter {
        name: name.into(),
        config_type: Some(http_filter::ConfigType::TypedConfig(pack_any(config))),
        ..Default::default()
    }
}

/// These run before a route is chosen. Envoy itself removes only some of its headers from a client's request.
fn early_mutations(stamps: Vec<HeaderValueOption>) -> TypedExtensionConfig {
    let internal = header_mutation::RemoveOnMatch { key_matcher: Some(starts_with("x-envoy-")) };
    let actions = std::iter::once(header_mutation::Action::RemoveOnMatch(internal))
        .chain(stamps.into_iter().map(header_mutation::Action::Append));
    let mutations = actions.map(|action| rules::HeaderMutation { action: Some(action) }).collect();
    extension("envoy.http.early_header_mutation.header_mutation", HeaderMutation { mutations })
}
