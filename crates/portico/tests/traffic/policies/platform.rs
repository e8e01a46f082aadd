//! What a Gateway's owner decides: whose each hostname is, and patches.

use serde_json::json;

use super::plain_route;
use crate::scene::{Stage, gateway_with};

#[tokio::test]
async fn a_hostname_is_served_only_from_its_owners_namespaces() {
    let stage = Stage::new().await;
    let service = stage.backends[1].service("rival", "v2");
    let scene = stage.with("rival.yaml", &service).play(include_str!("../manifests/owners.yaml")).await;
    assert_eq!(scene.run.diagnostic("HTTPRoute rival/thief").await["code"], "hostname-not-allowed");
    assert_eq!(scene.run.diagnostic("HTTPRoute default/shared").await["code"], "rule-shadowed");
}

#[tokio::test]
async fn a_patch_holds_beside_one_that_fails_and_one_that_envoy_refuses() {
    let patch = |kind: &str, path: &str, value| {
        let operation = json!({"op": "add", "path": path, "value": value});
        json!({"type": format!("type.googleapis.com/envoy.config.{kind}"), "name": "*", "operation": operation})
    };
    let patches = json!([
        patch(
            "route.v3.RouteConfiguration",
            "/response_headers_to_add",
            json!([{"header": {"key": "x-patched", "value": "yes"}}])
        ),
        patch("listener.v3.Listener", "/no_such_field", json!(1)),
        patch("cluster.v3.Cluster", "/connect_timeout", json!("0s")),
    ]);
    let manifest = gateway_with(json!({"jsonPatches": patches})) + &plain_route("shop");
    let scene = Stage::new().await.with("manifest.yaml", &manifest).start("delta").await;
    scene.client.wait_for("http://shop.test/ => v1 | x-patched: yes").await;
    let faults = scene.run.diagnostics("EnvoyProxy default/settings");
    let fields = Vec::from_iter(faults.iter().map(|fault| &fault["field"]));
    assert_eq!(fields, ["spec.jsonPatches[1]", "spec.jsonPatches[2]"]);
}
