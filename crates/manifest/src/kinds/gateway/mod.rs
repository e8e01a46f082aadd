//! What Gateway API demands of its kinds: what the experimental channel of v1.6 or of v1.7 takes.

mod backend_tls;
mod filter;
mod grpc;
mod http;
mod listener;
mod reference;
mod route;
mod stream;
mod values;

pub(super) use backend_tls::backend_tls_spec;
pub(super) use grpc::grpc_route_spec;
pub(super) use http::http_route_spec;
pub(super) use listener::{class_spec, gateway_spec, listener_set_spec};
pub(super) use reference::grant_spec;
pub(super) use stream::{port_route, tls_route};
pub(super) use values::{HOSTNAME, is_domain_prefixed};
