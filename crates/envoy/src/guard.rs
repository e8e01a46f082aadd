//! Guards, as whole filters inside each route.
//!
//! The listener holds one empty `filter_chain` filter, which runs the filters of the route that a request
//! meets first. So guards come and go with the route table, and no connection is drained for them.

use std::collections::HashMap;

use envoy_types::pb::envoy::config::core::v3::grpc_service::{EnvoyGrpc, TargetSpecifier};
use envoy_types::pb::envoy::config::core::v3::{GrpcService, TypedExtensionConfig};
use envoy_types::pb::envoy::config::route::v3::Route;
use envoy_types::pb::envoy::extensions::filters::http::filter_chain::v3::{
    FilterChain, FilterChainConfigPerRoute,
};
use envoy_types::util::pack_any;
use portico_model::{Cluster, Guard, Origin};

use crate::{anchor, ext_proc, external_auth, lua, wasm};

pub(crate) const FILTER_NAME: &str = "envoy.filters.http.filter_chain";

/// One for each guard, since filters of one name share their settings.
pub(crate) fn filter_name(Origin { kind, namespace, name, field }: &Origin) -> String {
    format!("{kind}/{namespace}/{name}/{field}")
}

/// What a guard calls the server that it asks.
pub(crate) fn authority(Cluster { service, namespace, port, .. }: &Cluster) -> String {
    format!("{service}.{namespace}:{port}")
}

pub(crate) fn grpc_service(cluster: &Cluster) -> GrpcService {
    let (cluster_name, authority) = (cluster.name().into(), authority(cluster));
    let target = TargetSpecifier::EnvoyGrpc(EnvoyGrpc { cluster_name, authority, ..Default::default() });
    GrpcService { target_specifier: Some(target), ..Default::default() }
}

pub(crate) fn filters(
    rule: &Origin,
    guards: &[Guard],
    sharded: anchor::Sharded,
) -> Vec<TypedExtensionConfig> {
    let anchor = || anchor::filter(rule, guards, sharded);
    let mut filters = Vec::new();
    for guard in guards {
        match guard {
            Guard::Lua(script) => filters.push(lua::filter(script)),
            Guard::Processor(processor) => filters.push(ext_proc::filter(processor)),
            Guard::Wasm(module) => filters.extend([wasm::filter(module), anchor()]),
            Guard::ExternalAuth(auth) => filters.push(external_auth::filter(auth)),
            // The rule's action already refuses every request.
            Guard::Closed(_) => {}
        }
    }
    // A module still runs while a later guard holds the request back, so the last word is an anchor's too.
    if guards
        .iter()
        .rposition(|guard| matches!(guard, Guard::Wasm(_)))
        .is_some_and(|last| last + 1 < guards.len())
    {
        filters.push(anchor());
    }
    filters
}

/// Makes each of `routes` run `filters`, in order.
pub(crate) fn install(filters: Vec<TypedExtensionConfig>, mut routes: Vec<Route>) -> Vec<Route> {
    if !filters.is_empty() {
        let metadata = anchor::metadata(&filters);
        let config = pack_any(FilterChainConfigPerRoute { filter_chain: Some(FilterChain { filters }) });
        for route in &mut routes {
            route.typed_per_filter_config = HashMap::from([(FILTER_NAME.into(), config.clone())]);
            route.metadata.clone_from(&metadata);
        }
    }
    routes
}
