//! Fields in the order in which people write them.

use serde::{Serialize, Serializer};
use serde_json::Value;

/// The others follow by alphabet.
const FIRST: [&str; 32] = [
    "apiVersion",
    "group",
    "kind",
    "metadata",
    "type",
    "name",
    "namespace",
    "sectionName",
    "gatewayClassName",
    "parentRef",
    "parentRefs",
    "targetRefs",
    "mergeType",
    "url",
    "scheme",
    "hostname",
    "hostnames",
    "protocol",
    "port",
    "matches",
    "service",
    "path",
    "filters",
    "backendRefs",
    "mode",
    "tls",
    "from",
    "rules",
    "set",
    "add",
    "limit",
    "secretName",
];

pub struct Ordered<'a>(pub &'a Value);

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(fields) => {
                let mut fields = Vec::from_iter(fields);
                fields.sort_by_key(|(key, _)| FIRST.iter().position(|it| it == key).unwrap_or(FIRST.len()));
                serializer.collect_map(fields.into_iter().map(|(key, value)| (key, Self(value))))
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self)),
            other => other.serialize(serializer),
        }
    }
}
