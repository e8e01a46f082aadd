//! What Gateway API v1.6.1 demands of its kinds, with the fields of its experimental channel.

mod filter;
mod grpc;
mod http;
mod listener;
mod reference;
mod route;
mod values;

pub(super) use grpc::grpc_route_spec;
pub(super) use http::http_route_spec;
pub(super) use listener::{class_spec, gateway_spec};
pub(super) use reference::grant_spec;
