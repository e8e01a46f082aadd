//! The benchmarks that need no cluster. All their traffic stays on loopback.
//!
//! - `run` is `portico run` on a folder of generated manifests.
//! - `files` and `changes` measure it with a real Envoy, which `throughput` compares with a hand-written config.
//! - `proxies` measures it with many simulated ones, each of them an `ads` client.

mod ads;
mod changes;
pub(crate) mod files;
pub(crate) mod proxies;
mod run;
mod throughput;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};

use anyhow::Result;

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind((LOOPBACK, 0))?.local_addr()?)
}
