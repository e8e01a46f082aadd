//! One form of a class, under a `portico run` of its own.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::Context;
use itertools::Itertools;
use portico_compiler::{Compiler, Settings};
use portico_manifest::Manifests;
use portico_migrate::Probe;
use portico_model::{Change, Part};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use crate::cli::ANY_LOCAL_PORT;

const PATIENCE: Duration = Duration::from_mins(2);

pub(super) struct Proxy {
    /// It is killed when this is dropped, and its Envoy ends with it.
    _process: Child,
    /// For HTTP and for HTTPS.
    addresses: [Option<SocketAddr>; 2],
}

impl Proxy {
    pub(super) async fn start(envoy: &Path, documents: Vec<Value>, ports: [u16; 2]) -> anyhow::Result<Self> {
        let text = crate::commands::migrate::to_text(&documents);
        stays_on_loopback(&text)?;
        // Below the ports that the system hands out. One that is in use is moved, and `run` says where to.
        let offset: u16 = rand::random_range(11_000..20_000);
        let any = ANY_LOCAL_PORT.to_string();
        let mut process = Command::new(std::env::current_exe()?)
            .args([
                "run",
                "-",
                "--log-format",
                "json",
                "--log-level",
                "info",
                "--port-offset",
                &offset.to_string(),
            ])
            .args(["--admin", &any, "--xds", &any, "--services", &any, "--envoy"])
            .arg(envoy)
            .env_remove("PORTICO_REDIS")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .context("cannot start `portico run`")?;
        let (mut input, log) =
            process.stdin.take().zip(process.stderr.take()).context("`portico run` has no pipes")?;
        input.write_all(text.as_bytes()).await?;
        drop(input);

        let mut lines = BufReader::new(log).lines();
        let mut said = Vec::new();
        let listen = async {
            while let Ok(Some(line)) = lines.next_line().await {
                let event: Value = serde_json::from_str(&line).unwrap_or_default();
                let message =
                    event["message"].as_str().or(event["fields"]["message"].as_str()).unwrap_or(&line);
                match message.strip_prefix("Gateway ").and_then(|it| it.split_once(" listens on ")) {
                    Some((_, open)) => {
                        return Some(
                            open.split(", ").filter_map(|it| it.parse::<SocketAddr>().ok()).collect_vec(),
                        );
                    }
                    None => said.push(message.to_owned()),
                }
            }
            None
        };
        let open = tokio::time::timeout(PATIENCE, listen).await.ok().flatten();
        let open = open
            .with_context(|| format!("Envoy did not start serving:\n{}", said.iter().tail(10).join("\n")))?;
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        let address = |port: u16| {
            let moved = said
                .iter()
                .filter_map(|it| it.strip_prefix(&format!("moved port {port} of "))?.split(' ').nth(3));
            let moved = moved.filter_map(|it| it.trim_end_matches(':').parse().ok()).next();
            moved.or(open.iter().copied().find(|it| Some(it.port()) == port.checked_add(offset)))
        };
        Ok(Self { _process: process, addresses: ports.map(address) })
    }

    pub(super) fn address(&self, probe: &Probe) -> Option<SocketAddr> {
        self.addresses[usize::from(probe.is_secure)]
    }
}

/// A trial names no real server. This holds it to that, whatever comes to lead to one in a later release.
fn stays_on_loopback(text: &str) -> anyhow::Result<()> {
    let mut compiler = Compiler::new(Settings::files());
    Manifests::from_text("trial", text).objects().for_each(|object| compiler.put(object.clone()));
    for change in compiler.compile().proxies.into_values().flatten().flatten() {
        let Change::Put(Part::Cluster(cluster)) = change else { continue };
        let mut peers = cluster.external.iter().flat_map(|it| &it.peers);
        if let Some(peer) = peers.find(|it| !it.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())) {
            anyhow::bail!("cannot verify without sending requests to `{}`", peer.host);
        }
    }
    Ok(())
}
