//! Keeps a request on the rule whose guards it is passing.
//!
//! When a Wasm module changes a header, Envoy chooses the route anew but keeps the filters of the first. An anchor is
//! a filter that refuses the request unless its route still has metadata under the anchor's own name.

use std::collections::HashMap;

use envoy_types::pb::envoy::config::core::v3::{Metadata, TypedExtensionConfig};
use envoy_types::pb::google::protobuf::value::Kind;
use envoy_types::pb::google::protobuf::{Struct, Value};
use portico_model::{Fingerprint, Guard, Origin};

use crate::lua;

const PREFIX: &str = "portico.anchor.";
const KEY: &str = "holds";
const CHECK: &str = "function envoy_on_request(h) if not h:metadata():get('holds') then h:respond({[':status']='500'}) end end";

/// One rule may have other guards on another listener, so they are part of the name.
pub(crate) fn filter(rule: &Origin, guards: &[Guard]) -> TypedExtensionConfig {
    let identity = Fingerprint::of(&(rule, Vec::from_iter(guards.iter().map(Guard::origin))));
    lua::own_filter(format!("{PREFIX}{identity}"), "anchor", CHECK)
}

/// What a route that runs `filters` must have.
pub(crate) fn metadata(filters: &[TypedExtensionConfig]) -> Option<Metadata> {
    let anchor = filters.iter().find(|filter| filter.name.starts_with(PREFIX))?;
    let fields = HashMap::from([(KEY.into(), Value { kind: Some(Kind::BoolValue(true)) })]);
    Some(Metadata {
        filter_metadata: HashMap::from([(anchor.name.clone(), Struct { fields })]),
        ..Default::default()
    })
}
