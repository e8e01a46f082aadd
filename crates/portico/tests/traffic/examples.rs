//! Each example does what its opening comment says.

use std::path::Path;
use std::process::Command;

use portico_testkit::{Client, Run};
use serde_json::{Value, json};

use crate::scene::PORTICO;

/// Also holds the example to a `check` with no diagnostics, not even warnings.
async fn run(example: &str, cases: &[&str]) -> (Run, Client) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(example);
    let check = Command::new(PORTICO).args(["check", "--format", "json"]).arg(&folder).output().unwrap();
    let report: Value = serde_json::from_slice(&check.stdout).unwrap();
    assert_eq!((check.status.code(), &report["diagnostics"]), (Some(0), &json!([])));

    let run = Run::start(PORTICO, &folder, &["--echo"]).await;
    let client = run.client();
    for case in cases {
        client.expect(case).await;
    }
    (run, client)
}

#[tokio::test]
async fn quickstart() {
    let cases = [
        "http://127.0.0.1:8080/ => storefront",
        "http://127.0.0.1:8080/api/orders => api | sees path /orders",
    ];
    run("quickstart", &cases).await;
}

#[tokio::test]
async fn tenant_guard() {
    let cases = [
        "http://127.0.0.1:8080/ => 403 | says unknown tenant",
        "http://127.0.0.1:8080/ | x-tenant-id: initech => 403",
        "http://127.0.0.1:8080/ | x-tenant-id: initech | x-tenant-id: acme => 403",
        "http://127.0.0.1:8080/ | x-tenant-id: acme => api",
        "http://127.0.0.1:8080/ | x-tenant-id: globex => api",
    ];
    run("tenant-guard", &cases).await;
}

#[tokio::test]
async fn lua_modules() {
    let cases = [
        r#"http://127.0.0.1:8080/orders => 403 | says {"title":"unknown tenant"}"#,
        "http://127.0.0.1:8080/reports | x-tenant-id: globex => 402",
        "http://127.0.0.1:8080/reports | x-tenant-id: acme => api | sees x-plan: gold",
    ];
    run("lua-modules", &cases).await;
}

#[tokio::test]
async fn tls() {
    let cases = [
        "http://shop.example.com:8080/cart => 301 | location: https://shop.example.com:8443/cart",
        "https://shop.example.com:8443/cart => shop | certificate throw-away",
    ];
    run("tls", &cases).await;
}

#[tokio::test]
async fn grpc() {
    let cases = [
        "GRPC http://127.0.0.1:8080/shop.Orders/Place => orders",
        "GRPC http://127.0.0.1:8080/shop.Orders/Search => search",
        "GRPC http://127.0.0.1:8080/shop.Stock/Count => grpc-12",
    ];
    run("grpc", &cases).await;
}

#[tokio::test]
async fn canary() {
    let (_run, client) = run("canary", &[]).await;
    let split = client.tally("http://127.0.0.1:8080/", 500).await;
    assert_eq!(split["shop-stable"] + split["shop-canary"], 500);
    assert!((15..=95).contains(&split["shop-canary"]), "{split:?}");
    assert_eq!(client.tally("http://127.0.0.1:8080/ | x-canary: always", 20).await["shop-canary"], 20);
}

#[tokio::test]
async fn policies() {
    let cases = [
        "http://127.0.0.1:8080/ => 401",
        "http://127.0.0.1:8080/ | x-api-key: sesame => api | sees x-client: acme",
        "http://127.0.0.1:8080/ | x-api-key: sesame => api",
        "http://127.0.0.1:8080/ | x-api-key: sesame => 429",
        "http://127.0.0.1:8080/ | x-api-key: swordfish => api",
    ];
    run("policies", &cases).await;
}

#[tokio::test]
async fn ingress() {
    let cases = [
        "http://shop.example.com/ => storefront",
        "http://shop.example.com/api/orders => api | sees path /orders",
        "http://shop.example.com/api/orders | x-canary: always => api-next | sees path /orders",
        "OPTIONS http://shop.example.com/api/orders | origin: https://app.example.com => 204",
    ];
    run("ingress", &cases).await;
}
