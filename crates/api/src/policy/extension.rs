//! `EnvoyExtensionPolicy`: Lua scripts that requests and responses pass through.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{PolicyStatus, PolicyTargets};
use crate::Str;

/// Runs Lua scripts on the requests and responses of Gateways, listeners, routes or rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "EnvoyExtensionPolicy", namespaced)]
#[kube(shortname = "eep", category = "portico", status = "PolicyStatus")]
#[kube(label("gateway.networking.k8s.io/policy", "Inherited"), doc = "Lua scripts for Gateways and routes.")]
#[kube(printcolumn(
    name = "Accepted",
    type_ = "string",
    json_path = r#".status.ancestors[0].conditions[?(@.type=="Accepted")].status"#
))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[schemars(extend("x-kubernetes-validations" = PolicyTargets::validation_rules()))]
#[serde(rename_all = "camelCase")]
pub struct EnvoyExtensionPolicySpec {
    #[serde(flatten)]
    pub targets: PolicyTargets,
    /// Lets a policy on a more specific target replace this one. Otherwise both run, this one first.
    #[serde(default)]
    pub overridable: bool,
    /// Scripts, in the order in which a request passes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub lua: Vec<LuaScript>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.type != 'Inline' || (has(self.inline) && !has(self.valueRef))",
    "message": "a script of type Inline takes `inline` and no `valueRef`; write the script under `inline`, \
        or set `type: ValueRef` to read it from a ConfigMap",
}, {
    "rule": "self.type != 'ValueRef' || (has(self.valueRef) && !has(self.inline))",
    "message": "a script of type ValueRef takes `valueRef` and no `inline`; name a ConfigMap under \
        `valueRef`, or set `type: Inline`",
}]))]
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
    #[schemars(extend("enum" = ["", "v1"]))]
    pub group: Str,
    /// Always `ConfigMap`.
    #[schemars(extend("enum" = ["ConfigMap"]))]
    pub kind: Str,
    /// The ConfigMap's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
}
