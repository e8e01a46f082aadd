//! `EnvoyExtensionPolicy`: Lua scripts that requests and responses pass through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::PolicyTargets;
use crate::Str;

/// Runs Lua scripts on the requests and responses of Gateways, listeners, routes or rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvoyExtensionPolicySpec {
    #[serde(flatten)]
    pub targets: PolicyTargets,
    /// Lets a policy on a more specific target replace this one. Otherwise both run, this one first.
    #[serde(default)]
    pub overridable: bool,
    /// Scripts, in the order in which a request passes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lua: Vec<LuaScript>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LuaScript {
    /// Where the script's text is.
    #[serde(default)]
    pub r#type: LuaSourceType,
    /// The script's text, for type `Inline`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inline: Option<String>,
    /// A ConfigMap in the policy's namespace, for type `ValueRef`. The script is its key `lua`, or its only key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_ref: Option<ConfigMapReference>,
    /// Values that the script reads through `handle:filterContext()`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter_context: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum LuaSourceType {
    #[default]
    Inline,
    ValueRef,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigMapReference {
    /// Empty, or `v1`.
    #[serde(default)]
    pub group: Str,
    /// Always `ConfigMap`.
    pub kind: Str,
    /// The ConfigMap's name.
    pub name: Str,
}
