//! JSON as protobuf's `Struct`. That of `envoy-types` encodes its keys in no fixed order.

use std::collections::BTreeMap;

use envoy_types::pb::google::protobuf;
use prost::{Message, Oneof};
use serde_json::Value as Json;

#[derive(PartialEq, Message)]
pub(crate) struct Struct {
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
    pub(crate) fn from_json(object: serde_json::Map<String, Json>) -> Self {
        Self { fields: object.into_iter().map(|(key, value)| (key, Value::from_json(value))).collect() }
    }
}

/// Portico's own metadata has only text and booleans.
impl From<protobuf::Struct> for Struct {
    fn from(unordered: protobuf::Struct) -> Self {
        let value = |value: protobuf::Value| Value {
            kind: Some(match value.kind {
                Some(protobuf::value::Kind::StringValue(text)) => Kind::String(text),
                Some(protobuf::value::Kind::BoolValue(value)) => Kind::Bool(value),
                _ => Kind::Null(0),
            }),
        };
        Self { fields: unordered.fields.into_iter().map(|(key, inner)| (key, value(inner))).collect() }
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
