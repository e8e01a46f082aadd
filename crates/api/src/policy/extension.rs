//! `EnvoyExtensionPolicy`: what requests and responses pass through.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ExtProc, LuaScript, MergeType, PolicyStatus, PolicyTargets, WasmModule};

/// Passes the requests and responses of Gateways, listeners, routes or rules through teams' own code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "EnvoyExtensionPolicy", namespaced)]
#[kube(shortname = "eep", category = "portico", status = "PolicyStatus")]
#[kube(label("gateway.networking.k8s.io/policy", "Inherited"), doc = "Extensions for Gateways and routes.")]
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
    /// With `StrategicMerge` or `JSONMerge`, this policy adds to a wider one even if that is `overridable`.
    pub merge_type: Option<MergeType>,
    /// Scripts, in the order in which a request passes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub lua: Vec<LuaScript>,
    /// External processors, which a request passes in order after the scripts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub ext_proc: Vec<ExtProc>,
    /// Proxy-Wasm modules, which a request passes in order after the processors.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub wasm: Vec<WasmModule>,
}
