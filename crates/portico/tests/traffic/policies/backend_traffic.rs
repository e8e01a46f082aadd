//! How requests reach their backends.

use std::collections::BTreeSet;

use anyhow::ensure;
use portico_testkit::eventually;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;

use super::policy_of;
use crate::scene::{GATEWAY, Scene, Stage, document, play, route};

#[tokio::test]
async fn limits_retries_pages_and_faults() {
    let scene = play(include_str!("../manifests/backend-traffic.yaml")).await;
    assert_eq!(["/retried", "/once"].map(|path| scene.backends[0].seen(path).len()), [3, 1]);
    assert_eq!(
        scene.run.diagnostic("BackendTrafficPolicy default/wrong").await["field"],
        "spec.loadBalancer"
    );
    scene.client.websocket("http://shaped.test/").await.expect("an upgrade has no body to wait for");
}

#[tokio::test]
async fn route_filters() {
    let scene = play(include_str!("../manifests/route-filters.yaml")).await;
    assert!(scene.run.log().iter().any(|event| event["code"] == "external-backends-off"));
}

#[tokio::test]
async fn balancing_and_health() {
    let stage = Stage::new().await.with_option("--external-backends");
    let Scene { client, backends: [_v1, _v2, v3], run: _run, folder: _folder } =
        stage.play(include_str!("../manifests/balancing.yaml")).await;
    let outcomes = async |request: &str| Vec::from_iter(client.tally(request, 20).await.into_keys());

    let mut homes = BTreeSet::new();
    for user in 0..24 {
        let home = outcomes(&format!("http://hashed.test/ | x-user: {user}")).await;
        assert_eq!(home.len(), 1, "user {user}");
        homes.extend(home);
    }
    assert_eq!(homes.len(), 2);

    assert_eq!(outcomes("http://ejecting.test/").await, ["v1", "v3"]);
    drop(v3);
    for (request, healthy) in [("http://probed.test/", "v2"), ("http://ejecting.test/", "v1")] {
        eventually(async || {
            ensure!(outcomes(request).await == [healthy], "{request} still meets the other endpoint");
            Ok(())
        })
        .await;
    }
}

#[tokio::test]
async fn a_backend_is_told_the_clients_address() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = json!({"ip": {"address": "127.0.0.1", "port": listener.local_addr().unwrap().port()}});
    let manifest = document(
        "gateway.portico.dev/v1alpha1",
        "Backend",
        "raw",
        json!({"endpoints": [endpoint]}),
    ) + &route(
        "told",
        json!([{"backendRefs": [{"group": "gateway.portico.dev", "kind": "Backend", "name": "raw"}]}]),
    ) + &policy_of(
        "BackendTrafficPolicy",
        "told",
        json!({"proxyProtocol": {"version": "V1"}}),
    );
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY).with("told.yaml", &manifest);
    let scene = stage.with_option("--external-backends").start("delta").await;

    let first_line = async { BufReader::new(listener.accept().await.unwrap().0).lines().next_line().await };
    let (line, _) = tokio::join!(first_line, scene.client.send("http://told.test/"));
    let (line, gateway) = (line.unwrap().unwrap(), scene.client.address(80));
    assert!(line.starts_with("PROXY TCP4 127.") && line.ends_with(&format!(" {}", gateway.port())), "{line}");
}
