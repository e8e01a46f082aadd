//! How a pod's proxy and the xDS server know each other: TLS one way, a token the other.
//!
//! The kubelet replaces both the token and the trust bundle under a running proxy. Envoy follows such files
//! only when a secret names them, so each has a small SDS file of its own.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::{PodBootstrap, PodLayout, extension, host_address, typed};

const TOKEN_SECRET: &str = "xds-token.json";
const TRUST_SECRET: &str = "xds-trust.json";

pub(super) fn files(layout: &PodLayout) -> [(&'static str, Value); 2] {
    let file = |name, kind: &str, secret: Value| {
        let secret = typed("transport_sockets.tls.v3.Secret", json!({"name": name, kind: secret}));
        (name, json!({"resources": [secret]}))
    };
    let token =
        json!({"secret": {"filename": layout.token_dir.join(PodLayout::TOKEN_FILE).to_string_lossy()}});
    let trust = json!({
        "trusted_ca": {"filename": layout.config_dir.join(PodLayout::TRUST_BUNDLE_FILE).to_string_lossy()},
        "watched_directory": {"path": layout.config_dir.to_string_lossy()},
    });
    [file(TOKEN_SECRET, "generic_secret", token), file(TRUST_SECRET, "validation_context", trust)]
}

pub(super) fn xds_cluster(pod: &PodBootstrap) -> Value {
    let host = &pod.xds_host;
    let mut cluster = super::xds_cluster(host_address(host, pod.xds_port), Some(token_filters(&pod.layout)));
    let is_name = host.parse::<IpAddr>().is_err();
    let mut tls = json!({"common_tls_context": {
        "alpn_protocols": ["h2"],
        "tls_params": {"tls_minimum_protocol_version": "TLSv1_3", "tls_maximum_protocol_version": "TLSv1_3"},
        "combined_validation_context": {
            "default_validation_context": {"match_typed_subject_alt_names": [{
                "san_type": if is_name { "DNS" } else { "IP_ADDRESS" },
                "matcher": {"exact": host},
            }]},
            "validation_context_sds_secret_config": secret(&pod.layout, TRUST_SECRET),
        },
    }});
    if is_name {
        tls["sni"] = host.as_str().into();
        // Tries the addresses of both families in turn.
        cluster["type"] = "LOGICAL_DNS".into();
        cluster["dns_lookup_family"] = "ALL".into();
        cluster["dns_failure_refresh_rate"] = json!({"base_interval": "0.5s", "max_interval": "3s"});
    }
    cluster["transport_socket"] =
        extension("envoy.transport_sockets.tls", "transport_sockets.tls.v3.UpstreamTlsContext", tls);
    cluster
}

fn token_filters(layout: &PodLayout) -> Value {
    let token = extension(
        "envoy.http.injected_credentials.generic",
        "http.injected_credentials.generic.v3.Generic",
        json!({"credential": secret(layout, TOKEN_SECRET), "header_value_prefix": "Bearer "}),
    );
    json!([
        extension(
            "envoy.filters.http.credential_injector",
            "filters.http.credential_injector.v3.CredentialInjector",
            json!({"credential": token}),
        ),
        extension(
            "envoy.filters.http.upstream_codec",
            "filters.http.upstream_codec.v3.UpstreamCodec",
            json!({})
        ),
    ])
}

fn secret(layout: &PodLayout, name: &str) -> Value {
    let source = json!({"path": layout.config_dir.join(name).to_string_lossy()});
    json!({"name": name, "sds_config": {"path_config_source": source, "resource_api_version": "V3"}})
}
