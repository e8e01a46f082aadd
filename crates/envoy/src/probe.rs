//! A listener that serves nobody, and exists so that Envoy judges the pieces inside it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use envoy_types::pb::envoy::config::listener::v3::{FilterChain, Listener};
use envoy_types::pb::envoy::config::route::v3::{Route, RouteConfiguration, VirtualHost};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager::RouteSpecifier;
use portico_model::{Action, Guard, Hostname, Match, Origin, Scheme};

use crate::proto::{address, boolean, uint32};
use crate::route::{self, Site};
use crate::security::jwt;
use crate::{Entry, connection_manager, guard};

pub const PROBE_NAME: &str = "probe";

/// A part of a rule that Envoy can judge on its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Guard(Guard),
    Match(Match),
    Action(Arc<Action>),
}

pub fn probe_listener<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Listener {
    let host = VirtualHost {
        name: PROBE_NAME.into(),
        domains: vec![Hostname::ANY.to_string()],
        routes: pieces.into_iter().flat_map(routes).collect(),
        ..Default::default()
    };
    let table = RouteConfiguration {
        virtual_hosts: vec![host],
        validate_clusters: boolean(false),
        max_direct_response_body_size_bytes: uint32(u32::MAX),
        ..Default::default()
    };
    let [manager, waiting] =
        [RouteSpecifier::RouteConfig(table), connection_manager::discovered_routes(PROBE_NAME)]
            .map(|routes| connection_manager::filter(connection_manager::bare(PROBE_NAME, routes)));
    Listener {
        name: PROBE_NAME.into(),
        address: address(SocketAddr::from((Ipv4Addr::LOCALHOST, 0))),
        bind_to_port: boolean(false),
        filter_chains: vec![FilterChain { filters: vec![manager], ..Default::default() }],
        // This waits for a route table that never comes. Envoy frees a listener that is still warming as soon
        // as it is withdrawn, where it would keep a live one, and all its Lua states, for the whole drain
        // time.
        default_filter_chain: Some(FilterChain { filters: vec![waiting], ..Default::default() }),
        ..Default::default()
    }
}

fn routes(piece: &Piece) -> Vec<Route> {
    let site = Site { scheme: Scheme::Http, hostname: &Hostname::ANY, port: 80 };
    let rule = Origin {
        kind: PROBE_NAME.into(),
        namespace: PROBE_NAME.into(),
        name: PROBE_NAME.into(),
        field: "".into(),
    };
    let serve = |filters, action: &Action| route::guarded(&rule, &Match::EVERYTHING, filters, action, site);
    let (mut routes, entries) = match piece {
        Piece::Guard(guard) => {
            let filters = match guard {
                // Its filter only points to its entry.
                Guard::Lua(_) => Vec::new(),
                // A slot would not be offered its settings here.
                Guard::Jwt(tokens) => vec![jwt::filter(tokens)],
                _ => guard::filters(guard.origin(), std::slice::from_ref(guard), None),
            };
            (serve(filters, &Action::respond(200)), Vec::from_iter(Entry::of_guard(guard)))
        }
        Piece::Match(matcher) => (vec![route::answer(PROBE_NAME, matcher, 200)], Vec::new()),
        Piece::Action(action) => (serve(Vec::new(), action), Entry::of_action(action).collect()),
    };
    routes
        .iter_mut()
        .take(1)
        .for_each(|route| route.typed_per_filter_config.extend(entries.iter().map(Entry::settings)));
    routes
}
