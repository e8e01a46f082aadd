//! The guards of a SecurityPolicy, a module for each.

pub(crate) mod access;
pub(crate) mod api_keys;
pub(crate) mod jwt;
pub(crate) mod login;
pub(crate) mod passwords;
pub(crate) mod waiver;

use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::HttpUri;
use envoy_types::pb::envoy::config::core::v3::http_uri::HttpUpstreamType;
use portico_model::Location;

use crate::proto::duration;

/// For the servers that guards ask, while a request waits.
const TIMEOUT: Duration = Duration::from_secs(10);

fn http_uri(Location { url, cluster }: &Location) -> Option<HttpUri> {
    let http_upstream_type = Some(HttpUpstreamType::Cluster(cluster.name().into()));
    Some(HttpUri { uri: url.to_string(), timeout: duration(TIMEOUT), http_upstream_type })
}
