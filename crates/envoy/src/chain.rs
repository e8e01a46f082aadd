//! A route's filters, with none of them in the listener.
//!
//! The listener has empty `filter_chain` filters, which run the filters of the route that a request meets first. So
//! policies come and go with the route table, and no connection is drained for them.
//!
//! A filter in a route is built anew with each table, and forgets what it knew. So those that keep keys or counts stand
//! between the chains, in slots that have their settings by discovery, and that a route only turns on.

use std::collections::{BTreeMap, HashMap};

use envoy_types::pb::envoy::config::core::v3::{ExtensionConfigSource, TypedExtensionConfig};
use envoy_types::pb::envoy::config::route::v3::Route;
use envoy_types::pb::envoy::extensions::filters::http::filter_chain::v3::{
    FilterChain, FilterChainConfig, FilterChainConfigPerRoute,
};
use envoy_types::pb::envoy::extensions::filters::http::jwt_authn::v3::JwtAuthentication;
use envoy_types::pb::envoy::extensions::filters::http::local_ratelimit::v3::LocalRateLimit;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpFilter, http_filter::ConfigType,
};
use envoy_types::util::pack_any;
use portico_model::Jwt;
use prost::Name;

use crate::anchor;
use crate::proto::{ads, http_filter};

pub const KEY_SLOTS: [&str; Jwt::CACHES] = ["portico.keys.0", "portico.keys.1"];
pub const BUCKET_SLOT: &str = "portico.buckets";

const SLOTS: [&str; 3] = [KEY_SLOTS[0], KEY_SLOTS[1], BUCKET_SLOT];
/// One before each slot, and one after the last.
const CHAINS: [&str; SLOTS.len() + 1] =
    ["envoy.filters.http.filter_chain", "portico.chain.1", "portico.chain.2", "portico.chain.3"];

/// All but the first cost nothing unless a route has settings for them.
pub(crate) fn listener_filters() -> Vec<HttpFilter> {
    let chain = |name| http_filter(name, FilterChainConfig::default());
    let slot = |name: &str| {
        let type_url =
            if name == BUCKET_SLOT { LocalRateLimit::type_url() } else { JwtAuthentication::type_url() };
        let source =
            ExtensionConfigSource { config_source: ads(), type_urls: vec![type_url], ..Default::default() };
        HttpFilter {
            name: name.into(),
            config_type: Some(ConfigType::ConfigDiscovery(source)),
            ..Default::default()
        }
    };
    let later = SLOTS.into_iter().zip(&CHAINS[1..]).flat_map(|(name, next)| [slot(name), chain(next)]);
    [chain(CHAINS[0])]
        .into_iter()
        .chain(later.map(|filter| HttpFilter { disabled: true, ..filter }))
        .collect()
}

/// Makes each of `routes` run `filters`, in order. One that has a slot's name stands for that slot, with the route's
/// settings for it. Those must come in the order of the slots.
pub(crate) fn install(filters: Vec<TypedExtensionConfig>, mut routes: Vec<Route>) -> Vec<Route> {
    if filters.is_empty() {
        return routes;
    }
    let metadata = anchor::metadata(&filters);
    let (mut settings, mut chains, mut chain) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new(), 0);
    for filter in filters {
        match SLOTS.iter().position(|slot| *slot == filter.name) {
            Some(slot) => {
                settings.insert(filter.name, filter.typed_config.unwrap_or_default());
                chain = slot + 1;
            }
            None => chains.entry(CHAINS[chain]).or_default().push(filter),
        }
    }
    settings.extend(chains.into_iter().map(|(name, filters)| {
        (name.into(), pack_any(FilterChainConfigPerRoute { filter_chain: Some(FilterChain { filters }) }))
    }));
    for route in &mut routes {
        route.typed_per_filter_config.clone_from(&settings);
        route.metadata.clone_from(&metadata);
    }
    routes
}
