//! How a policy names the objects that it needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::gateway::ObjectReference;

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

/// One value of a Secret in the policy's namespace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKeyReference {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
    /// The value's key.
    #[schemars(length(min = 1, max = 253))]
    pub key: Str,
}

/// A port of a Service. One in another namespace needs a ReferenceGrant from the policy's kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BackendReference {
    /// Empty for a Service.
    #[serde(default)]
    #[schemars(length(max = 253))]
    pub group: Str,
    /// The default is `Service`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub kind: Option<Str>,
    /// The default is the policy's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub namespace: Option<Str>,
    /// The Service's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
    /// A `port` of the Service, not its `targetPort`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 65535))]
    pub port: Option<u16>,
}

impl From<&BackendReference> for ObjectReference {
    fn from(reference: &BackendReference) -> Self {
        let BackendReference { group, kind, namespace, name, port } = reference.clone();
        Self { group, kind, namespace, name, port }
    }
}
