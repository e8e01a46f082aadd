//! Route tables, in pieces.
//!
//! Encoded messages merge when they are concatenated. So a table is its head followed by an entry per host,
//! and a change to one host encodes no other.

use envoy_types::pb::envoy::config::route::v3::{RouteConfiguration, VirtualHost};
use portico_model::{Host, Match, Scheme};
use prost::Message;

use crate::route::{self, Site};
use crate::{forward, misdirected, port_name};

pub fn table_head(port: u16) -> Vec<u8> {
    // Envoy strips one trailing dot. With two, a name would miss its host, yet reach a backend as that
    // host's.
    let malformed = VirtualHost {
        name: "malformed-host".into(),
        domains: vec!["*.".into()],
        routes: vec![route::answer("malformed-host", &Match::EVERYTHING, 400)],
        ..Default::default()
    };
    let head = RouteConfiguration {
        name: port_name(port).into(),
        virtual_hosts: vec![malformed],
        // Unlike `strip_any_host_port`, this leaves the port in the Host header that the backend gets.
        ignore_port_in_host_matching: true,
        request_headers_to_remove: vec![misdirected::STAMP.into()],
        ..Default::default()
    };
    head.encode_to_vec()
}

/// `advertised_port` is where clients reach the host, which a redirect may have to name.
pub fn table_entry(host: &Host, advertised_port: u16) -> Vec<u8> {
    let scheme = if host.tls { Scheme::Https } else { Scheme::Http };
    let site = Site { scheme, hostname: &host.hostname, port: advertised_port };
    let misdirected = host.tls.then(|| misdirected::refuse_others(&host.listener));
    let rules = host.rules.iter().flat_map(|rule| route::for_rule(rule, site));
    let host = VirtualHost {
        name: host.hostname.to_string(),
        domains: vec![host.hostname.to_string()],
        routes: misdirected.into_iter().chain(rules).collect(),
        retry_policy: Some(forward::retry_unsent()),
        ..Default::default()
    };
    RouteConfiguration { virtual_hosts: vec![host], ..Default::default() }.encode_to_vec()
}

#[cfg(test)]
mod tests {
    use portico_model::{Action, Hostname};

    use super::*;
    use crate::fixtures::rule;

    #[test]
    fn the_pieces_make_one_table_in_which_the_stamp_is_checked_first() {
        let rules = vec![rule(Action::respond(204)).into()];
        let host =
            Host { port: 443, hostname: Hostname::new("a.test"), listener: "a".into(), tls: true, rules };
        let bytes = [table_head(443), table_entry(&host, 443)].concat();

        let table = RouteConfiguration::decode(bytes.as_slice()).unwrap();
        let routes = table.virtual_hosts.iter().flat_map(|host| &host.routes);
        let names: Vec<_> = routes.map(|route| route.name.as_str()).collect();
        assert_eq!(table.name, "port-443");
        assert_eq!(names, ["malformed-host", "misdirected", "HTTPRoute/shop/web/rule/2"]);
    }
}
