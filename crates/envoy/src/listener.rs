//! One listener per port, with one filter chain per HTTPS listener and per stream host.
//!
//! No chain depends on another: Envoy drains only those whose bytes change.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::{TcpKeepalive, address, socket_address};
use envoy_types::pb::envoy::config::listener::v3::{
    FilterChain, FilterChainMatch, Listener, ListenerFilter, UdpListenerConfig, listener_filter,
};
use envoy_types::pb::envoy::extensions::filters::listener::tls_inspector::v3::TlsInspector;
use envoy_types::util::pack_any;
use portico_model::{Host, Hostname, Port, PortId, Shards, Str, TlsListener, TlsMode, Transport};

use crate::connection_manager::{self, BUFFER_LIMIT};
use crate::proto::{address, duration, uint32};
use crate::{misdirected, shard, stream, tls};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);
/// Shorter than the time after which cloud load balancers forget a silent connection.
const KEEPALIVE_SECONDS: u32 = 120;

/// The name of a port's listener.
pub fn port_name(port: PortId) -> Str {
    format!("port-{}{}", port.number, if port.udp { "-udp" } else { "" }).into()
}

/// `streams` are the port's hosts whose traffic is `Stream`.
pub fn listener(port: &Port, streams: &[&Host], bound: SocketAddr) -> Listener {
    let name = port_name(port.id);
    let only_host = streams.first().copied();
    let (listener_filters, filter_chains) = match &port.transport {
        Transport::Http => (Vec::new(), vec![http_chain(port, None)]),
        Transport::Tls(listeners) => (vec![tls_inspector()], tls_chains(port, listeners, streams)),
        Transport::Tcp => (Vec::new(), vec![tcp_chain(&name, only_host)]),
        Transport::Udp => return udp_listener(&name, only_host, bound),
    };
    Listener {
        name: name.into(),
        address: address(bound),
        listener_filters,
        filter_chains,
        per_connection_buffer_limit_bytes: uint32(BUFFER_LIMIT),
        // Streams have no idle timeout, so only this frees the connection of a client that has vanished.
        tcp_keepalive: Some(TcpKeepalive { keepalive_time: uint32(KEEPALIVE_SECONDS), ..Default::default() }),
        ..Default::default()
    }
}

fn udp_listener(name: &str, host: Option<&Host>, bound: SocketAddr) -> Listener {
    let mut address = address(bound);
    if let Some(address::Address::SocketAddress(socket)) = address.as_mut().and_then(|it| it.address.as_mut())
    {
        socket.set_protocol(socket_address::Protocol::Udp);
    }
    Listener {
        name: name.into(),
        address,
        listener_filters: vec![stream::udp_proxy(name, host)],
        udp_listener_config: Some(UdpListenerConfig {
            downstream_socket_config: Some(stream::udp_socket()),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn http_chain(port: &Port, tls_listener: Option<&str>) -> FilterChain {
    let name = port_name(port.id);
    let mut stamps = Vec::from_iter(tls_listener.map(misdirected::stamp));
    let routes = if port.shards == Shards::ONE {
        connection_manager::discovered_routes(&name)
    } else {
        stamps.push(shard::key(port.id, port.shards));
        shard::scoped_routes(port.id, port.shards)
    };
    FilterChain { filters: vec![connection_manager::filter(&name, routes, stamps)], ..Default::default() }
}

fn tcp_chain(port: &str, host: Option<&Host>) -> FilterChain {
    FilterChain { filters: vec![stream::tcp_proxy(port, host)], ..Default::default() }
}

/// A listener with no route has a chain too, or its connections would go to a wider listener.
fn tls_chains(port: &Port, listeners: &[TlsListener], streams: &[&Host]) -> Vec<FilterChain> {
    let by_name: BTreeMap<_, _> = listeners.iter().map(|listener| (&listener.name, listener)).collect();
    let mut owners = BTreeMap::new();
    for &host in streams {
        let listener = by_name.get(&host.listener).copied().filter(|it| it.mode != TlsMode::Https);
        owners.insert(&host.hostname, (listener, listener.and(Some(host))));
    }
    for listener in listeners {
        if owners.get(&listener.hostname).is_none_or(|(owner, _)| *owner != Some(listener)) {
            owners.insert(&listener.hostname, (Some(listener), None));
        }
    }
    owners.into_iter().map(|(hostname, (listener, host))| tls_chain(port, hostname, listener, host)).collect()
}

fn tls_chain(
    port: &Port,
    hostname: &Hostname,
    listener: Option<&TlsListener>,
    host: Option<&Host>,
) -> FilterChain {
    let (name, chain) = match listener {
        Some(TlsListener { mode: TlsMode::Https, name, .. }) => {
            (name.to_string(), http_chain(port, Some(name)))
        }
        _ => (format!("tls:{hostname}"), tcp_chain(&port_name(port.id), host)),
    };
    let termination = listener.filter(|listener| listener.mode != TlsMode::Passthrough).map(tls::termination);
    let matcher = FilterChainMatch {
        server_names: (!hostname.is_any()).then(|| hostname.to_string()).into_iter().collect(),
        // Nothing else would keep plain text from a backend that expects TLS.
        transport_protocol: if termination.is_none() { "tls".into() } else { String::new() },
        ..Default::default()
    };
    FilterChain {
        name,
        filter_chain_match: (matcher != FilterChainMatch::default()).then_some(matcher),
        transport_socket_connect_timeout: termination.as_ref().and(duration(HANDSHAKE_TIMEOUT)),
        transport_socket: termination,
        ..chain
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
    use portico_model::Traffic;

    use super::*;
    use crate::fixtures::origin;

    /// Each listener is named for its hostname, and each stream is a hostname and its listener.
    fn tls(listeners: &[(&str, TlsMode)], streams: &[(&str, &str)]) -> Listener {
        let listeners = listeners.iter().map(|&(hostname, mode)| TlsListener {
            name: hostname.into(),
            hostname: Hostname::new(hostname),
            mode,
            certificates: vec!["infra/cert".into()],
            client_validation: None,
        });
        let (id, transport) = (PortId::tcp(443), Transport::Tls(listeners.collect()));
        let host = |&(hostname, listener): &(&str, &str)| Host {
            port: id,
            hostname: Hostname::new(hostname),
            listener: listener.into(),
            traffic: Traffic::Stream,
            rules: Vec::new(),
        };
        let hosts: Vec<_> = streams.iter().map(host).collect();
        let port = Port { ipv6: false, origin: origin("Gateway", ""), id, transport, shards: Shards::ONE };
        listener(&port, &Vec::from_iter(&hosts), "127.0.0.1:8443".parse().unwrap())
    }

    #[test]
    fn a_new_tls_listener_changes_nothing_but_its_own_chain() {
        let mut wider = tls(&[("*", TlsMode::Https), ("*.example.com", TlsMode::Https)], &[]);
        let added = wider.filter_chains.pop().unwrap();
        assert_eq!(added.filter_chain_match.unwrap().server_names, ["*.example.com"]);
        assert_eq!(wider, tls(&[("*", TlsMode::Https)], &[]));
    }

    #[test]
    fn a_new_stream_host_changes_nothing_but_its_own_chain() {
        let listeners = [("*", TlsMode::Https), ("*.test", TlsMode::Terminate)];
        let mut wider = tls(&listeners, &[("a.test", "*.test"), ("b.test", "*.test")]);
        assert_eq!(wider.filter_chains.pop().unwrap().name, "tls:b.test");
        assert_eq!(wider, tls(&listeners, &[("a.test", "*.test")]));
    }

    #[test]
    fn no_server_name_has_two_chains() {
        let listener = tls(&[("a.test", TlsMode::Https)], &[("a.test", "gone"), ("b.test", "gone")]);
        let names: Vec<_> = listener.filter_chains.iter().map(|chain| &chain.name).collect();
        assert_eq!(names, ["a.test", "tls:b.test"]);
    }
}
