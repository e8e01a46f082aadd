//! Ingresses become routes on the Gateway that their class shares, under steady traffic.

use std::process::Command;

use portico_testkit::SteadyTraffic;

use super::shorthand::{Ports, expand};
use crate::scene::{PORTICO, Stage};

const SURROUNDINGS: &str = "parameters: {gatewayRef: {namespace: default, name: edge}}
---
certificate: shop
for: shop.test
---
certificate: gateways
for: any.test
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  allowedListeners: {namespaces: {from: All}}
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: gateways}]}}";

const INGRESSES: &str = "ingress: shop
tls: shop
---
ingress: admin
annotations: {allowlist-source-range: 10.0.0.0/8}
paths: [shop.test/admin v1]";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_request_fails_and_no_guard_lapses_at_any_step() {
    let [surroundings, ingresses] = [SURROUNDINGS, INGRESSES].map(|it| expand(it, &Ports::new()));
    let stage = Stage::new().await.with("surroundings.yaml", &surroundings).with("old.yaml", &ingresses);
    let output = Command::new(PORTICO).arg("migrate").arg(stage.folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let witness = expand("ingress: witness", &Ports::new());
    let scene = stage.with("old.yaml", &format!("{ingresses}\n---\n{witness}")).start("delta").await;
    let cases = [
        "https://shop.test/ => v1 | certificate shop | has strict-transport-security",
        "https://shop.test/admin => 403",
        "http://shop.test/a => 308",
    ];
    let mut traffic = SteadyTraffic::reconnecting(&scene.client, cases.map(String::from)).await;

    // The objects arrive one by one, each with an Ingress that shows when it has taken effect.
    let (migrated, mut applied) = (String::from_utf8(output.stdout).unwrap(), String::new());
    for (step, object) in migrated.split("---\n").enumerate() {
        applied += &format!("---\n{object}");
        let marker = expand(&format!("ingress: step-{step}"), &Ports::new());
        scene.folder.write("new.yaml", &format!("{applied}---\n{marker}"));
        scene.client.wait_for(&format!("http://step-{step}.test/ => v1")).await;
        traffic.confirm().await;
    }
    scene.folder.remove("old.yaml");
    scene.client.wait_for("http://witness.test/ => 404").await;
    traffic.confirm().await;
}
