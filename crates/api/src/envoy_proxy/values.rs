//! Values that several of an EnvoyProxy's fields take.

use std::borrow::Cow;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Gives a type a schema that is written out.
macro_rules! schema {
    ($type:ident, $schema:tt) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

/// A piece of a Kubernetes object, passed on as written. The API server judges it when it is applied, so the CRD
/// stays small and takes the fields of any Kubernetes version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Embedded(pub Map<String, Value>);

schema!(Embedded, {"type": "object", "x-kubernetes-preserve-unknown-fields": true});

/// A quantity or a percentage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a whole number, or text such as `500m` or `25%`")]
pub enum Amount {
    Whole(u64),
    Text(String),
}

schema!(Amount, {"x-kubernetes-int-or-string": true});

/// A duration as Gateway API writes it, such as `1m30s`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Span(gateway_api::Duration);

schema!(Span, {"type": "string", "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"});

impl Span {
    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.as_millis() as u64)
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

impl From<Span> for String {
    fn from(Span(duration): Span) -> Self {
        duration.to_string()
    }
}
