//! What happens to a request once it has met a rule and passed its guards.

use std::sync::Arc;
use std::time::Duration;

use crate::sparse::Usual;
use crate::{Cluster, Computed, Cors, Handling, Retry, Session, Sparse, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    pub target: Target,
    pub request_headers: Sparse<HeaderChanges>,
    pub response_headers: Sparse<HeaderChanges>,
    pub cors: Option<Arc<Cors>>,
    pub handling: Option<Arc<Handling>>,
    pub computed: Sparse<Computed>,
}

impl Action {
    pub fn respond(status: u16) -> Self {
        Self {
            target: Target::Respond(status),
            request_headers: Sparse::default(),
            response_headers: Sparse::default(),
            cors: None,
            handling: None,
            computed: Sparse::default(),
        }
    }

    /// Every cluster that this action sends requests to, mirrors included.
    pub fn clusters(&self) -> impl Iterator<Item = &Arc<Cluster>> {
        let forward = match &self.target {
            Target::Forward(forward) => Some(forward),
            Target::Redirect(_) | Target::Respond(_) | Target::Reply { .. } => None,
        };
        let counter = self.handling.iter().filter_map(|it| Some(&it.global_limits.as_ref()?.service));
        let pages = self.handling.iter().filter_map(|it| Some(&it.error_server.as_ref()?.cluster));
        counter.chain(pages).chain(forward.into_iter().flat_map(|forward| {
            let backends = forward.backends.iter().filter_map(|backend| backend.cluster.as_ref());
            let own_mirrors = forward.backends.iter().flat_map(|backend| &backend.filters.mirrors);
            backends.chain(forward.mirrors.iter().chain(own_mirrors).map(|mirror| &mirror.cluster))
        }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Forward(Forward),
    Redirect(Box<Redirect>),
    /// The proxy answers by itself, with this status.
    Respond(u16),
    /// The same, as its author meant it to.
    Reply {
        status: u16,
        body: Option<Str>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Forward {
    /// Never empty, and no weight is zero.
    pub backends: Vec<Backend>,
    /// What an invalid backend's share of the requests gets: 500 or 503.
    pub invalid_status: u16,
    pub mirrors: Vec<Mirror>,
    pub host_rewrite: Option<Box<HostRewrite>>,
    pub path_rewrite: Option<Box<PathRewrite>>,
    pub timeouts: Timeouts,
    /// Without it, only a request that was never sent is tried again.
    pub retry: Option<Box<Retry>>,
    pub session: Option<Box<Session>>,
}

impl Forward {
    /// With no settings.
    pub fn to(backends: Vec<Backend>) -> Self {
        let (mirrors, host_rewrite, path_rewrite, timeouts, retry, session) = Default::default();
        Self { backends, invalid_status: 503, mirrors, host_rewrite, path_rewrite, timeouts, retry, session }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Backend {
    /// `None` for an invalid backend.
    pub cluster: Option<Arc<Cluster>>,
    pub weight: u32,
    /// Applied after the action's own changes, as are `response_headers`.
    pub request_headers: Sparse<HeaderChanges>,
    pub response_headers: Sparse<HeaderChanges>,
    pub filters: Sparse<BackendFilters>,
}

impl Backend {
    /// With no filters of its own.
    pub fn plain(cluster: Option<Arc<Cluster>>, weight: u32) -> Self {
        let (request_headers, response_headers, filters) = Default::default();
        Self { cluster, weight, request_headers, response_headers, filters }
    }
}

/// For one backend's share of the requests. Its mirrors add to the rule's, and its rewrites replace the rule's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BackendFilters {
    pub mirrors: Vec<Mirror>,
    pub redirect: Option<Box<Redirect>>,
    pub host_rewrite: Option<Box<HostRewrite>>,
    pub path_rewrite: Option<PathRewrite>,
}

/// Copies `numerator` in `denominator` requests to a cluster, and ignores its answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mirror {
    pub cluster: Arc<Cluster>,
    pub numerator: u32,
    pub denominator: u32,
    /// With `None`, the request's.
    pub host: Option<Str>,
}

/// `None` is no limit. So is zero, which a policy then cannot override.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timeouts {
    pub request: Option<Duration>,
    pub backend_request: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Redirect {
    pub status: u16,
    pub scheme: Option<Scheme>,
    pub hostname: Option<Str>,
    /// Unless given, the well-known port of `scheme`, or without one the listener's port.
    pub port: Option<u16>,
    pub path: Option<PathRewrite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    Http,
    Https,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostRewrite {
    pub source: HostSource,
    /// Whether the old one is added to `X-Forwarded-Host`.
    pub forwards_old: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HostSource {
    Literal(Str),
    Header(Str),
    /// The name that the endpoint was looked up by, if it has one.
    Endpoint,
}

/// Every form keeps the query. All but `Regex` are literal text that starts with `/`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathRewrite {
    Full(Str),
    /// Replaces whole segments: `from` is the rule's prefix. Neither ends in `/`, unless it is `/`.
    Prefix {
        from: Str,
        to: Str,
    },
    /// Replaces each match of RE2. In `to`, `\1` to `\9` are its groups.
    Regex {
        pattern: Str,
        to: Str,
    },
}

/// Names are in lower case and values are literal text. Removals come first, then `set`, then `add`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HeaderChanges {
    pub set: Vec<(Str, Str)>,
    pub add: Vec<(Str, Str)>,
    pub remove: Vec<Str>,
}

impl Usual for BackendFilters {
    const USUAL: &Self =
        &Self { mirrors: Vec::new(), redirect: None, host_rewrite: None, path_rewrite: None };
}

impl Usual for HeaderChanges {
    const USUAL: &Self = &Self { set: Vec::new(), add: Vec::new(), remove: Vec::new() };
}

impl HeaderChanges {
    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.add.is_empty() && self.remove.is_empty()
    }
}
