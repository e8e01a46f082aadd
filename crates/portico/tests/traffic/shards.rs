//! Route tables in shards. CI also runs every other test here with `PORTICO_ROUTE_SHARDS` set.

use std::time::Duration;

use portico_testkit::{Certificate, SteadyTraffic};
use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::scene::{GATEWAY, Scene, Stage, document, gateway_with, route, scripted_route};

const HOSTS: usize = 200;
/// So many that Envoy serves some requests while it loads their tables.
const MANY_HOSTS: usize = 1500;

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

fn hosts(count: usize) -> String {
    (0..count).map(|number| route(&name(number), to("v1"))).collect()
}

fn wildcard(hostnames: &[&str]) -> String {
    let spec = json!({"parentRefs": [{"name": "edge"}], "hostnames": hostnames, "rules": to("v2")});
    document("gateway.networking.k8s.io/v1", "HTTPRoute", "wildcard", spec)
}

fn guarded() -> String {
    let deny = json!({"inline": "function envoy_on_request(h) h:respond({[':status'] = '403'}) end"});
    scripted_route("guarded", deny)
}

async fn start(shards: u8, xds_protocol: &str) -> Scene {
    let routes = hosts(HOSTS) + &wildcard(&["*.test"]) + &guarded();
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

#[tokio::test]
async fn a_malformed_authority_reaches_no_wildcard() {
    for shards in [1, 64] {
        let stage = Stage::new().await.with("gateway.yaml", &sharded(shards));
        let scene = stage.with("routes.yaml", &(wildcard(&[]) + &guarded())).start("delta").await;
        for (outcome, hosts) in [
            ("400", &["guarded.test:80:80", "guarded.test::", "guarded.test:80]", "[guarded.test]:80"][..]),
            ("403", &["guarded.test:80", "guarded.test:"]),
            ("v2", &["other.test:80", "127.0.0.1:80", "[::1]", "[2001:DB8::1]:80", "[::ffff:127.0.0.1]:80"]),
        ] {
            for host in hosts {
                scene.client.expect(&format!("http://a/ | host: {host} => {outcome}")).await;
            }
        }
    }
}

#[tokio::test]
async fn a_number_of_shards_that_comes_back_brings_no_old_table() {
    for (first, second, xds_protocol) in [(1, 64, "delta"), (64, 16, "sotw")] {
        let stage = Stage::new().await.with("routes.yaml", &hosts(MANY_HOSTS));
        let unguarded = sharded(first) + &route("guarded", to("v1"));
        let scene = stage.with("gateway.yaml", &unguarded).start(xds_protocol).await;
        scene.folder.write("gateway.yaml", &(sharded(second) + &guarded()));
        scene.client.wait_for("http://guarded.test/ => 403").await;

        let cases = ["http://guarded.test/ => 403"; 4].map(String::from);
        let mut traffic = SteadyTraffic::reconnecting(&scene.client, cases).await;
        scene.folder.write("gateway.yaml", &(sharded(first) + &guarded() + &route("new", to("v3"))));
        scene.client.wait_for("http://new.test/ => v3").await;
        traffic.confirm().await;
    }
}

#[tokio::test]
async fn a_port_that_comes_back_brings_no_old_table() {
    let gateway = |backend| GATEWAY.to_owned() + &route("moved", to(backend));
    let stage = Stage::new().await.with("routes.yaml", &hosts(MANY_HOSTS));
    let scene = stage.with("gateway.yaml", &gateway("v2")).start("delta").await;
    let address = scene.client.address(80);
    scene.folder.write("gateway.yaml", &GATEWAY.replace("port: 80", "port: 81"));
    while TcpStream::connect(address).await.is_ok() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    scene.folder.write("gateway.yaml", &gateway("v3"));
    let first_reply = loop {
        match scene.client.send("http://moved.test/").await {
            Ok(reply) => break reply,
            Err(_) => tokio::time::sleep(Duration::from_millis(1)).await,
        }
    };
    assert_eq!(first_reply.outcome(), "v3");
}

#[tokio::test]
async fn no_request_fails_while_listeners_and_the_number_of_shards_change_together() {
    let gateway = |shards, listeners: usize| {
        let listener = |number| {
            let hostname = if number == 0 { "*.test".into() } else { format!("{number}.example") };
            let tls = json!({"certificateRefs": [{"name": "edge"}]});
            json!({"name": name(number), "protocol": "HTTPS", "port": 443, "hostname": hostname, "tls": tls})
        };
        let listeners = Value::from_iter((0..listeners).map(listener));
        sharded(shards).replace("[{name: http, protocol: HTTP, port: 80}]", &listeners.to_string())
    };
    let secret = Certificate::new("edge", "*.test").secret("default");
    let stage = Stage::new().await.with("routes.yaml", &(hosts(MANY_HOSTS) + &secret));
    let scene = stage.with("gateway.yaml", &gateway(1, 1)).start("delta").await;
    let mut traffic = SteadyTraffic::reconnecting(&scene.client, ["https://a-0.test/ => v1".into()]).await;
    for shards in [64, 16, 4] {
        for listeners in 1..12 {
            scene.folder.write("gateway.yaml", &gateway(shards, listeners));
            // Or the edits would be read as one.
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        let marker = format!("shards-{shards}");
        scene.folder.write("gateway.yaml", &(gateway(shards, 1) + &route(&marker, to("v3"))));
        scene.client.wait_for(&format!("https://{marker}.test/ => v3")).await;
        traffic.confirm().await;
    }
}
