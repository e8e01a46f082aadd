//! Retries, timeouts, circuit breakers and injected faults.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Span, Str};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Retry {
    /// Besides the first try. The default is 2.
    #[schemars(range(max = 100))]
    pub num_retries: Option<u32>,
    /// The default is a failed connection, a refused stream, 503, and gRPC's `unavailable` and `cancelled`.
    pub retry_on: Option<RetryOn>,
    /// Of each try.
    pub per_retry: Option<PerRetry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RetryOn {
    /// Envoy's conditions.
    #[schemars(extend("items" = {"type": "string", "enum": [
        "5xx", "gateway-error", "reset", "reset-before-request", "connect-failure", "retriable-4xx", "refused-stream",
        "retriable-status-codes", "cancelled", "deadline-exceeded", "internal", "resource-exhausted", "unavailable",
    ]}))]
    pub triggers: Vec<Str>,
    /// Statuses to try again on.
    #[schemars(inner(range(min = 100, max = 599)))]
    pub http_status_codes: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PerRetry {
    /// Until the response's headers.
    pub timeout: Option<Span>,
    /// The wait before it, which doubles each time and has jitter.
    pub back_off: Option<BackOff>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackOff {
    /// The default is `25ms`.
    pub base_interval: Option<Span>,
    /// The default is ten times `baseInterval`.
    pub max_interval: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackendTimeout {
    /// Of connections.
    pub tcp: Option<BackendTcpTimeout>,
    /// Of requests, and of the connections that carry them. `0s` is no limit.
    pub http: Option<BackendHttpTimeout>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackendTcpTimeout {
    /// To connect, TLS included. The default is `5s`.
    pub connect_timeout: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackendHttpTimeout {
    /// From the end of the request to the end of the response. A rule's own `timeouts.request` takes its place.
    pub request_timeout: Option<Span>,
    /// Of silence within a request. The default is `5m`.
    pub stream_idle_timeout: Option<Span>,
    /// From the start of the request to the end of the response.
    pub max_stream_duration: Option<Span>,
    /// Of a connection with no request. The default is `1h`.
    pub connection_idle_timeout: Option<Span>,
    /// After this, a connection takes no new request.
    pub max_connection_duration: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CircuitBreaker {
    /// Open connections. Requests wait for one.
    pub max_connections: Option<u32>,
    /// Requests that wait for a connection.
    pub max_pending_requests: Option<u32>,
    /// Requests under way.
    pub max_parallel_requests: Option<u32>,
    /// Retries under way.
    pub max_parallel_retries: Option<u32>,
    /// After this many, a connection is replaced.
    pub max_requests_per_connection: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FaultInjection {
    /// Holds requests back.
    pub delay: Option<FaultDelay>,
    /// Answers in the backend's place.
    pub abort: Option<FaultAbort>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FaultDelay {
    /// For how long.
    pub fixed_delay: Span,
    /// Of requests. The default is 100.
    pub percentage: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FaultAbort {
    /// Give this or `grpcStatus`.
    #[schemars(range(min = 200, max = 599))]
    pub http_status: Option<u16>,
    /// A gRPC status code.
    #[schemars(range(max = 16))]
    pub grpc_status: Option<u16>,
    /// Of requests. The default is 100.
    pub percentage: Option<f64>,
}
