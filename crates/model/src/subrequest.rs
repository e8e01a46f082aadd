//! Servers that a proxy sends a request of its own, to ask for consent or for an error page.

use std::sync::Arc;
use std::time::Duration;

use crate::{Cluster, Network, Origin, Str, Template};

/// The server gets the request's headers and no body. 2xx admits, 401 and 403 go to the client, and the rest give 500.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subrequest {
    pub origin: Origin,
    pub cluster: Arc<Cluster>,
    pub method: Str,
    pub authority: Template,
    /// The path with its query.
    pub target: Template,
    /// Each takes the place of the client's, and of an earlier one here.
    pub headers: Vec<(Str, Template)>,
    /// From the server's answer to the request. One that the answer lacks is removed.
    pub copied_headers: Vec<Str>,
    /// Where a client is sent in place of a 401.
    pub sign_in: Option<Template>,
    /// Whether the server's cookies go to the client with a status of 400 or more too.
    pub always_sets_cookies: bool,
    pub timeout: Duration,
    /// Clients that need no consent.
    pub waived_for: Vec<Network>,
}

/// A server whose answer takes the place of some responses. It is asked for `/`, with the request's method and query.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ErrorServer {
    pub cluster: Arc<Cluster>,
    /// At least one. The server is told which in `X-Code`.
    pub statuses: Vec<u16>,
    /// Leaves backends' responses alone.
    pub is_only_for_own: bool,
    /// As [`Subrequest::headers`].
    pub headers: Vec<(Str, Template)>,
}
