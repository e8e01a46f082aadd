//! Requests per second and latency through several Envoys, which take turns so that noise falls on all alike.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use super::free_address;
use crate::objects::Target;
use crate::probe::Probe;
use crate::process::Processes;
use crate::report::{Metric, Report, Summary, milliseconds};

const CONNECTIONS: usize = 64;
const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(500);

pub(super) struct Proxy {
    pub(super) name: String,
    pub(super) address: SocketAddr,
    pub(super) processes: Processes,
}

pub(super) async fn compare(
    proxies: &[Proxy],
    target: &Target,
    routes: usize,
    report: &mut Report,
) -> Result<()> {
    let mut pools = Vec::new();
    for proxy in proxies {
        Probe::new(proxy.address).until_served(target, None).await?;
        let mut pool: Vec<_> = (0..CONNECTIONS).map(|_| Probe::new(proxy.address)).collect();
        // Opens the connections, to the backend too.
        round(&mut pool, target).await?;
        pools.push(pool);
    }
    for _ in 0..ROUNDS {
        for (proxy, pool) in proxies.iter().zip(&mut pools) {
            let (cpu, started) = (proxy.processes.cpu()?, Instant::now());
            let latencies = round(pool, target).await?;
            let (cpu, elapsed) = (proxy.processes.cpu()? - cpu, started.elapsed());
            let (requests, latency) =
                (latencies.len() as f64, Summary::of(&latencies).context("no request")?);
            let mut row = report.row(&proxy.name, routes);
            row.add(Metric::REQUEST_RATE, [requests / elapsed.as_secs_f64()]);
            row.add(Metric::REQUEST_MEDIAN, [latency.median]);
            row.add(Metric::REQUEST_P99, [latency.p99]);
            row.add(Metric::REQUEST_CPU, [cpu.as_secs_f64() * 1e6 / requests]);
        }
    }
    Ok(())
}

/// Each connection sends its next request as soon as it has a reply. Gives every latency.
async fn round(pool: &mut [Probe], target: &Target) -> Result<Vec<f64>> {
    let end = Instant::now() + ROUND;
    let connections = pool.iter_mut().map(async |probe| {
        let mut latencies = Vec::new();
        while let sent = Instant::now()
            && sent < end
        {
            probe.get(target).await?;
            latencies.push(milliseconds(sent.elapsed()));
        }
        anyhow::Ok(latencies)
    });
    Ok(try_join_all(connections).await?.concat())
}

/// An Envoy with the least config that sends every request to the backend. It ends when dropped.
pub(super) struct HandWritten {
    address: SocketAddr,
    processes: Processes,
    _child: Child,
}

impl HandWritten {
    pub(super) fn start(envoy: &Path, backend: SocketAddr) -> Result<Self> {
        let address = free_address()?;
        let mut command = Command::new(envoy);
        command.args(["--disable-hot-restart", "--log-level", "error", "--config-yaml"]);
        command.arg(config(address, backend).to_string()).stdin(Stdio::null()).kill_on_drop(true);
        let child = command.spawn().context("cannot start Envoy")?;
        Ok(Self { address, processes: Processes::one(child.id().context("Envoy has ended")?), _child: child })
    }

    pub(super) fn proxy(&self) -> Proxy {
        Proxy { name: "Hand-written".to_owned(), address: self.address, processes: self.processes.clone() }
    }
}

fn config(listener: SocketAddr, backend: SocketAddr) -> Value {
    const FILTERS: &str = "type.googleapis.com/envoy.extensions.filters";
    let socket = |it: SocketAddr| json!({"socket_address": {"address": it.ip(), "port_value": it.port()}});
    let route = json!({"match": {"prefix": "/"}, "route": {"cluster": "backend"}});
    let manager = json!({
        "@type": format!("{FILTERS}.network.http_connection_manager.v3.HttpConnectionManager"),
        "stat_prefix": "http",
        "route_config": {"virtual_hosts": [{"name": "all", "domains": ["*"], "routes": [route]}]},
        "http_filters": [{"name": "router", "typed_config": {"@type": format!("{FILTERS}.http.router.v3.Router")}}],
    });
    let chain = json!({"filters": [{"name": "http", "typed_config": manager}]});
    let endpoints = json!([{"lb_endpoints": [{"endpoint": {"address": socket(backend)}}]}]);
    json!({"static_resources": {
        "listeners": [{"address": socket(listener), "filter_chains": [chain]}],
        "clusters": [{"name": "backend", "load_assignment": {"cluster_name": "backend", "endpoints": endpoints}}],
    }})
}
