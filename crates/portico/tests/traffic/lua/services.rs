//! Modules, JSON, backends and secret values.

use serde_json::json;

use super::{KEY, hidden, logged};
use crate::scene::{GATEWAY, Stage, play, scripted_route, stamping};

#[tokio::test]
async fn modules_backends_and_namespaces() {
    let scene = play(include_str!("../manifests/lua-services.yaml")).await;
    let line = logged(&scene, "/modules/").await;
    assert!(line.contains("policy.roles.lua:4: no such role"), "{line}");
}

#[tokio::test]
async fn a_secret_reaches_the_script_and_no_log() {
    let secret = |value| {
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}, "stringData": {"token": value}}).to_string()
    };
    let code = "local token = handle:filterContext():get('apiKey')
        _G.first = _G.first or token
        handle:headers():logWarn('the key is ' .. token .. ' or ' .. handle:base64Escape(token))
        handle:logWarn(require('json').encode(token))
        if handle:headers():get('x-throw') then error('wrong: ' .. token) end
        say(_G.first:match('%S+'))";
    let from = json!([{"name": "apiKey", "secretKeyRef": {"name": "keys", "key": "token"}}]);
    let route = scripted_route("keyed", json!({"inline": hidden(code), "filterContextFrom": from}));
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY).with("secret.yaml", &secret("first-value"));
    let scene = stage.with("route.yaml", &route).start("delta").await;

    scene.client.expect(&format!("http://keyed.test/ | {KEY} => v1 | sees x-said: first-value")).await;
    // What the script has kept of the old value goes with it.
    scene.folder.write("secret.yaml", &secret("second-value\nthird-value\n"));
    scene.client.wait_for(&format!("http://keyed.test/ | {KEY} => v1 | sees x-said: second-value")).await;
    scene.client.expect(&format!("http://keyed.test/ | {KEY} | x-throw: 1 => 500")).await;

    assert!(logged(&scene, "the key is").await.contains("[redacted] or [redacted]"));
    assert!(logged(&scene, "wrong: ").await.contains("wrong: [redacted]"));
    let log = json!(scene.run.log()).to_string();
    assert!(!log.contains("-value") && !log.contains("c2Vjb25kLXZhbHVl"), "{log}");

    scene.folder.remove("secret.yaml");
    scene.client.wait_for("http://keyed.test/ => 500").await;
}

#[tokio::test]
async fn a_context_that_envoy_cannot_read_closes_only_its_own_routes() {
    let with_depth = |name, depth| {
        let mut script = stamping("ran");
        script["filterContext"] = (0..depth).fold(json!("leaf"), |inner, _| json!({"a": inner}));
        scripted_route(name, script)
    };
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY);
    let scene = stage
        .with("routes.yaml", &(with_depth("deepest", 24) + &with_depth("deeper", 40)))
        .start("delta")
        .await;
    scene.client.expect("http://deepest.test/ => v1 | sees x-stamp: ran").await;
    scene.client.expect("http://deeper.test/ => 500").await;
    assert_eq!(scene.run.diagnostic("EnvoyExtensionPolicy default/deeper").await["code"], "invalid-value");
}
