//! The Standard profile, held to the 25 scenarios of kubernetes-sigs/ingress-controller-conformance.

use futures::future::join_all;
use portico_testkit::{Backend, eventually};

use super::play;
use super::shorthand::service;

#[tokio::test]
async fn paths_hosts_and_classes() {
    let scene = play("standard-rules").await;
    scene.expect_report("Ingress default/rewriting", "rewrite-target").await;
}

#[tokio::test]
async fn a_default_backend_takes_all_and_uses_every_endpoint() {
    let scene = play("standard-default-backend").await;
    let pods = join_all((0..10).map(async |number| Backend::start(&format!("pod-{number}")).await)).await;
    scene.folder.write("services.yaml", &service("v1", pods.iter().map(|pod| pod.address().port())));
    eventually(async || {
        let tally = scene.client.tally("http://any/", 100).await;
        anyhow::ensure!(tally.keys().eq(pods.iter().map(Backend::name)), "{tally:?}");
        Ok(())
    })
    .await;
}
