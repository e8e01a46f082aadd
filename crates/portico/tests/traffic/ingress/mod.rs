//! Ingresses. A case expects what ingress-nginx does, except where `docs/ingress-nginx.md` says that Portico differs.
//!
//! Classes would collide on their ports, so each manifest is one class with one ConfigMap.

mod auth;
mod backends;
mod coverage;
mod edits;
mod limits;
mod loopholes;
mod moving;
mod routing;
mod sessions;
mod settings;
mod shorthand;
mod standard;
mod streams;
mod tls;

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::ensure;
use portico_testkit::{Backend, eventually};
use tokio::net::TcpSocket;

use self::shorthand::{Ports, expand};
use crate::scene::{Scene, Stage};

const CONFIG_MAP: &str = "ConfigMap ingress-nginx/ingress-nginx-controller";

/// Bound, so that nothing else takes the port, but not listening.
static CLOSED: LazyLock<TcpSocket> = LazyLock::new(|| {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    socket
});

/// The kernel takes its connections, and nothing ever reads them.
static SILENT: LazyLock<std::net::TcpListener> =
    LazyLock::new(|| std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());

fn manifests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traffic/ingress/manifests")
}

fn manifest(name: &str) -> String {
    std::fs::read_to_string(manifests().join(format!("{name}.yaml"))).unwrap()
}

/// Serves a manifest. The namespace `other` has the usual Services too.
async fn start(stage: Stage, name: &str, more_ports: &[(&'static str, u16)]) -> Scene {
    let mut ports = Ports::from_iter(more_ports.iter().copied());
    ports.extend(["v1", "v2", "v3"].into_iter().zip(stage.backends.iter().map(|it| it.address().port())));
    ports.extend([
        ("closed", CLOSED.local_addr().unwrap().port()),
        ("silent", SILENT.local_addr().unwrap().port()),
    ]);
    let others = stage.backends.each_ref().map(|it| it.service("other", it.name())).concat();
    stage
        .with("others.yaml", &others)
        .with("manifest.yaml", &expand(&manifest(name), &ports))
        .start("delta")
        .await
}

/// Also holds it to its cases.
async fn play_on(stage: Stage, name: &str, more_ports: &[(&'static str, u16)]) -> Scene {
    let scene = start(stage, name, more_ports).await;
    scene.client.expect_cases_of(&manifest(name)).await;
    scene
}

async fn play(name: &str) -> Scene {
    play_on(Stage::new().await, name, &[]).await
}

impl Scene {
    /// The different outcomes of 20 requests.
    async fn outcomes(&self, request: &str) -> Vec<String> {
        self.client.tally(request, 20).await.into_keys().collect()
    }

    /// How many requests for a path each backend has had.
    fn attempts(&self, path: &str) -> [usize; 3] {
        self.backends.each_ref().map(|backend| backend.seen(path).len())
    }

    /// Something that is said of the object must hold `word`.
    async fn expect_report(&self, object: &str, word: &str) {
        eventually(async || {
            let said = self.run.diagnostics(object);
            ensure!(
                said.iter().any(|event| event.to_string().contains(word)),
                "{object}, `{word}`: {said:?}"
            );
            Ok(())
        })
        .await;
    }
}

/// How many connections carried the requests for a path.
fn connections(backend: &Backend, path: &str) -> usize {
    BTreeSet::from_iter(backend.seen(path).iter().map(|seen| seen.peer)).len()
}
