//! Rate limits.

use std::sync::Arc;
use std::time::Duration;

use crate::{Cluster, HeaderMatch, Network, Origin, QueryMatch, Str};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Limits {
    pub origin: Origin,
    /// A request counts towards each that it matches.
    pub limits: Vec<Limit>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Limit {
    pub requests: u32,
    /// Whole seconds.
    pub period: Duration,
    /// How many may pass at once, where a proxy counts by itself. With `None`, `requests`.
    pub burst: Option<u32>,
    /// Each with whether a request must meet it, or must not.
    pub conditions: Vec<(Condition, bool)>,
    /// Each combination of their values has a count of its own. A request that lacks one does not match.
    pub distinctions: Vec<Distinction>,
    pub only_observes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Condition {
    Header(HeaderMatch),
    Parameter(QueryMatch),
    Address(Network),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Distinction {
    Route,
    Header(Str),
    Parameter(Str),
    Address,
}

/// Counted by a service, for all proxies together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalLimits {
    pub limits: Limits,
    pub service: Arc<Cluster>,
    pub fails_closed: bool,
}
