//! Guards, as whole filters inside each route.
//!
//! The listener holds one empty `filter_chain` filter, which runs the filters of the route that a request
//! meets first. So guards come and go with the route table, and no connection is drained for them.

use std::collections::HashMap;

use envoy_types::pb::envoy::extensions::filters::http::filter_chain::v3::{
    FilterChain, FilterChainConfigPerRoute,
};
use envoy_types::pb::google::protobuf::Any;
use envoy_types::util::pack_any;
use portico_model::Guard;

use crate::lua;

pub(crate) const FILTER_NAME: &str = "envoy.filters.http.filter_chain";

/// A route's `typed_per_filter_config`.
pub(crate) fn filters(guards: &[Guard]) -> HashMap<String, Any> {
    let filters: Vec<_> = guards
        .iter()
        .filter_map(|guard| match guard {
            Guard::Lua(script) => Some(lua::filter(script)),
            // The rule's action already refuses every request.
            Guard::Closed(_) => None,
        })
        .collect();
    if filters.is_empty() {
        return HashMap::new();
    }
    let config = FilterChainConfigPerRoute { filter_chain: Some(FilterChain { filters }) };
    HashMap::from([(FILTER_NAME.into(), pack_any(config))])
}
