//! Route tables in shards. CI also runs every other test here with `PORTICO_ROUTE_SHARDS` set.

use portico_testkit::SteadyTraffic;
use serde_json::{Value, json};

use crate::scene::{Scene, Stage, document, gateway_with, route, scripted_route};

const HOSTS: usize = 200;

fn sharded(count: u8) -> String {
    gateway_with(json!({"routeShards": count}))
}

fn to(backend: &str) -> Value {
    json!([{"backendRefs": [{"name": backend, "port": 80}]}])
}

/// Between them, the names have every character that a hostname can.
fn name(number: usize) -> String {
    format!("{}-{number}", char::from(b'a' + (number % 26) as u8))
}

async fn start(shards: u8, xds_protocol: &str) -> Scene {
    let hosts = (0..HOSTS).map(|number| route(&name(number), to("v1")));
    let spec = json!({"parentRefs": [{"name": "edge"}], "hostnames": ["*.test"], "rules": to("v2")});
    let wildcard = document("gateway.networking.k8s.io/v1", "HTTPRoute", "wildcard", spec);
    let deny = json!({"inline": "function envoy_on_request(h) h:respond({[':status'] = '403'}) end"});
    let routes: String = hosts.chain([wildcard, scripted_route("guarded", deny)]).collect();
    let stage = Stage::new().await.with("gateway.yaml", &sharded(shards));
    stage.with("routes.yaml", &routes).start(xds_protocol).await
}

async fn tables(scene: &Scene) -> Vec<Value> {
    let mut dump = scene
        .run
        .ask_envoy(
            "/config_dump?resource=dynamic_route_configs&mask=version_info,route_config.name,last_updated",
        )
        .await;
    serde_json::from_value(dump["configs"].take()).unwrap()
}

#[tokio::test]
async fn every_spelling_of_a_host_finds_its_table() {
    let scene = start(64, "delta").await;
    assert_eq!(tables(&scene).await.len(), 64);
    for name in (0..HOSTS).map(name) {
        for host in [format!("{name}.test"), format!("{}.Test.:8765", name.to_uppercase())] {
            scene.client.expect(&format!("http://a/ | host: {host} => v1 | sees no x-portico-shard")).await;
        }
        scene.client.expect(&format!("http://other.{name}.test/ => v2")).await;
    }
    for case in [
        "http://guarded.test/ => 403",
        // In any other table the wildcard would serve it.
        "http://guarded.test/ | x-portico-shard: port-80-of-64-0 | x-portico-shard: port-80-of-64-1 => 403",
        "http://guarded.test/ | connection: x-portico-shard => 403",
        "http://a/ | host: guarded.test.. => 400",
        "http://a/ | host: [::1]:80 => 404",
        "http://elsewhere.example/ => 404",
    ] {
        scene.client.expect(case).await;
    }
}

#[tokio::test]
async fn a_new_route_rebuilds_one_table() {
    let scene = start(64, "delta").await;
    let before = tables(&scene).await;
    scene.folder.write("new.yaml", &route("new", to("v3")));
    scene.client.wait_for("http://new.test/ => v3").await;
    assert_eq!(tables(&scene).await.iter().filter(|table| !before.contains(table)).count(), 1);
}

#[tokio::test]
async fn no_request_fails_while_the_number_of_shards_changes() {
    for xds_protocol in ["delta", "sotw"] {
        let scene = start(1, xds_protocol).await;
        let cases = ["http://a-0.test/ => v1", "http://other.test/ => v2", "http://guarded.test/ => 403"];
        let mut traffic = SteadyTraffic::reconnecting(&scene.client, cases.map(String::from)).await;
        for (round, shards) in [64, 16, 1, 64, 2].into_iter().enumerate() {
            let marker = format!("round-{round}");
            scene.folder.write("gateway.yaml", &(sharded(shards) + &route(&marker, to("v3"))));
            scene.client.wait_for(&format!("http://{marker}.test/ => v3")).await;
            traffic.confirm().await;
        }
    }
}
