//! The statistics that a proxy keeps. By default Envoy has some 200 for each backend, which take much of its
//! memory where backends are many.

use serde_json::{Value, json};

/// Every family whose size does not follow the number of backends.
const FAMILIES: [&str; 23] = [
    "cluster.portico-xds.",
    "cluster_manager.",
    "connection_limit.",
    "control_plane.",
    "ext_authz.",
    "ext_proc.",
    "filter_chain.",
    "http.",
    "http1.",
    "http2.",
    "listener.",
    "listener_manager.",
    "local_limits.",
    "lua.",
    "overload.",
    "route.",
    "runtime.",
    "sds.",
    "server.",
    "tcp.",
    "udp.",
    "wasm.",
    "wasmcustom.",
];

/// What dashboards and canary tools ask of a backend.
const OF_BACKENDS: [&str; 22] = [
    ".membership_healthy",
    ".membership_total",
    ".outlier_detection.ejections_active",
    ".ratelimit.error",
    ".ratelimit.failure_mode_allowed",
    ".ratelimit.over_limit",
    ".upstream_cx_active",
    ".upstream_cx_connect_fail",
    ".upstream_cx_rx_bytes_total",
    ".upstream_cx_tx_bytes_total",
    ".upstream_rq_1xx",
    ".upstream_rq_2xx",
    ".upstream_rq_3xx",
    ".upstream_rq_4xx",
    ".upstream_rq_5xx",
    ".upstream_rq_active",
    ".upstream_rq_active_overflow",
    ".upstream_rq_pending_overflow",
    ".upstream_rq_retry",
    ".upstream_rq_time",
    ".upstream_rq_timeout",
    ".upstream_rq_total",
];

pub(super) fn config() -> Value {
    let families = FAMILIES.map(|prefix| json!({"prefix": prefix}));
    let patterns =
        Vec::from_iter(families.into_iter().chain(OF_BACKENDS.map(|suffix| json!({"suffix": suffix}))));
    json!({"stats_matcher": {"inclusion_list": {"patterns": patterns}}})
}
