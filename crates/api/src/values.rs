//! Values that the fields of several kinds take.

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

impl Amount {
    /// As a size such as `512`, `1.5Mi` or `10k`. `None` if it is none.
    pub fn bytes(&self) -> Option<u64> {
        const UNITS: [(&str, u64); 8] = [
            ("", 1),
            ("k", 1000),
            ("K", 1000),
            ("M", 1_000_000),
            ("G", 1_000_000_000),
            ("Ki", 1 << 10),
            ("Mi", 1 << 20),
            ("Gi", 1 << 30),
        ];
        let text = match self {
            Self::Whole(bytes) => return Some(*bytes),
            Self::Text(text) => text,
        };
        let (number, unit) =
            text.split_at(text.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(text.len()));
        let (_, scale) = UNITS.into_iter().find(|(name, _)| *name == unit)?;
        Some((number.parse::<f64>().ok()? * scale as f64).ceil() as u64)
    }
}

/// The schema of any JSON.
pub(crate) fn anything(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"x-kubernetes-preserve-unknown-fields": true})
}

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

#[cfg(test)]
mod tests {
    use super::Amount;

    #[test]
    fn a_size_has_the_units_of_a_quantity() {
        let sizes =
            ["512", "1.5Ki", "10M", "1m", "Mi", "-1", "1 Mi"].map(|it| Amount::Text(it.into()).bytes());
        assert_eq!(sizes, [Some(512), Some(1536), Some(10_000_000), None, None, None, None]);
    }
}
