//! A listener that serves nobody, and exists so that Envoy judges the pieces inside it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use envoy_types::pb::envoy::config::listener::v3::{FilterChain, Listener};
use envoy_types::pb::envoy::config::route::v3::{Route, RouteConfiguration, VirtualHost};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager::RouteSpecifier;
use portico_model::{Action, Guard, Hostname, Match, Scheme};

use crate::proto::{address, boolean};
use crate::route::{self, Site};
use crate::{connection_manager, guard, lua};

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
        ..Default::default()
    };
    let manager = connection_manager::filter(PROBE_NAME, RouteSpecifier::RouteConfig(table), Vec::new());
    let waiting =
        connection_manager::filter(PROBE_NAME, connection_manager::discovered_routes(PROBE_NAME), Vec::new());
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
    match piece {
        // Its filter only points to the table, which holds the text.
        Piece::Guard(Guard::Lua(script)) => vec![Route {
            typed_per_filter_config: [lua::settings(script)].into(),
            ..route::answer(PROBE_NAME, &Match::EVERYTHING, 200)
        }],
        Piece::Guard(guard) => {
            let filters = guard::filters(guard.origin(), std::slice::from_ref(guard), None);
            route::guarded(&Match::EVERYTHING, filters, &Action::respond(200), site)
        }
        Piece::Match(matcher) => vec![route::answer(PROBE_NAME, matcher, 200)],
        Piece::Action(action) => route::guarded(&Match::EVERYTHING, Vec::new(), action, site),
    }
}
