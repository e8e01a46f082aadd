//! One listener per port, with one filter chain per TLS listener.

use std::net::SocketAddr;
use std::time::Duration;

use envoy_types::pb::envoy::config::listener::v3::{
    FilterChain, FilterChainMatch, Listener, ListenerFilter, listener_filter,
};
use envoy_types::pb::envoy::extensions::filters::listener::tls_inspector::v3::TlsInspector;
use envoy_types::util::pack_any;
use portico_model::{Port, Str, TlsListener, Transport};

use crate::connection_manager::{self, BUFFER_LIMIT};
use crate::proto::{address, duration, uint32};
use crate::tls;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);

/// The name of a port's listener, and of its route table.
pub fn port_name(number: u16) -> Str {
    format!("port-{number}").into()
}

pub fn listener(port: &Port, bound: SocketAddr) -> Listener {
    let name = port_name(port.number);
    let (listener_filters, filter_chains) = match &port.transport {
        Transport::Http => (Vec::new(), vec![http_chain(&name, None)]),
        Transport::Https(listeners) => {
            (vec![tls_inspector()], listeners.iter().map(|listener| https_chain(&name, listener)).collect())
        }
    };
    Listener {
        name: name.into(),
        address: address(bound),
        listener_filters,
        filter_chains,
        per_connection_buffer_limit_bytes: uint32(BUFFER_LIMIT),
        ..Default::default()
    }
}

pub(crate) fn http_chain(table: &str, tls_listener: Option<&str>) -> FilterChain {
    let routes = connection_manager::discovered_routes(table);
    FilterChain {
        filters: vec![connection_manager::filter(table, routes, tls_listener)],
        ..Default::default()
    }
}

/// Depends on no other listener of the port: Envoy drains only the chains whose bytes change.
fn https_chain(table: &str, listener: &TlsListener) -> FilterChain {
    let by_server_name =
        || FilterChainMatch { server_names: vec![listener.hostname.to_string()], ..Default::default() };
    FilterChain {
        name: listener.name.to_string(),
        filter_chain_match: (!listener.hostname.is_any()).then(by_server_name),
        transport_socket: Some(tls::termination(&listener.certificates)),
        transport_socket_connect_timeout: duration(HANDSHAKE_TIMEOUT),
        ..http_chain(table, Some(&listener.name))
    }
}

/// There even when no chain needs the server name, since adding it later would drain every chain.
fn tls_inspector() -> ListenerFilter {
    ListenerFilter {
        name: "envoy.filters.listener.tls_inspector".into(),
        config_type: Some(listener_filter::ConfigType::TypedConfig(pack_any(TlsInspector::default()))),
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use portico_model::Hostname;

    use super::*;
    use crate::fixtures::origin;

    fn https(hostnames: &[&str]) -> Listener {
        let listeners = hostnames.iter().map(|&hostname| TlsListener {
            name: hostname.replace('*', "any").into(),
            hostname: Hostname::new(hostname),
            certificates: vec!["infra/cert".into()],
        });
        let port = Port {
            ipv6: false,
            origin: origin("Gateway", ""),
            number: 443,
            transport: Transport::Https(listeners.collect()),
        };
        listener(&port, "127.0.0.1:8443".parse().unwrap())
    }

    #[test]
    fn a_new_tls_listener_changes_nothing_but_its_own_chain() {
        let mut wider = https(&["*", "*.example.com"]);
        let added = wider.filter_chains.pop().unwrap();
        assert_eq!(added.filter_chain_match.unwrap().server_names, ["*.example.com"]);
        assert_eq!(wider, https(&["*"]));
    }
}
