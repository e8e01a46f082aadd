//! How a policy names the objects that it needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gateway::ObjectReference;
use crate::{Kind, Str};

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

/// A Secret. One in another namespace needs a ReferenceGrant from the policy's kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SecretReference {
    /// Empty.
    #[serde(default)]
    #[schemars(extend("enum" = [""]))]
    pub group: Str,
    /// Always `Secret`.
    #[schemars(extend("enum" = ["Secret"]))]
    pub kind: Option<Str>,
    /// The default is the policy's. Another needs a ReferenceGrant.
    pub namespace: Option<Str>,
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Server {
    /// The one Service or Backend to connect to. A BackendTLSPolicy on it holds.
    #[schemars(length(max = 16))]
    pub backend_refs: Vec<BackendReference>,
    /// The older form of `backendRefs`.
    pub backend_ref: Option<BackendReference>,
}

/// A port of a Service, or a Backend. One in another namespace needs a ReferenceGrant from the policy's kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BackendReference {
    /// Empty for a Service, and `gateway.portico.dev` for a Backend.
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
    /// Its name.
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

impl From<&SecretReference> for ObjectReference {
    fn from(SecretReference { namespace, name, .. }: &SecretReference) -> Self {
        let kind = Some(Kind::Secret.as_str().into());
        Self { kind, namespace: namespace.clone(), name: name.clone(), ..Self::default() }
    }
}

impl From<&ConfigMapReference> for ObjectReference {
    fn from(reference: &ConfigMapReference) -> Self {
        Self { kind: Some(Kind::ConfigMap.as_str().into()), name: reference.name.clone(), ..Self::default() }
    }
}
