//! An Envoy with the files, arguments and environment that a kubelet would give it.

use std::collections::BTreeMap;
use std::fs;
use std::net::Ipv4Addr;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use portico_envoy::{EnvValue, PodBootstrap, PodLayout};
use portico_launcher::PortClaim;
use portico_model::ProxyId;
use portico_testkit::{Client, eventually};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

use crate::cluster::Token;
use crate::replica::Replica;

/// A pod that has not started yet.
pub(crate) struct Spec {
    pub(crate) bootstrap: PodBootstrap,
    pub(crate) token: String,
    pub(crate) trust_bundle: String,
    pub(crate) addresses: &'static str,
    _ports: [PortClaim; 2],
    _volumes: TempDir,
}

pub(crate) struct Pod {
    _envoy: Child,
    pub(crate) spec: Spec,
}

impl Spec {
    pub(crate) fn new(replica: &Replica, token: Token) -> Self {
        let volumes = TempDir::new().unwrap();
        let ports = [(); 2].map(|()| PortClaim::new((Ipv4Addr::LOCALHOST, 0).into()).unwrap());
        let layout = PodLayout {
            config_dir: volumes.path().join("config"),
            token_dir: volumes.path().join("token"),
            runtime_dir: volumes.path().into(),
            ready_port: ports[0].address().port(),
            health_port: ports[1].address().port(),
        };
        let bootstrap = PodBootstrap {
            proxy: ProxyId { namespace: "default".into(), name: "edge".into() },
            xds_host: replica.name.into(),
            xds_port: replica.address.port(),
            listen: Ipv4Addr::LOCALHOST.into(),
            stop_key: "sesame".into(),
            stop_delay: Duration::ZERO,
            drain_timeout: Duration::from_mins(10),
            layout,
        };
        let trust_bundle = replica.trust_bundle.borrow().to_string();
        Self {
            bootstrap,
            token: token.text(),
            trust_bundle,
            addresses: "127.0.0.1",
            _ports: ports,
            _volumes: volumes,
        }
    }

    pub(crate) fn mount(&self) {
        let mut files = self.bootstrap.files();
        files.insert(PodLayout::TRUST_BUNDLE_FILE, self.trust_bundle.clone());
        project(&self.bootstrap.layout.config_dir, files);
        project(&self.bootstrap.layout.token_dir, [(PodLayout::TOKEN_FILE, self.token.clone())].into());
    }

    pub(crate) fn start(self) -> Pod {
        self.mount();
        let value = |value| match value {
            EnvValue::Text(text) => text,
            EnvValue::Field("metadata.name") => "edge-0".into(),
            EnvValue::Field("status.podIPs") => self.addresses.into(),
            EnvValue::Field(other) => panic!("a pod has no {other}"),
        };
        let env: Vec<_> = self.bootstrap.env().into_iter().map(|(name, it)| (name, value(it))).collect();
        let expand =
            |arg| env.iter().fold(arg, |arg: String, (name, it)| arg.replace(&format!("$({name})"), it));
        let envoy = Command::new(portico_launcher::locate(None).unwrap())
            .args(self.bootstrap.args().into_iter().map(expand))
            .args(["--concurrency", "1", "--log-level", "error"])
            .envs(env.clone())
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .spawn();
        Pod { _envoy: envoy.unwrap(), spec: self }
    }
}

/// As the kubelet does it: each file is a link through `..data`, which is swapped at once.
fn project(volume: &Path, files: BTreeMap<&str, String>) {
    fs::create_dir_all(volume).unwrap();
    let generation = TempDir::with_prefix_in("..", volume).unwrap().keep();
    for (name, content) in &files {
        fs::write(generation.join(name), content).unwrap();
    }
    symlink(generation, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
    for name in files.into_keys().filter(|name| !volume.join(name).exists()) {
        symlink(Path::new("..data").join(name), volume.join(name)).unwrap();
    }
}

impl Pod {
    /// Reaches the ready and health ports by their usual numbers.
    pub(crate) fn probes(&self) -> Client {
        let PodBootstrap { listen, layout: PodLayout { ready_port, health_port, .. }, .. } =
            self.spec.bootstrap;
        Client::new(move |port| {
            (listen, if port == PodLayout::READY_PORT { ready_port } else { health_port }).into()
        })
    }

    /// Reaches the Gateway's listeners, once the pod is ready.
    pub(crate) async fn traffic(&self) -> Client {
        self.probes().wait_for("http://pod:19001/ready => 200").await;
        let listeners = self.admin("/listeners").await.unwrap();
        Client::new(move |port| {
            let bound = listeners.lines().find_map(|line| line.strip_prefix(&format!("port-{port}::")));
            bound.unwrap().parse().unwrap()
        })
    }

    pub(crate) async fn stat(&self, name: &str) -> Result<u64> {
        let stats = self.admin(&format!("/stats?filter={name}")).await?;
        let value = stats.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        Ok(value.with_context(|| format!("no {name}"))?.parse()?)
    }

    pub(crate) async fn wait_for_stat(&self, name: &str, least: u64) {
        eventually(async || {
            ensure!(self.stat(name).await? >= least, "{name} is under {least}");
            Ok(())
        })
        .await;
    }

    async fn admin(&self, path: &str) -> Result<String> {
        let mut socket =
            UnixStream::connect(self.spec.bootstrap.layout.runtime_dir.join("admin.sock")).await?;
        socket
            .write_all(format!("GET {path} HTTP/1.1\r\nhost: admin\r\nconnection: close\r\n\r\n").as_bytes())
            .await?;
        let mut response = String::new();
        socket.read_to_string(&mut response).await?;
        Ok(response)
    }
}
