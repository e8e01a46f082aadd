//! 421 for a request on a TLS connection that was made for another listener.
//!
//! All listeners of a port share one route table. Each filter chain stamps its listener's hostname on the
//! request, over whatever the client sent; each host first refuses any other stamp; and the table takes the
//! stamp off again.
//!
//! The chain of an Ingress's host stamps that host too, and a host takes its own name as well as its listener's. So
//! when the host gets a listener of its own, connections of either chain are served by either table.

use envoy_types::pb::envoy::config::core::v3::HeaderValueOption;
use envoy_types::pb::envoy::config::route::v3::header_matcher::HeaderMatchSpecifier;
use envoy_types::pb::envoy::config::route::v3::{HeaderMatcher, Route};
use portico_model::{Host, Hostname, Match, TlsListener};

use crate::matching::contains;
use crate::{headers, route};

pub(crate) const STAMP: &str = "x-portico-listener";

pub(crate) fn stamp(listener: &TlsListener) -> HeaderValueOption {
    headers::set(STAMP, &String::from_iter(listener.within.iter().chain([&listener.hostname]).map(mark)))
}

pub(crate) fn refuse_others(host: &Host) -> Route {
    let own = Some(&host.hostname).filter(|own| **own != host.listener_hostname);
    let mut route = route::answer("misdirected", &Match::EVERYTHING, 421);
    route
        .r#match
        .get_or_insert_default()
        .headers
        .extend([&host.listener_hostname].into_iter().chain(own).map(lacking));
    route
}

pub(crate) fn lacking(hostname: &Hostname) -> HeaderMatcher {
    HeaderMatcher {
        name: STAMP.into(),
        header_match_specifier: Some(HeaderMatchSpecifier::StringMatch(contains(&mark(hostname)))),
        invert_match: true,
        ..Default::default()
    }
}

fn mark(hostname: &Hostname) -> String {
    format!("<{hostname}>")
}
