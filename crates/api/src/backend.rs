//! `Backend`: endpoints outside the cluster.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;

/// Endpoints that routes and policies can name in place of a Service, once external backends are turned on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "Backend", namespaced)]
#[kube(shortname = "be", category = "portico", doc = "Endpoints outside the cluster.")]
#[serde(rename_all = "camelCase")]
pub struct BackendSpec {
    /// Requests are spread over them. In a cluster, none may be loopback or link-local.
    #[serde(default)]
    #[schemars(length(max = 256))]
    pub endpoints: Vec<BackendEndpoint>,
    /// With `h2c`, they speak HTTP/2. WebSockets need no entry.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "enum": [
        "gateway.portico.dev/h2c", "gateway.portico.dev/ws", "gateway.portico.dev/wss",
        "gateway.envoyproxy.io/h2c", "gateway.envoyproxy.io/ws", "gateway.envoyproxy.io/wss",
    ]}))]
    pub app_protocols: Vec<Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackendEndpoint {
    /// A name that the proxies look up. Give this or `ip`.
    pub fqdn: Option<FqdnEndpoint>,
    /// An address.
    pub ip: Option<IpEndpoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FqdnEndpoint {
    /// The name.
    #[schemars(length(min = 1, max = 253))]
    pub hostname: Str,
    /// The port.
    #[schemars(range(min = 1, max = 65535))]
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IpEndpoint {
    /// IPv4 or IPv6.
    #[schemars(length(min = 2, max = 45))]
    pub address: Str,
    /// The port.
    #[schemars(range(min = 1, max = 65535))]
    pub port: u16,
}
