//! A certificate's issue and renewal, and edits of Ingresses, under steady traffic.

use itertools::iproduct;
use portico_testkit::{Certificate, SteadyTraffic};

use super::shorthand::{Ports, expand};
use crate::scene::{Scene, Stage};

/// Each with a case that holds only once it has taken effect. Every one of them lets the steady requests pass.
const EDITS: [(&str, &str); 8] = [
    ("rewrite-target: /new", "https://shop.test/ => v1 | sees path /new"),
    ("enable-cors: true", "OPTIONS https://shop.test/ => 204"),
    ("proxy-body-size: 3k", "POST https://shop.test/ | bytes 3073 => 413"),
    ("denylist-source-range: 127.0.0.9", "https://shop.test/ | from 127.0.0.9 => 403"),
    ("auth-url: 'http://v2.default.svc/'", "https://shop.test/ | x-want-status: 403 => 403"),
    ("affinity: cookie, limit-rps: 100000", "https://shop.test/ => v1 | has set-cookie"),
    (
        "custom-http-errors: 404, default-backend: v3",
        "https://shop.test/ | x-want-status: 404 => 404 from v3",
    ),
    ("backend-protocol: GRPC", "https://shop.test/ => v1 | sees protocol HTTP/2.0"),
];

fn ingress(text: &str) -> String {
    expand(text, &Ports::new())
}

fn shop(annotations: &str) -> String {
    ingress(&format!("ingress: shop\ntls: shop\nannotations: {{{annotations}}}"))
}

async fn save_certificate(scene: &Scene, name: &str) {
    scene
        .folder
        .write("secret.yaml", &Certificate::new("shop", "shop.test").renewed_as(name).secret("default"));
    scene.client.wait_for(&format!("https://shop.test/ => v1 | certificate {name}")).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_certificate_is_issued_and_then_nothing_drains() {
    let stage =
        Stage::new().await.with("shop.yaml", &shop("")).with("other.yaml", &ingress("ingress: other"));
    let scene = stage.start("delta").await;

    // As cert-manager does it: the solver is served while the Secret does not exist.
    let solver = "ingress: solver\npaths: [Exact shop.test/.well-known/acme-challenge/token v2]";
    scene.client.expect("https://shop.test/ => v1 | certificate ingress.local").await;
    scene.folder.write("solver.yaml", &ingress(solver));
    scene.client.wait_for("http://shop.test/.well-known/acme-challenge/token => v2").await;
    save_certificate(&scene, "issued").await;

    let drains = async || {
        let stats = ["listener_modified", "listener_in_place_updated", "listener_removed"];
        futures::future::join_all(
            stats.map(async |it| scene.run.envoy_stat(&format!("listener_manager.{it}")).await),
        )
        .await
    };
    let before = drains().await;
    let cases = iproduct!(["https://shop.test/", "http://other.test/"], ["", " | h2"]);
    let mut traffic =
        SteadyTraffic::start(&scene.client, cases.map(|(url, h2)| format!("{url}{h2} => v1"))).await;
    for (number, (annotations, effect)) in EDITS.into_iter().enumerate() {
        scene.folder.write("shop.yaml", &shop(annotations));
        scene.client.wait_for(effect).await;
        save_certificate(&scene, &format!("renewal-{number}")).await;
        traffic.confirm().await;
    }
    scene.folder.write("new.yaml", &ingress("ingress: new"));
    scene.client.wait_for("https://new.test/ => v1").await;
    traffic.confirm().await;
    // Envoy spreads a drain over minutes, so a connection that is still open proves too little.
    assert_eq!(drains().await, before);
}
