//! The two ports that a pod's proxy keeps for itself.
//!
//! Envoy accepts on no listener, these included, until it holds its first clusters, listeners and routes.

use std::net::SocketAddr;

use serde_json::{Value, json};

use super::{PodBootstrap, PodLayout, address, extension, static_cluster};

pub(super) const STOP_PATH: &str = "/stop";
pub(super) const KEY_HEADER: &str = "x-portico-stop-key";
pub(super) const KEY_VARIABLE: &str = "PORTICO_STOP_KEY";

/// Has no `/`, which every backend's cluster has.
const ADMIN_CLUSTER: &str = "portico-admin";

pub(super) fn admin_cluster(admin: Value) -> Value {
    static_cluster(ADMIN_CLUSTER, admin)
}

pub(super) fn listeners(pod: &PodBootstrap) -> [Value; 2] {
    let at = |port| SocketAddr::new(pod.listen, port);
    // A worker answers, since the admin interface is silent for as long as the main thread builds config. A proxy
    // that serves well would be taken out of its Service then.
    let filters = [stop_filter(pod), health_check(&only_get(PodLayout::READY_PATH))];
    let metrics = json!({
        "match": {"path": PodLayout::METRICS_PATH, "headers": only_get(PodLayout::METRICS_PATH)},
        "route": {"cluster": ADMIN_CLUSTER},
    });
    let ready = listener("portico-ready", at(pod.layout.ready_port), &filters, &[metrics]);

    let mut health = listener("portico-health", at(pod.layout.health_port), &[health_check(&[])], &[]);
    // No other listener is inbound, so this one can be closed alone. That fails checks by TCP too.
    health["traffic_direction"] = "INBOUND".into();
    [ready, health]
}

/// Takes no query, with which a caller could make the admin interface run a regex of its own.
fn only_get(path: &str) -> [Value; 2] {
    [(":method", "GET"), (":path", path)]
        .map(|(name, value)| json!({"name": name, "string_match": {"exact": value}}))
}

/// Answers the requests that have `headers`: with 200 until the proxy begins to stop.
fn health_check(headers: &[Value]) -> Value {
    let settings = json!({"pass_through_mode": false, "headers": headers});
    extension("envoy.filters.http.health_check", "filters.http.health_check.v3.HealthCheck", settings)
}

fn stop_filter(pod: &PodBootstrap) -> Value {
    let settings = format!(
        "local ADMIN, PATH, KEY_HEADER, KEY = {ADMIN_CLUSTER:?}, {STOP_PATH:?}, {KEY_HEADER:?}, os.getenv({KEY_VARIABLE:?})\n\
         local DELAY_MS, TIMEOUT_MS = {}, {}\n",
        pod.stop_delay.as_millis(),
        pod.drain_timeout.as_millis(),
    );
    let source = json!({"inline_string": settings + include_str!("stop.lua")});
    extension("envoy.filters.http.lua", "filters.http.lua.v3.Lua", json!({"default_source_code": source}))
}

fn listener(name: &str, socket: SocketAddr, filters: &[Value], routes: &[Value]) -> Value {
    let router = extension("envoy.filters.http.router", "filters.http.router.v3.Router", json!({}));
    let manager = extension(
        "envoy.filters.network.http_connection_manager",
        "filters.network.http_connection_manager.v3.HttpConnectionManager",
        json!({
            "stat_prefix": name,
            "route_config": {"virtual_hosts": [{"name": name, "domains": ["*"], "routes": routes}]},
            "http_filters": Vec::from_iter(filters.iter().chain([&router])),
            // Some balancers check with HTTP/1.0 and no host.
            "http_protocol_options": {"accept_http_10": true, "default_host_for_http_10": name},
            "request_headers_timeout": "10s",
            // The stop request is silent for as long as the drain takes.
            "stream_idle_timeout": "0s",
            // Or a client could set the timeouts and retries of requests to the admin interface.
            "use_remote_address": true,
        }),
    );
    let mut bound = address(socket);
    bound["socket_address"]["ipv4_compat"] = (socket.is_ipv6() && socket.ip().is_unspecified()).into();
    json!({
        "name": name,
        "address": bound,
        "filter_chains": [{"filters": [manager]}],
        "ignore_global_conn_limit": true,
    })
}
