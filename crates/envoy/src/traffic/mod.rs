//! What a BackendTrafficPolicy adds to routes and clusters, a module for each feature, and the order of its filters.

pub(crate) mod balancing;
mod body;
mod compression;
mod fault;
pub(crate) mod health;
pub(crate) mod limit;
pub(crate) mod pages;

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::config::route::v3::RouteAction;
use envoy_types::pb::envoy::config::route::v3::route_action::MaxStreamDuration;
use portico_model::{Handling, Origin};

use crate::proto::duration;

/// Whether the requests have bodies. What a WebSocket sends is none, and has no end to wait for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bodies {
    Limited,
    Upgraded,
}

/// Whether the rule needs a route of its own for WebSockets.
pub(crate) fn limits_bodies(handling: &Handling) -> bool {
    body::size_limit(handling).is_some() || body::buffer(handling).is_some()
}

/// Rate limits follow the guards, so that they can count by what those have found out.
pub(crate) fn around(
    handling: &Handling,
    rule: &Origin,
    bodies: Bodies,
    guards: Vec<TypedExtensionConfig>,
) -> Vec<TypedExtensionConfig> {
    let of_bodies = |filter: Option<_>| filter.filter(|_| bodies == Bodies::Limited);
    (compression::filters(handling))
        .chain(pages::filter(handling))
        .chain(of_bodies(body::size_limit(handling)))
        .chain(guards)
        .chain(limit::filters(handling, rule))
        .chain(fault::filter(handling))
        .chain(of_bodies(body::buffer(handling)))
        .collect()
}

pub(crate) fn forward(handling: &Handling, rule: &Origin, action: &mut RouteAction) {
    action.rate_limits =
        handling.local_limits.iter().flat_map(|limits| limit::descriptors(limits, rule)).collect();
    action.hash_policy = handling.hashed.iter().flatten().map(balancing::hash_policy).collect();
    action.idle_timeout = handling.idle_timeout.and_then(duration).or(action.idle_timeout);
    action.max_stream_duration = handling
        .max_duration
        .map(|limit| MaxStreamDuration { max_stream_duration: duration(limit), ..Default::default() });
}
