//! Encodes a virtual host so that its routes' maps are in a fixed order.

use std::collections::BTreeMap;

use envoy_types::pb::envoy::config::route::v3::{Route, VirtualHost};
use envoy_types::pb::google::protobuf::Any;
use prost::Message;

use crate::structure::Struct;

/// As a `RouteConfiguration` with nothing else.
pub(crate) fn encode(mut host: VirtualHost) -> Vec<u8> {
    let routes = std::mem::take(&mut host.routes).into_iter().map(route).collect();
    let host = [host.encode_to_vec(), Routes { routes }.encode_to_vec()].concat();
    Table { host }.encode_to_vec()
}

fn route(mut route: Route) -> Vec<u8> {
    let metadata = route.metadata.take().map(|metadata| Metadata {
        filter_metadata: metadata
            .filter_metadata
            .into_iter()
            .map(|(name, fields)| (name, fields.into()))
            .collect(),
    });
    let maps = Maps { metadata, typed_per_filter_config: route.typed_per_filter_config.drain().collect() };
    [route.encode_to_vec(), maps.encode_to_vec()].concat()
}

// These have the field numbers of `RouteConfiguration`, `VirtualHost`, `Route` and `Metadata`.

#[derive(Message)]
struct Table {
    #[prost(bytes = "vec", tag = "2")]
    host: Vec<u8>,
}

#[derive(Message)]
struct Routes {
    #[prost(bytes = "vec", repeated, tag = "3")]
    routes: Vec<Vec<u8>>,
}

#[derive(Message)]
struct Maps {
    #[prost(message, optional, tag = "4")]
    metadata: Option<Metadata>,
    #[prost(btree_map = "string, message", tag = "13")]
    typed_per_filter_config: BTreeMap<String, Any>,
}

#[derive(Message)]
struct Metadata {
    #[prost(btree_map = "string, message", tag = "1")]
    filter_metadata: BTreeMap<String, Struct>,
}
