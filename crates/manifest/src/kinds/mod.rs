//! The schema of each kind. A new kind needs a module here and a line in [`body`].

mod config;
mod gateway;
mod metadata;
mod portico;
mod service;

use std::sync::OnceLock;

use portico_api::Kind;

use crate::schema::format::{DNS_LABEL, DNS_NAME};
use crate::schema::{Schema, any, list, object, text};

/// Built when the kind is first met.
pub(crate) fn schema(kind: Kind) -> &'static Schema {
    static SCHEMAS: [OnceLock<Schema>; Kind::ALL.len()] = [const { OnceLock::new() }; Kind::ALL.len()];
    SCHEMAS[kind as usize].get_or_init(|| {
        let name = if matches!(kind, Kind::Namespace | Kind::Service) { DNS_LABEL } else { DNS_NAME };
        let metadata = metadata::metadata(name, kind.is_namespaced()).required();
        // The API server drops a status that comes with a manifest.
        body(kind).with([("apiVersion", text()), ("kind", text()), ("metadata", metadata), ("status", any())])
    })
}

pub(crate) fn is_served(kind: Kind, version: &str) -> bool {
    let had_beta =
        matches!(kind, Kind::GatewayClass | Kind::Gateway | Kind::HttpRoute | Kind::ReferenceGrant);
    version == kind.version() || (had_beta && version == "v1beta1")
}

fn body(kind: Kind) -> Schema {
    let with_spec = |spec: Schema| object([("spec", spec.required())]);
    match kind {
        Kind::GatewayClass => with_spec(gateway::class_spec()),
        Kind::Gateway => with_spec(gateway::gateway_spec()),
        Kind::HttpRoute => with_spec(gateway::http_route_spec()),
        Kind::GrpcRoute => with_spec(gateway::grpc_route_spec()),
        Kind::ReferenceGrant => with_spec(gateway::grant_spec()),
        Kind::Namespace => object([("spec", object([("finalizers", list(text()))]))]),
        Kind::Service => with_spec(service::service_spec()),
        Kind::EndpointSlice => service::endpoint_slice(),
        Kind::Secret => config::secret(),
        Kind::ConfigMap => config::config_map(),
        Kind::EnvoyProxy => with_spec(portico::envoy_proxy_spec()),
        Kind::EnvoyExtensionPolicy => with_spec(portico::extension_policy_spec()),
        Kind::SecurityPolicy => with_spec(any()),
    }
}
