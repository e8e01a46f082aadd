//! The server over loopback: against real Envoy, and against gRPC clients that behave less well.

#![allow(clippy::unwrap_used)]

mod clients;
mod envoy;
mod resources;
mod served;
