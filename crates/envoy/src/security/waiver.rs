//! Clients that a guard lets pass by their address. A filter before the guard only notes whether one is.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::filters::http::rbac::v3::Rbac;
use envoy_types::pb::envoy::r#type::matcher::v3::MetadataMatcher;
use portico_model::{Access, AccessRule, Network, Origin, Trait};

use super::access;
use crate::matching::metadata;
use crate::proto::extension;

pub(crate) const NAMESPACE: &str = "envoy.filters.http.rbac";
pub(crate) const KEY: &str = "shadow_engine_result";
pub(crate) const WAIVED: &str = "allowed";

pub(crate) fn filter(guard: &Origin, networks: &[Network]) -> Option<TypedExtensionConfig> {
    (!networks.is_empty()).then(|| {
        let demands = vec![networks.iter().copied().map(Trait::Address).collect()];
        let rules = vec![AccessRule { allows: true, demands }];
        let shadow_rules =
            access::rules(&Access { origin: guard.clone(), rules, allows_the_rest: false }).rules;
        extension(format!("{}/waiver", guard.path()), Rbac { shadow_rules, ..Default::default() })
    })
}

/// For a filter that runs only where this holds.
pub(super) fn is_not_given(networks: &[Network]) -> Option<MetadataMatcher> {
    (!networks.is_empty()).then(|| MetadataMatcher { invert: true, ..metadata(NAMESPACE, KEY, WAIVED) })
}
