//! Keeps a request on the rule whose guards it is passing.
//!
//! When a Wasm module changes a header, Envoy chooses the route anew but keeps the filters of the first. An anchor is
//! a filter that refuses the request unless its route still has metadata under the anchor's own name. Where the port has
//! shards, it first sets their key again, so that the route is the one that a single table would give.

use std::collections::HashMap;

use envoy_types::pb::envoy::config::core::v3::{Metadata, TypedExtensionConfig};
use envoy_types::pb::google::protobuf::value::Kind;
use envoy_types::pb::google::protobuf::{Struct, Value};
use portico_model::{Fingerprint, Guard, Origin, PortId, Shards};

use crate::{lua, shard};

const PREFIX: &str = "portico.anchor.";
const KEY: &str = "holds";
const CHECK: &str = "if not h:metadata():get('holds') then h:respond({[':status']='500'}) end";

/// The port of a rule, if it has more than one table.
pub(crate) type Sharded = Option<(PortId, Shards)>;

/// One rule may have other guards on another listener, so they are part of the name.
pub(crate) fn filter(rule: &Origin, guards: &[Guard], sharded: Sharded) -> TypedExtensionConfig {
    let identity = Fingerprint::of(&(rule, Vec::from_iter(guards.iter().map(Guard::origin))));
    let (table, set_key) = sharded
        .map(|(port, shards)| (shard::prefix(port, shards), shard::key_script(port, shards)))
        .unwrap_or_default();
    let script = format!("function envoy_on_request(h) {set_key} {CHECK} end");
    lua::own_filter(format!("{PREFIX}{identity}"), &format!("{table}anchor"), &script)
}

/// A module still runs while a later filter holds the request back, so the last word is an anchor's too.
pub(crate) fn conclude(filters: &mut Vec<TypedExtensionConfig>) {
    let last = filters.iter().rposition(|filter| filter.name.starts_with(PREFIX));
    if let Some(anchor) = last.filter(|last| last + 1 < filters.len()) {
        filters.push(filters[anchor].clone());
    }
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
