//! What a rule may do besides forwarding: CORS, retries, sessions and external authorization.

use std::sync::Arc;
use std::time::Duration;

use crate::{Cluster, Origin, Str};

/// Preflights are answered by the proxy. They pass no guard, since browsers send them without credentials.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cors {
    /// RE2, against the whole `Origin` header. `None` allows no origin.
    pub origins: Option<Str>,
    pub methods: Allowed,
    pub headers: Allowed,
    pub exposed_headers: Vec<Str>,
    pub allows_credentials: bool,
    pub max_age_seconds: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Allowed {
    /// Whatever the preflight asks for.
    Any,
    Only(Vec<Str>),
}

/// Sends a request again after one of `causes` or `codes`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Retry {
    /// Besides the first.
    pub attempts: u32,
    /// In the proxy's words, with commas between. With `None`, a failed connection, a reset or a timeout.
    pub causes: Option<Str>,
    pub codes: Vec<u32>,
    /// Until the response's headers.
    pub try_timeout: Option<Duration>,
    /// The base of an exponential wait with jitter. Never zero.
    pub backoff: Duration,
    /// Never less than `backoff`.
    pub max_backoff: Duration,
    /// Sends no POST, PATCH or LOCK again that a backend may have acted on.
    pub is_for_idempotent: bool,
    /// A try fails once its backend has been silent for this long.
    pub try_silence: Option<Duration>,
}

impl Retry {
    /// Unless a rule or a policy says otherwise.
    pub const BACKOFF: Duration = Duration::from_millis(25);
    /// Likewise: the longest wait between two tries, in backoffs.
    pub const MAX_BACKOFFS: u32 = 10;
}

/// How a client names the endpoint that it wants to stay with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Session {
    Cookie(SessionCookie),
    Header(Str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SessionCookie {
    pub name: Str,
    pub path: Str,
    /// In whole seconds. `None` lasts until the browser closes.
    pub lifetime: Option<Duration>,
    /// Over HTTPS it is `Secure` in any case.
    pub attributes: Vec<(Str, Str)>,
}

/// A server that is asked about each request. Without its consent, the request is refused.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExternalAuth {
    /// The route or the policy, and the field in it.
    pub origin: Origin,
    pub cluster: Arc<Cluster>,
    pub protocol: AuthProtocol,
    /// What the server is shown. With none, that is every header over gRPC, and `Authorization` over HTTP.
    pub request_headers: Vec<Str>,
    /// The server is shown bodies up to this size, and larger ones are refused. With 0, it is shown none.
    pub max_body_bytes: u32,
    pub timeout: Duration,
    /// The answer when the server fails. With `None`, the request goes on.
    pub failure_status: Option<u16>,
}

impl ExternalAuth {
    /// Unless a policy says otherwise, for both.
    pub const TIMEOUT: Duration = Duration::from_secs(10);
    pub const FAILURE_STATUS: u16 = 503;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AuthProtocol {
    Grpc,
    Http {
        /// Empty, or starts with `/` and does not end in one.
        path_prefix: Str,
        /// Takes the place of the prefix and of the request's path.
        path: Option<Str>,
        /// Copied from the server's answer to the request. With `None`, all are.
        response_headers: Option<Vec<Str>>,
    },
}
