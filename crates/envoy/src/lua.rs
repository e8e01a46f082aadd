//! A script as a Lua filter.
//!
//! The messages are declared here because `envoy-types` lacks `shared_vm_id` (see `proto/envoy/lua.proto`),
//! and encodes the keys of a `Struct` in no fixed order.

use std::collections::BTreeMap;

use envoy_types::pb::envoy::config::core::v3::{DataSource, TypedExtensionConfig};
use envoy_types::pb::envoy::extensions::filters::http::lua::v3 as upstream;
use envoy_types::pb::google::protobuf::{Any, BoolValue};
use portico_model::{Origin, Script};
use prost::{Message, Name, Oneof};
use serde_json::Value as Json;

use crate::proto::{boolean, inline};

pub(crate) fn filter(script: &Script) -> TypedExtensionConfig {
    // One name per script: filters of one name replace each other, and those of one id share their globals.
    let Origin { kind, namespace, name, field } = &script.origin;
    let name = format!("{kind}/{namespace}/{name}/{field}");
    let context = script.context.as_deref().and_then(|json| serde_json::from_str(json).ok());
    let lua = Lua {
        default_source_code: inline(&script.source),
        // Or a script that changes a header could lead the request to another route, past that route's
        // guards.
        clear_route_cache: boolean(false),
        filter_context: context.map(Struct::from_json),
        shared_vm_id: name.clone(),
    };
    let config = Any { type_url: upstream::Lua::type_url(), value: lua.encode_to_vec() };
    TypedExtensionConfig { name, typed_config: Some(config) }
}

#[derive(Message)]
struct Lua {
    #[prost(message, optional, tag = "3")]
    default_source_code: Option<DataSource>,
    #[prost(message, optional, tag = "5")]
    clear_route_cache: Option<BoolValue>,
    #[prost(message, optional, tag = "6")]
    filter_context: Option<Struct>,
    #[prost(string, tag = "9")]
    shared_vm_id: String,
}

#[derive(PartialEq, Message)]
struct Struct {
    #[prost(btree_map = "string, message", tag = "1")]
    fields: BTreeMap<String, Value>,
}

#[derive(PartialEq, Message)]
struct List {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Value>,
}

#[derive(PartialEq, Message)]
struct Value {
    #[prost(oneof = "Kind", tags = "1, 2, 3, 4, 5, 6")]
    kind: Option<Kind>,
}

#[derive(PartialEq, Oneof)]
enum Kind {
    #[prost(int32, tag = "1")]
    Null(i32),
    #[prost(double, tag = "2")]
    Number(f64),
    #[prost(string, tag = "3")]
    String(String),
    #[prost(bool, tag = "4")]
    Bool(bool),
    #[prost(message, tag = "5")]
    Struct(Struct),
    #[prost(message, tag = "6")]
    List(List),
}

impl Struct {
    fn from_json(object: serde_json::Map<String, Json>) -> Self {
        Self { fields: object.into_iter().map(|(key, value)| (key, Value::from_json(value))).collect() }
    }
}

impl Value {
    fn from_json(json: Json) -> Self {
        let kind = match json {
            Json::Null => Kind::Null(0),
            Json::Number(number) => number.as_f64().map_or(Kind::Null(0), Kind::Number),
            Json::String(text) => Kind::String(text),
            Json::Bool(value) => Kind::Bool(value),
            Json::Object(object) => Kind::Struct(Struct::from_json(object)),
            Json::Array(values) => {
                Kind::List(List { values: values.into_iter().map(Self::from_json).collect() })
            }
        };
        Self { kind: Some(kind) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::origin;

    #[test]
    fn the_context_arrives_whole_and_always_as_the_same_bytes() {
        let context = json!({"": "", "a": [1.5, null, false], "b": {"c": {}, "d": []}, "e": "x", "f": true});
        let script = Script {
            origin: origin("EnvoyExtensionPolicy", "spec.lua[0]"),
            source: "-- nothing".into(),
            context: Some(context.to_string().into()),
        };
        let config = filter(&script).typed_config.unwrap();
        let printed = crate::to_json(&config.type_url, &config.value).unwrap();

        assert_eq!(printed["filter_context"], context);
        assert_eq!(printed["shared_vm_id"], "EnvoyExtensionPolicy/shop/web/spec.lua[0]");
        assert_eq!(printed["clear_route_cache"], false);
        assert_eq!(filter(&script).typed_config.unwrap(), config);
    }
}
