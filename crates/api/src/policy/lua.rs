//! The Lua scripts of an `EnvoyExtensionPolicy`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{BackendReference, ConfigMapReference, SecretKeyReference};
use crate::{Kind, Str};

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
    /// A ConfigMap in the policy's namespace, for type `ValueRef`. The script is its key `lua` or `main.lua`, or its
    /// only key. Every other `NAME.lua` is there for `require("NAME")`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_ref: Option<ConfigMapReference>,
    /// Values that the script reads through `handle:filterContext()`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter_context: Option<Map<String, Value>>,
    /// Further values for `handle:filterContext()`, from Secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub filter_context_from: Vec<ContextSource>,
    /// The Services that `handle:httpCall` may call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub backends: Vec<LuaBackend>,
    /// Lets a request go on when its handler throws. Otherwise it gets 500.
    #[serde(default)]
    pub fail_open: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextSource {
    /// The value's key in the context.
    #[schemars(length(max = 253), regex(pattern = "^[-._a-zA-Z0-9]+$"))]
    pub name: Str,
    /// Where the value is. It must be text.
    pub secret_key_ref: SecretKeyReference,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LuaBackend {
    /// What the script gives `httpCall` as the cluster.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
    /// The Service that the name stands for.
    pub backend_ref: BackendReference,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum LuaSourceType {
    #[default]
    Inline,
    ValueRef,
}

impl LuaScript {
    /// The objects in the policy's namespace whose data it needs.
    pub(crate) fn references(&self) -> impl Iterator<Item = (Kind, &Str)> {
        let secrets =
            self.filter_context_from.iter().map(|source| (Kind::Secret, &source.secret_key_ref.name));
        self.value_ref.iter().map(|reference| (Kind::ConfigMap, &reference.name)).chain(secrets)
    }
}
