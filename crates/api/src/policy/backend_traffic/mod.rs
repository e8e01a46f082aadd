//! `BackendTrafficPolicy`: how requests reach their backends.

mod balancing;
mod health;
mod rate_limit;
mod resilience;
mod response;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::balancing::*;
pub use self::health::*;
pub use self::rate_limit::*;
pub use self::resilience::*;
pub use self::response::*;
use super::{MergeType, PolicyStatus, PolicyTargets, TcpKeepalive};
use crate::Amount;
use crate::gateway::ObjectReference;

/// Limits, retries, balances and shapes the traffic of routes. Each field comes from the most specific policy that sets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "BackendTrafficPolicy", namespaced)]
#[kube(shortname = "btp", category = "portico", status = "PolicyStatus")]
#[kube(label("gateway.networking.k8s.io/policy", "Inherited"), doc = "How requests reach their backends.")]
#[kube(printcolumn(
    name = "Accepted",
    type_ = "string",
    json_path = r#".status.ancestors[0].conditions[?(@.type=="Accepted")].status"#
))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[schemars(extend("x-kubernetes-validations" = PolicyTargets::validation_rules()))]
#[serde(rename_all = "camelCase")]
pub struct BackendTrafficPolicySpec {
    #[serde(flatten)]
    pub targets: PolicyTargets,
    /// With `Replace`, nothing is taken from policies on wider targets.
    pub merge_type: Option<MergeType>,
    /// A request over any limit that it matches gets 429.
    pub rate_limit: Option<RateLimit>,
    /// A rule's own `retry` takes its place.
    pub retry: Option<Retry>,
    /// Limits on time.
    pub timeout: Option<BackendTimeout>,
    /// Limits on what each proxy asks of a backend at once. Past one, a request gets 503. The default is none.
    pub circuit_breaker: Option<CircuitBreaker>,
    /// Keeps requests from endpoints that fail.
    pub health_check: Option<HealthCheck>,
    /// How an endpoint is chosen. The default is round robin.
    pub load_balancer: Option<LoadBalancer>,
    /// Probes idle connections to backends.
    pub tcp_keepalive: Option<TcpKeepalive>,
    /// Tells backends the client's address. Clients then share no connection to them.
    pub proxy_protocol: Option<BackendProxyProtocol>,
    /// Compresses responses with the first of these that the client likes best.
    #[schemars(length(max = 3))]
    pub compressor: Option<Vec<Compression>>,
    /// The older name of `compressor`.
    #[schemars(length(max = 3))]
    pub compression: Option<Vec<Compression>>,
    /// Delays or fails requests on purpose.
    pub fault_injection: Option<FaultInjection>,
    /// Error pages. The first that matches holds.
    #[schemars(length(max = 32))]
    pub response_override: Option<Vec<ResponseOverride>>,
    /// Reads the whole request before the backend sees any of it.
    pub request_buffer: Option<RequestBuffer>,
    /// A larger body gets 413, chunked or not. It is not buffered. 0 is no limit.
    pub max_request_body_size: Option<Amount>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackendProxyProtocol {
    /// Of the PROXY protocol.
    pub version: ProxyProtocolVersion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ProxyProtocolVersion {
    V1,
    V2,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestBuffer {
    /// A larger body gets 413. The default is `1Mi`, and the most `64Mi`.
    pub limit: Option<Amount>,
}

impl BackendTrafficPolicySpec {
    /// The ConfigMaps that it reads.
    pub(crate) fn references(&self) -> impl Iterator<Item = ObjectReference> {
        self.response_override.iter().flatten().filter_map(|page| page.response.as_ref()?.reference())
    }
}
