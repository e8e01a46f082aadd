//! Config that passes Portico's checks and that Envoy still rejects.

use serde_json::{Value, json};

use crate::scene::{Scene, Stage, document, scripted_route, stamping};

#[tokio::test]
async fn a_script_that_compiles_but_does_not_load_over_delta() {
    let script = json!({"inline": "local json = require('cjson')\nfunction envoy_on_request() end"});
    only_the_faulty_policy_suffers("delta", "InsecureSyntax", script, "module 'cjson' not found").await;
}

#[tokio::test]
async fn a_script_that_was_never_checked_over_sotw() {
    let script = json!({"inline": "local mask = 1 & 2"});
    only_the_faulty_policy_suffers("sotw", "Disabled", script, "unexpected symbol near '&'").await;
}

/// All routes share one table, which Envoy takes or rejects whole.
async fn only_the_faulty_policy_suffers(xds_protocol: &str, mode: &str, faulty: Value, complaint: &str) {
    let save = |scene: &Scene, scripts: [&Value; 3]| scene.folder.write("routes.yaml", &routes(scripts));
    let (before, after) = (stamping("before"), stamping("after"));

    // At a cold start.
    let stage = Stage::new().await.with("gateway.yaml", &gateway(mode));
    let scene = stage.with("routes.yaml", &routes([&faulty, &before, &before])).start(xds_protocol).await;
    expect_blame(&scene, "first", complaint).await;
    scene.client.expect("http://first.test/ => 500").await;
    scene.client.expect("http://second.test/ => v1 | sees x-stamp: before").await;

    // After an edit that has a sound part too.
    save(&scene, [&faulty, &faulty, &after]);
    expect_blame(&scene, "second", complaint).await;
    scene.client.wait_for("http://sound.test/ => v1 | sees x-stamp: after").await;
    scene.client.wait_for("http://second.test/ => 500").await;

    // A new proxy has no earlier table to fall back on, and is never offered the faulty one.
    scene.run.crash_envoy().await;
    scene.client.wait_for("http://sound.test/ => v1 | sees x-stamp: after").await;
    scene.client.expect("http://first.test/ => 500").await;
    scene.client.expect("http://second.test/ => 500").await;
    let page = scene.run.ask_envoy("/stats?format=json&filter=rds.*update_rejected").await;
    let rejected = page["stats"].as_array().unwrap().iter().map(|table| table["value"].as_u64());
    assert_eq!(rejected.max(), Some(Some(0)));

    save(&scene, [&after, &after, &after]);
    scene.client.wait_for("http://first.test/ => v1 | sees x-stamp: after").await;
    scene.client.wait_for("http://second.test/ => v1 | sees x-stamp: after").await;
    assert_eq!(scene.run.diagnostics("EnvoyExtensionPolicy default/sound"), [] as [Value; 0]);
}

async fn expect_blame(scene: &Scene, policy: &str, complaint: &str) {
    let diagnostic = scene.run.diagnostic(&format!("EnvoyExtensionPolicy default/{policy}")).await;
    assert_eq!(diagnostic["code"], "rejected-by-envoy");
    assert_eq!(diagnostic["field"], "spec.lua[0]");
    assert!(diagnostic["message"].as_str().unwrap().contains(complaint), "{diagnostic}");
}

fn routes(scripts: [&Value; 3]) -> String {
    let named = ["first", "second", "sound"].into_iter().zip(scripts);
    named.map(|(name, script)| scripted_route(name, script.clone())).collect()
}

fn gateway(mode: &str) -> String {
    let parameters = json!({"group": "gateway.portico.dev", "kind": "EnvoyProxy", "name": "lax"});
    let spec = json!({
        "gatewayClassName": "portico",
        "infrastructure": {"parametersRef": parameters},
        "listeners": [{"name": "http", "protocol": "HTTP", "port": 80}],
    });
    document("gateway.networking.k8s.io/v1", "Gateway", "edge", spec)
        + &document(
            "gateway.portico.dev/v1alpha1",
            "EnvoyProxy",
            "lax",
            json!({"lua": {"validationType": mode}}),
        )
}
