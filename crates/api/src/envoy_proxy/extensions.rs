//! What teams' own code may do in the proxies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gateway::RouteNamespaces;
use crate::{LabelSelector, Str};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.strictValidation) || !has(self.validationType) || self.validationType == 'Strict'",
    "message": "`strictValidation` counts only under Strict; remove it, or set `validationType: Strict`",
    "fieldPath": ".strictValidation",
}]))]
#[serde(rename_all = "camelCase")]
pub struct LuaSettings {
    /// How scripts are checked before they reach a proxy. `Strict`, the default, runs them in a sandbox, refuses
    /// all that reaches outside the script, and confines them in the proxy. `InsecureSyntax` only compiles them.
    /// `Disabled` checks nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation_type: Option<LuaValidation>,
    /// What `Strict` grants and checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict_validation: Option<StrictValidation>,
    /// Whose policies may hold scripts. Without it, every namespace's may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_namespaces: Option<AllowedNamespaces>,
}

// The variants run from strict to lax.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum LuaValidation {
    Strict,
    InsecureSyntax,
    Disabled,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StrictValidation {
    /// The checks that refuse a script. Those of later editions only warn. The default is 1 in every release.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub edition: Option<u16>,
    /// Files and folders that scripts may open, and that `require` searches. Mount them in the controller too.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), inner(length(min = 1, max = 4096)))]
    pub allowed_paths: Option<Vec<Str>>,
    /// The proxy's environment variables that `os.getenv` may read.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), inner(length(min = 1, max = 256)))]
    pub allowed_env_vars: Option<Vec<Str>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WasmSettings {
    /// Whose policies may hold Wasm modules. Without it, every namespace's may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_namespaces: Option<AllowedNamespaces>,
}

/// Where both the class and the Gateway give these, a namespace must be among both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(self.from == 'Selector') == has(self.selector)",
    "message": "`selector` goes with `from: Selector`, and only with that; give both or neither",
}]))]
pub struct AllowedNamespaces {
    /// `Same` is the Gateway's namespace.
    #[schemars(extend("enum" = ["All", "Same", "Selector", "None"]))]
    pub from: Str,
    /// Over namespaces' labels. Each has its name in `kubernetes.io/metadata.name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
}

impl From<&AllowedNamespaces> for RouteNamespaces {
    fn from(allowed: &AllowedNamespaces) -> Self {
        Self { from: Some(allowed.from.clone()), selector: allowed.selector.clone() }
    }
}
