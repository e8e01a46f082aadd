//! What a Gateway's owner decides over its tenants' heads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{LabelSelector, Str};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostnameOwner {
    /// Names and wildcards. `*` is every hostname that no other entry covers.
    #[schemars(length(min = 1, max = 256))]
    #[schemars(inner(regex(
        pattern = r"^(\*|(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$"
    )))]
    pub hostnames: Vec<Str>,
    /// The namespaces whose routes and ListenerSets may use them.
    #[serde(default)]
    pub namespaces: Vec<Str>,
    /// Further namespaces, by their labels.
    pub namespace_selector: Option<LabelSelector>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JsonPatch {
    /// The kind of Envoy resource.
    pub r#type: PatchedType,
    /// Its name, as `portico render` prints it. A `*` at the end stands for any text.
    #[schemars(length(min = 1, max = 1024))]
    pub name: Str,
    /// One operation of RFC 6902, on the resource as `portico render` prints it.
    pub operation: PatchOperation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PatchedType {
    #[serde(rename = "type.googleapis.com/envoy.config.listener.v3.Listener")]
    Listener,
    #[serde(rename = "type.googleapis.com/envoy.config.route.v3.RouteConfiguration")]
    Routes,
    #[serde(rename = "type.googleapis.com/envoy.config.cluster.v3.Cluster")]
    Cluster,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PatchOperation {
    /// What to do.
    #[schemars(extend("enum" = ["add", "remove", "replace", "move", "copy"]))]
    pub op: Str,
    /// A JSON pointer to where.
    pub path: Str,
    /// For `move` and `copy`.
    pub from: Option<Str>,
    /// For `add` and `replace`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "crate::values::anything")]
    pub value: Option<Value>,
}
