//! What a `ClientTrafficPolicy` asks of listeners.

mod address;
mod tls;

use std::ops::RangeInclusive;
use std::sync::Arc;

use portico_api::Amount;
use portico_api::policy::{self as api, ClientTrafficPolicySpec, HeaderSettings};
use portico_model::{Clients, EscapedSlashes, NginxHabits, RequestId, Socket, Underscores};

use super::effects::PolicyScope;
use crate::fault::{INVALID, Place};
use crate::route::headers;
use crate::value;

/// HTTP/2's own limits.
const WINDOW_BYTES: RangeInclusive<u64> = 65_535..=i32::MAX as u64;
const HEADER_BYTES: RangeInclusive<u64> = 1..=8 << 20;

impl PolicyScope<'_> {
    /// Guards rely on the client's address and on early changes to headers, so a fault in either closes the routes.
    /// Any other setting that is wrong is left out.
    pub(super) fn add_clients(&mut self, spec: &ClientTrafficPolicySpec, place: &Place) {
        let (timeouts, connection) =
            (spec.timeout.clone().unwrap_or_default(), spec.connection.clone().unwrap_or_default());
        let (http, tcp) = (timeouts.http.unwrap_or_default(), timeouts.tcp.unwrap_or_default());
        let (limit, http2) =
            (connection.connection_limit.unwrap_or_default(), spec.http2.clone().unwrap_or_default());
        let (path, headers) =
            (spec.path.clone().unwrap_or_default(), spec.headers.clone().unwrap_or_default());

        let address = spec
            .client_ip_detection
            .as_ref()
            .map(|spec| address::source(spec, &place.field("clientIPDetection")));
        let early = headers.early_request_headers.as_ref();
        let early = early.map(|spec| headers::compile(spec, &place.field("headers.earlyRequestHeaders")));
        let header_bytes = self.size(&headers.max_size, HEADER_BYTES, &place.field("headers.maxSize"));
        let mut clients = Clients {
            socket: Socket {
                proxy_protocol: address::proxy_protocol(spec),
                keepalive: spec.tcp_keepalive.as_ref().map(value::keepalive),
                buffer_bytes: self.size(
                    &connection.buffer_limit,
                    1024..=u32::MAX.into(),
                    &place.field("connection.bufferLimit"),
                ),
            },
            address: self.note(address.transpose().map_err(|fault| fault.with_reason(INVALID))).flatten(),
            handshake_timeout: value::duration(tcp.tls_handshake_timeout),

            has_trailers: spec.http1.as_ref().and_then(|http1| http1.enable_trailers),
            max_streams: http2.max_concurrent_streams,
            stream_window: self.size(
                &http2.initial_stream_window_size,
                WINDOW_BYTES,
                &place.field("http2.initialStreamWindowSize"),
            ),
            connection_window: self.size(
                &http2.initial_connection_window_size,
                WINDOW_BYTES,
                &place.field("http2.initialConnectionWindowSize"),
            ),
            has_http3: spec.http3.is_some().then_some(true),

            headers_timeout: value::duration(http.request_headers_received_timeout),
            request_timeout: value::duration(http.request_received_timeout),
            stream_idle_timeout: value::duration(http.stream_idle_timeout),
            max_stream_duration: value::duration(limit.max_stream_duration),
            idle_timeout: value::duration(http.idle_timeout),
            tcp_idle_timeout: value::duration(tcp.idle_timeout),
            max_connection_duration: value::duration(limit.max_connection_duration),
            max_requests_per_connection: limit.max_requests_per_connection,
            max_connections: limit.value,
            close_delay: value::duration(limit.close_delay),

            merges_slashes: path.disable_merge_slashes.map(|is_disabled| !is_disabled),
            escaped_slashes: path.escaped_slashes_action.map(escaped_slashes),
            max_header_kib: header_bytes.map(|bytes| bytes.div_ceil(1024)),
            max_header_count: headers.max_count,
            underscores: headers.with_underscores_action.map(underscores),
            request_id: request_id(&headers),
            early_headers: self.note(early.transpose().map_err(|fault| fault.with_reason(INVALID))).flatten(),
            late_headers: self.setting(
                &headers.late_response_headers,
                &place.field("headers.lateResponseHeaders"),
                |_, spec, at| headers::compile(spec, at),
            ),
            nginx: spec.ingress_nginx.as_ref().map(|habits| NginxHabits {
                believes_forwarded: habits.use_forwarded_headers,
                extends_forwarded_for: habits.use_forwarded_headers && habits.compute_full_forwarded_for,
                shows_server: false,
            }),
            ..Clients::default()
        };
        if let Some(spec) = &spec.tls {
            self.set_tls(&mut clients, spec, &place.field("tls"));
        }
        self.result.clients = Some(Arc::new(clients));
    }

    fn size(&mut self, amount: &Option<Amount>, range: RangeInclusive<u64>, place: &Place) -> Option<u32> {
        self.setting(amount, place, |_, amount, place| value::bytes(amount, range, place))
    }
}

fn escaped_slashes(action: api::EscapedSlashes) -> EscapedSlashes {
    match action {
        api::EscapedSlashes::KeepUnchanged => EscapedSlashes::Keep,
        api::EscapedSlashes::RejectRequest => EscapedSlashes::Reject,
        api::EscapedSlashes::UnescapeAndForward => EscapedSlashes::Unescape,
        api::EscapedSlashes::UnescapeAndRedirect => EscapedSlashes::Redirect,
    }
}

fn underscores(action: api::Underscores) -> Underscores {
    match action {
        api::Underscores::Allow => Underscores::Allow,
        api::Underscores::RejectRequest => Underscores::Reject,
        api::Underscores::DropHeader => Underscores::Drop,
    }
}

fn request_id(spec: &HeaderSettings) -> Option<RequestId> {
    use api::RequestId::{Generate, Preserve, PreserveOrGenerate};
    let action = spec.request_id.or(spec.preserve_x_request_id.then_some(PreserveOrGenerate))?;
    Some(RequestId {
        keeps_clients: matches!(action, Preserve | PreserveOrGenerate),
        generates: matches!(action, Generate | PreserveOrGenerate),
    })
}
