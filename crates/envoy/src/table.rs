//! Route tables, in pieces.
//!
//! Encoded messages merge when they are concatenated. So a table is its head followed by an entry per host and
//! per policy that has one, and a change to one host encodes no other.

use envoy_types::pb::envoy::config::route::v3::{RouteConfiguration, VirtualHost};
use portico_model::{Host, Port, Scheme, Shards, TlsMode, Traffic, Transport};
use prost::Message;

use crate::proto::uint32;
use crate::route::{self, Site};
use crate::{malformed, misdirected, retry, shard, sorted};

/// Whether the port has route tables of its own.
pub fn has_table(port: &Port) -> bool {
    match &port.transport {
        Transport::Http => true,
        Transport::Tls(listeners) => listeners.iter().any(|listener| listener.mode == TlsMode::Https),
        Transport::Quic(_) | Transport::Tcp | Transport::Udp => false,
    }
}

pub fn table_head(name: &str, shards: Shards) -> Vec<u8> {
    let key = (shards != Shards::ONE).then(|| shard::KEY.into());
    let head = RouteConfiguration {
        name: name.into(),
        virtual_hosts: vec![malformed::trailing_dots()],
        // Unlike `strip_any_host_port`, this leaves the port in the Host header that the backend gets.
        ignore_port_in_host_matching: true,
        // The compiler has a limit of its own.
        max_direct_response_body_size_bytes: uint32(u32::MAX),
        request_headers_to_remove: key.into_iter().chain([misdirected::STAMP.into()]).collect(),
        ..Default::default()
    };
    head.encode_to_vec()
}

/// `advertised_port` is where clients reach the host, which a redirect may have to name.
pub fn table_entry(host: &Host, advertised_port: u16, shards: Shards) -> Vec<u8> {
    let is_tls = host.traffic != Traffic::Http;
    let scheme = if is_tls { Scheme::Https } else { Scheme::Http };
    let site = Site { scheme, hostname: &host.hostname, port: advertised_port };
    let misdirected = is_tls.then(|| misdirected::refuse_others(host));
    // A request for a stream's host came through an HTTPS listener beside it, so is always misdirected.
    let rules = if host.traffic == Traffic::Stream { &[] } else { host.rules.as_slice() };
    let sharded = (shards != Shards::ONE).then_some((host.port, shards));
    let rules = rules.iter().flat_map(|rule| route::for_rule(rule, site, sharded));
    let host = VirtualHost {
        name: host.hostname.to_string(),
        domains: vec![host.hostname.to_string()],
        routes: malformed::refusal(&host.hostname).into_iter().chain(misdirected).chain(rules).collect(),
        retry_policy: Some(retry::unsent()),
        ..Default::default()
    };
    sorted::encode(host)
}

#[cfg(test)]
mod tests {
    use portico_model::{Action, Hostname, PortId};

    use super::*;
    use crate::fixtures::rule;

    #[test]
    fn the_pieces_make_one_table_in_which_the_stamp_is_checked_first() {
        let rules = vec![rule(Action::respond(204)).into()];
        let host = Host {
            port: PortId::tcp(443),
            hostname: Hostname::new("a.test"),
            listener: "a".into(),
            listener_hostname: Hostname::ANY,
            traffic: Traffic::Https,
            rules,
        };
        let bytes = [table_head("port-443", Shards::ONE), table_entry(&host, 443, Shards::ONE)].concat();

        let table = RouteConfiguration::decode(bytes.as_slice()).unwrap();
        let routes = table.virtual_hosts.iter().flat_map(|host| &host.routes);
        let names: Vec<_> = routes.map(|route| route.name.as_str()).collect();
        assert_eq!(table.name, "port-443");
        assert_eq!(names, ["malformed-host", "misdirected", "HTTPRoute/shop/web/rule/2"]);
    }
}
