//! How a listener treats its clients. In each field, `None` leaves the choice to a wider policy, or to the default.

use std::time::Duration;

use crate::{HeaderChanges, Keepalive, Network, Str};

/// BoringSSL's, less those that are broken.
pub const CIPHERS: [&str; 14] = [
    "ECDHE-ECDSA-AES128-GCM-SHA256",
    "ECDHE-RSA-AES128-GCM-SHA256",
    "ECDHE-ECDSA-AES256-GCM-SHA384",
    "ECDHE-RSA-AES256-GCM-SHA384",
    "ECDHE-ECDSA-CHACHA20-POLY1305",
    "ECDHE-RSA-CHACHA20-POLY1305",
    "ECDHE-ECDSA-AES128-SHA",
    "ECDHE-RSA-AES128-SHA",
    "ECDHE-ECDSA-AES256-SHA",
    "ECDHE-RSA-AES256-SHA",
    "AES128-GCM-SHA256",
    "AES256-GCM-SHA384",
    "AES128-SHA",
    "AES256-SHA",
];

/// A timeout of zero is no limit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clients {
    pub socket: Socket,
    pub address: Option<AddressSource>,

    pub min_tls: Option<TlsVersion>,
    pub max_tls: Option<TlsVersion>,
    pub ciphers: Option<Vec<Str>>,
    pub prefers_client_ciphers: Option<bool>,
    pub curves: Option<Vec<Str>>,
    pub alpn: Option<Vec<Str>>,
    pub handshake_timeout: Option<Duration>,

    pub has_trailers: Option<bool>,
    pub max_streams: Option<u32>,
    pub stream_window: Option<u32>,
    pub connection_window: Option<u32>,
    pub has_http3: Option<bool>,

    pub headers_timeout: Option<Duration>,
    pub request_timeout: Option<Duration>,
    pub stream_idle_timeout: Option<Duration>,
    pub max_stream_duration: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    /// For connections that are forwarded unread.
    pub tcp_idle_timeout: Option<Duration>,
    pub max_connection_duration: Option<Duration>,
    pub max_requests_per_connection: Option<u32>,
    pub max_connections: Option<u32>,
    pub close_delay: Option<Duration>,

    pub merges_slashes: Option<bool>,
    pub escaped_slashes: Option<EscapedSlashes>,
    pub max_header_kib: Option<u32>,
    pub max_header_count: Option<u32>,
    pub underscores: Option<Underscores>,
    pub request_id: Option<RequestId>,
    pub early_headers: Option<HeaderChanges>,
    pub late_headers: Option<HeaderChanges>,
    /// For a response that has no `Server` header.
    pub server_name: Option<Str>,
    pub nginx: Option<NginxHabits>,
}

/// Backends get the headers about the client that ingress-nginx sends, and none with a dot in its name. One that fails
/// gives 502. SPDY is passed on like a WebSocket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NginxHabits {
    /// Whether a client's `X-Forwarded-Host` and `X-Forwarded-Port` stand.
    pub believes_forwarded: bool,
    /// Otherwise `X-Forwarded-For` is the client's address alone.
    pub extends_forwarded_for: bool,
    /// Whether backends' `Server` headers reach clients.
    pub shows_server: bool,
}

/// What is settled before a connection's listener is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Socket {
    /// `Some(None)` turns off that of a wider policy.
    pub proxy_protocol: Option<Option<ProxyProtocol>>,
    pub keepalive: Option<Keepalive>,
    pub buffer_bytes: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProxyProtocol {
    pub is_optional: bool,
    /// The balancer's.
    pub https_ports: Vec<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AddressSource {
    /// `X-Forwarded-For`, so many entries from its end. With none, the connection.
    Hops {
        count: u32,
        appends: bool,
    },
    /// The last entry of `X-Forwarded-For` outside these.
    Beyond {
        trusted: Vec<Network>,
        appends: bool,
        /// One that takes the place of the client's `X-Forwarded-For`.
        header: Option<Str>,
    },
    Header {
        name: Str,
        is_required: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TlsVersion {
    V1_0,
    V1_1,
    V1_2,
    V1_3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EscapedSlashes {
    Keep,
    Reject,
    Unescape,
    Redirect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Underscores {
    Allow,
    Reject,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId {
    pub keeps_clients: bool,
    pub generates: bool,
}

impl Clients {
    /// Whether a balancer says which scheme its client used.
    pub fn is_told_scheme(&self) -> bool {
        self.socket.proxy_protocol().is_some()
            || self
                .address
                .as_ref()
                .is_some_and(|source| !matches!(source, AddressSource::Hops { count: 0, .. }))
    }
}

impl Socket {
    pub fn proxy_protocol(&self) -> Option<&ProxyProtocol> {
        self.proxy_protocol.as_ref()?.as_ref()
    }
}
