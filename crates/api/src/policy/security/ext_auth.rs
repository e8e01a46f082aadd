//! External authorization.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::Server;
use crate::{Span, Str};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ExtAuth {
    /// A server that speaks Envoy's `Authorization` protocol. Give this or `http`.
    pub grpc: Option<Server>,
    /// A server that consents with 200. Any other answer goes to the client.
    pub http: Option<HttpExtAuth>,
    /// The headers that the server is shown. The default is all over gRPC, and `Authorization` over HTTP.
    pub headers_to_ext_auth: Vec<Str>,
    /// Shows the server the body too.
    pub body_to_ext_auth: Option<BodyToExtAuth>,
    /// How long the server may take. The default is `10s`.
    pub timeout: Option<Span>,
    /// Lets requests pass when the server fails or cannot be reached.
    pub fail_open: bool,
    /// What the client gets otherwise. The default is 503.
    #[schemars(extend("enum" = crate::policy::ERROR_STATUSES))]
    pub status_on_error: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HttpExtAuth {
    #[serde(flatten)]
    pub server: Server,
    /// Put before the request's path.
    pub path: Option<Str>,
    /// Takes the place of the request's path.
    pub path_override: Option<Str>,
    /// Headers of the server's answer to give the backend. What a client sends in them is removed.
    pub headers_to_backend: Vec<Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BodyToExtAuth {
    /// A larger body gets 413.
    #[schemars(range(min = 1, max = 1048576))]
    pub max_request_bytes: u32,
}
