//! Real Envoys, started as a kubelet would start them, against a replica whose API server is a `cluster` in memory.

#![allow(clippy::unwrap_used)]

mod authority;
mod cluster;
mod endpoints;
mod lifecycle;
mod modules;
mod pod;
mod replica;
mod tokens;
