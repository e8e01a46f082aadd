//! `ClientTrafficPolicy`: how listeners treat their clients.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MergeType, PolicyStatus, PolicyTargets, TcpKeepalive};
use crate::gateway::HeaderModifier;
use crate::{Amount, Embedded, Span, Str};

/// Settings of the listeners of a Gateway or ListenerSet. Each field comes from the most specific policy that sets it.
/// A change drains the listener's connections.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "ClientTrafficPolicy", namespaced)]
#[kube(shortname = "ctp", category = "portico", status = "PolicyStatus")]
#[kube(label("gateway.networking.k8s.io/policy", "Inherited"), doc = "How listeners treat their clients.")]
#[kube(printcolumn(
    name = "Accepted",
    type_ = "string",
    json_path = r#".status.ancestors[0].conditions[?(@.type=="Accepted")].status"#
))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[schemars(extend("x-kubernetes-validations" = PolicyTargets::validation_rules()))]
#[serde(rename_all = "camelCase")]
pub struct ClientTrafficPolicySpec {
    #[serde(flatten)]
    pub targets: PolicyTargets,
    /// With `Replace`, nothing is taken from policies on wider targets.
    pub merge_type: Option<MergeType>,
    /// Whom to believe about the client's address, and about its scheme in `X-Forwarded-Proto`. The default is nobody.
    #[serde(rename = "clientIPDetection")]
    pub client_ip_detection: Option<ClientIpDetection>,
    /// Expects the PROXY protocol, and takes the client's address from it.
    pub proxy_protocol: Option<ClientProxyProtocol>,
    /// The older form of `proxyProtocol: {}`.
    pub enable_proxy_protocol: Option<bool>,
    /// For listeners that end TLS.
    pub tls: Option<ClientTls>,
    /// For HTTP/1.
    pub http1: Option<Http1>,
    /// For HTTP/2.
    pub http2: Option<Http2>,
    /// With `{}`, HTTPS listeners also serve HTTP/3 on the same UDP port, and announce it.
    pub http3: Option<Embedded>,
    /// Limits on time. `0s` is no limit.
    pub timeout: Option<ClientTimeout>,
    /// Limits on connections.
    pub connection: Option<ClientConnection>,
    /// Probes idle connections. By default that starts after two minutes.
    pub tcp_keepalive: Option<TcpKeepalive>,
    /// How a path is tidied before it is matched.
    pub path: Option<PathSettings>,
    /// Limits on headers, and changes to them.
    pub headers: Option<HeaderSettings>,
    /// With `{}`, backends get the headers that ingress-nginx gave them, and clients its statuses.
    pub ingress_nginx: Option<NginxHabits>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NginxHabits {
    /// Believes any client's `X-Forwarded-Host` and `X-Forwarded-Port`. `clientIPDetection` decides on address and scheme.
    pub use_forwarded_headers: bool,
    /// With that, adds to the client's `X-Forwarded-For` and does not replace it.
    pub compute_full_forwarded_for: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientIpDetection {
    /// Takes the address from `X-Forwarded-For`.
    pub x_forwarded_for: Option<ForwardedFor>,
    /// Takes the address from a header that the balancer always overwrites.
    pub custom_header: Option<CustomHeader>,
    /// With `{}`, takes the connection's address.
    #[serde(rename = "directSourceIP")]
    pub direct_source_ip: Option<Embedded>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ForwardedFor {
    /// How many proxies stand before this one. Give this or `trustedCIDRs`.
    #[schemars(range(max = 64))]
    pub num_trusted_hops: Option<u32>,
    /// The networks of those proxies. The client is the last address outside them.
    #[serde(rename = "trustedCIDRs")]
    pub trusted_cidrs: Vec<Str>,
    /// Leaves the header as it came, without the connection's address.
    pub disable_x_forwarded_for_append: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomHeader {
    /// The header's name.
    pub name: Str,
    /// Answers 403 where it holds no address. Otherwise the connection's address counts then.
    #[serde(default)]
    pub fail_closed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientProxyProtocol {
    /// Also serves connections without it. Any client can then name its own address.
    pub optional: bool,
    /// A request counts as HTTPS if the client connected to one of these ports of the balancer. The default is 443.
    #[schemars(inner(range(min = 1)))]
    pub https_ports: Option<Vec<u16>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientTls {
    /// The default is 1.2.
    pub min_version: Option<TlsVersion>,
    /// The default is 1.3.
    pub max_version: Option<TlsVersion>,
    /// For TLS 1.2 and older, by OpenSSL's names, the best first.
    pub ciphers: Option<Vec<Str>>,
    /// The groups for key exchange, the best first.
    pub ecdh_curves: Option<Vec<Str>>,
    /// What to offer. The default for HTTPS is `h2` and `http/1.1`.
    #[schemars(inner(regex(pattern = "^[-./a-zA-Z0-9]{1,255}$")))]
    pub alpn_protocols: Option<Vec<Str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TlsVersion {
    Auto,
    #[serde(rename = "1.0")]
    V1_0,
    #[serde(rename = "1.1")]
    V1_1,
    #[serde(rename = "1.2")]
    V1_2,
    #[serde(rename = "1.3")]
    V1_3,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Http1 {
    /// Reads and writes clients' trailers.
    pub enable_trailers: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Http2 {
    /// Requests at once on a connection. The default is 128.
    #[schemars(range(min = 1, max = 2147483647))]
    pub max_concurrent_streams: Option<u32>,
    /// The default is `1Mi`, and the least `64Ki`.
    pub initial_stream_window_size: Option<Amount>,
    /// The default is `4Mi`, and the least `64Ki`.
    pub initial_connection_window_size: Option<Amount>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientTimeout {
    /// Of requests, and of the connections that carry them.
    pub http: Option<ClientHttpTimeout>,
    /// Of connections.
    pub tcp: Option<ClientTcpTimeout>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientHttpTimeout {
    /// For a request's headers to arrive. The default is `30s`.
    pub request_headers_received_timeout: Option<Span>,
    /// For the whole request to arrive.
    pub request_received_timeout: Option<Span>,
    /// Of silence within a request. The default is `5m`.
    pub stream_idle_timeout: Option<Span>,
    /// Of a connection with no request. The default is `1h`.
    pub idle_timeout: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientTcpTimeout {
    /// The default is `15s`.
    pub tls_handshake_timeout: Option<Span>,
    /// Of silence on a connection of a TCP or TLS route.
    pub idle_timeout: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientConnection {
    /// What is held of each connection, and so the largest body that a script can read. The default is `1Mi`.
    pub buffer_limit: Option<Amount>,
    /// How many connections, and for how long.
    pub connection_limit: Option<ConnectionLimit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ConnectionLimit {
    /// Open connections, for each proxy and listener. Further ones are closed.
    #[schemars(range(min = 1))]
    pub value: Option<u32>,
    /// How long those are held before they are closed.
    pub close_delay: Option<Span>,
    /// After this, a connection takes no new request.
    pub max_connection_duration: Option<Span>,
    /// After this many, it takes no more.
    pub max_requests_per_connection: Option<u32>,
    /// From the start of a request to the end of its response.
    pub max_stream_duration: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PathSettings {
    /// What becomes of `%2F` and `%5C`. The default is `KeepUnchanged`.
    pub escaped_slashes_action: Option<EscapedSlashes>,
    /// Leaves `//` as it is.
    pub disable_merge_slashes: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum EscapedSlashes {
    KeepUnchanged,
    RejectRequest,
    UnescapeAndForward,
    UnescapeAndRedirect,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HeaderSettings {
    /// Of all of a request's headers. Past it, the answer is 431. The default is `60Ki`, and the most `8Mi`.
    pub max_size: Option<Amount>,
    /// How many headers a request may have. The default is 100.
    #[schemars(range(min = 1))]
    pub max_count: Option<u32>,
    /// What becomes of a header with `_` in its name. The default is `Allow`.
    pub with_underscores_action: Option<Underscores>,
    /// Where `X-Request-Id` comes from. The default is `Generate`.
    #[serde(rename = "requestID")]
    pub request_id: Option<RequestId>,
    /// The older form of `requestID: PreserveOrGenerate`.
    #[serde(rename = "preserveXRequestID")]
    pub preserve_x_request_id: bool,
    /// Changes made before a route is chosen. Values are plain text.
    pub early_request_headers: Option<HeaderModifier>,
    /// Changes made to every response, after all others.
    pub late_response_headers: Option<HeaderModifier>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Underscores {
    Allow,
    RejectRequest,
    DropHeader,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RequestId {
    PreserveOrGenerate,
    Preserve,
    Generate,
    Disable,
}
