//! 421 for a request on a TLS connection that was made for another listener.
//!
//! All listeners of a port share one route table. Each filter chain stamps its listener's name on the
//! request, over whatever the client sent; each host first refuses any other stamp; and the table takes the
//! stamp off again.

use envoy_types::pb::envoy::config::core::v3::HeaderValueOption;
use envoy_types::pb::envoy::config::route::v3::Route;
use portico_model::{HeaderMatch, Match, Str, TextMatch};

use crate::{headers, route};

pub(crate) const STAMP: &str = "x-portico-listener";

pub(crate) fn stamp(listener: &str) -> HeaderValueOption {
    headers::set(STAMP, listener)
}

pub(crate) fn refuse_others(listener: &Str) -> Route {
    let other = HeaderMatch { name: STAMP.into(), value: TextMatch::Exact(listener.clone()), invert: true };
    route::answer("misdirected", &Match { headers: vec![other], ..Match::EVERYTHING }, 421)
}
