//! Which of two matches on one hostname is tried first.

use portico_model::{Match, PathMatch};

/// The greater comes first. The order of the fields is that of the spec's `HTTPRouteRule.matches`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Precedence {
    path: PathRank,
    has_method: bool,
    headers: usize,
    query_parameters: usize,
}

/// Each with the number of characters that it matches on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PathRank {
    Prefix(usize),
    Regex(usize),
    Exact,
    Grpc { service: usize, method: usize },
}

impl Precedence {
    pub(super) fn http(matcher: &Match) -> Self {
        let path = match &matcher.path {
            PathMatch::Exact(_) => PathRank::Exact,
            PathMatch::Regex(pattern) => PathRank::Regex(pattern.len()),
            PathMatch::Prefix(prefix) => PathRank::Prefix(prefix.len()),
        };
        Self::new(path, matcher)
    }

    pub(super) fn first_for_path(matcher: &Match) -> Self {
        Self { has_method: true, headers: usize::MAX, ..Self::http(matcher) }
    }

    pub(super) fn grpc(matcher: &Match, service: usize, method: usize) -> Self {
        Self::new(PathRank::Grpc { service, method }, matcher)
    }

    fn new(path: PathRank, matcher: &Match) -> Self {
        let has_method = matcher.method.is_some();
        Self { path, has_method, headers: matcher.headers.len(), query_parameters: matcher.query.len() }
    }
}
