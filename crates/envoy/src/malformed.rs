//! 400 for an authority that misses its host here, but that a backend may read as that host.

use envoy_types::pb::envoy::config::route::v3::{Route, VirtualHost};
use portico_model::{HeaderMatch, Hostname, Match, TextMatch};

use crate::route;

const NAME: &str = "malformed-host";
/// A name or an IPv6 literal, and at most one port.
const WELL_FORMED: &str = r"(?:[^:@\[\]]*|\[[0-9a-fA-F]*:[0-9a-fA-F:.]*(?:%[^\]]*)?\])(?::[0-9]*)?";

/// Envoy strips only one.
pub(crate) fn trailing_dots() -> VirtualHost {
    VirtualHost {
        name: NAME.into(),
        domains: vec!["*.".into()],
        routes: vec![route::answer(NAME, &Match::EVERYTHING, 400)],
        ..Default::default()
    }
}

/// Envoy ignores only the last port. Nothing but a wildcard matches what is left, so other hosts are spared the check.
pub(crate) fn refusal(hostname: &Hostname) -> Option<Route> {
    hostname.as_str().starts_with('*').then(|| {
        let value = TextMatch::Regex(WELL_FORMED.into());
        let malformed = HeaderMatch { name: ":authority".into(), value, invert: true };
        route::answer(NAME, &Match { headers: vec![malformed], ..Match::EVERYTHING }, 400)
    })
}
