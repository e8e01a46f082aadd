//! `EnvoyProxy`: the platform team's settings for a class of Gateways, or for one.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Settings for the proxies of a GatewayClass or a Gateway, which names them in its `parametersRef`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "EnvoyProxy", namespaced)]
#[kube(category = "portico", doc = "Settings for the proxies of a GatewayClass or a Gateway.")]
#[kube(printcolumn(name = "Lua", type_ = "string", json_path = ".spec.lua.validationType"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.lua) || !has(self.luaValidation)",
    "message": "`lua` and `luaValidation` are both set; keep only `lua.validationType`",
    "fieldPath": ".luaValidation",
}]))]
#[serde(rename_all = "camelCase")]
pub struct EnvoyProxySpec {
    /// How Lua scripts are handled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lua: Option<LuaSettings>,
    /// The older name of `lua.validationType`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "LuaValidation")]
    pub lua_validation: Option<LuaValidation>,
}

impl EnvoyProxySpec {
    pub fn lua_validation(&self) -> Option<LuaValidation> {
        self.lua.as_ref().and_then(|lua| lua.validation_type).or(self.lua_validation)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LuaSettings {
    /// How scripts are checked before they reach a proxy. `Strict`, the default, runs them in a sandbox and
    /// refuses all that reaches outside the script. `InsecureSyntax` only compiles them. `Disabled` checks
    /// nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "LuaValidation")]
    pub validation_type: Option<LuaValidation>,
}

// Fields of this type say `schemars(with)`: the API server refuses a null for a nullable enum, and prunes it
// otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum LuaValidation {
    Strict,
    InsecureSyntax,
    Disabled,
}
