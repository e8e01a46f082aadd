//! Lua policies.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::scene::{GATEWAY, Stage, play, scripted_route, stamping};

#[tokio::test]
async fn targets_order_and_refusals() {
    const MANIFEST: &str = include_str!("manifests/lua.yaml");
    let scene = play(MANIFEST).await;

    let refusal = scene.run.diagnostic("EnvoyExtensionPolicy default/banned").await;
    let line = MANIFEST.lines().position(|line| line.ends_with("-- at fault")).unwrap() + 1;
    assert_eq!(refusal["line"], line);
    assert!(refusal["message"].as_str().unwrap().contains("getfenv"), "{refusal}");

    // An edit to a ConfigMap reaches every policy that names it, and a mended script opens its rule.
    let edited = MANIFEST.replace(r#":get("mark"))"#, r#":get("mark"):upper())"#).replace("getfenv(1)", "{}");
    scene.folder.write("manifest.yaml", &edited);
    scene.client.wait_for("http://refused.test/banned => v1 | sees x-trail: GATEWAY,SOUND").await;
}

#[tokio::test]
async fn each_gateway_has_its_mode() {
    play(include_str!("manifests/lua-modes.yaml")).await;
}

#[tokio::test]
async fn a_slow_script_delays_only_its_own_routes() {
    // The pattern backtracks until the sandbox runs out of time.
    const SLOW: &str = "function envoy_on_request() string.find(('a'):rep(200), ('a*'):rep(20) .. 'b') end";
    const POLICY: &str = "EnvoyExtensionPolicy default/slow";
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY);
    let scene = stage.with("old.yaml", &scripted_route("old", stamping("before"))).start("delta").await;

    scene.folder.write("slow.yaml", &scripted_route("slow", json!({"inline": SLOW})));
    scene.client.wait_for("http://slow.test/ => 500").await;
    scene.folder.write("old.yaml", &scripted_route("old", stamping("after")));
    scene.folder.write("new.yaml", &scripted_route("new", stamping("new")));
    scene.client.wait_for("http://old.test/ => v1 | sees x-stamp: after").await;
    scene.client.wait_for("http://new.test/ => v1 | sees x-stamp: new").await;
    assert_eq!(scene.run.diagnostics(POLICY), [] as [Value; 0], "the others waited for the slow verdict");

    assert_eq!(scene.run.diagnostic(POLICY).await["level"], "ERROR");
    scene.client.expect("http://slow.test/ => 500").await;
    scene.folder.remove("slow.yaml");
    scene.client.wait_for("http://slow.test/ => 404").await;
}

/// An entry of the sandbox's `requests.json`.
#[derive(Deserialize)]
struct Trial {
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<String>,
    context: Option<Value>,
    /// With a client certificate, which no listener can ask for.
    #[serde(default)]
    tls: bool,
    status: Option<u16>,
    /// Text in the response's head or body.
    has: Option<String>,
}

impl Trial {
    fn request(&self, host: &str) -> String {
        let method = if self.body.is_some() { "POST" } else { "GET" };
        let headers = self.headers.iter().map(|(name, value)| format!(" | {name}: {value}"));
        let options: String = headers.chain(self.body.iter().map(|body| format!(" | body {body}"))).collect();
        format!("{method} http://{host}.test/{options}")
    }
}

#[tokio::test]
async fn scripts_that_the_sandbox_accepts_work_in_envoy() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../lua/tests/cases");
    let read = |file: &str| fs::read_to_string(cases.join(file)).unwrap();
    let mut scripts: BTreeMap<String, Vec<Trial>> = serde_json::from_str(&read("requests.json")).unwrap();
    // That one calls a cluster of its own, which no policy can declare.
    scripts.retain(|file, _| file.starts_with("accept/") && file != "accept/http_call_authz.lua");
    assert!(scripts.len() > 20);

    let host = |file: &str| file.replace(['/', '_', '.'], "-");
    let routes = scripts.iter().map(|(file, trials)| {
        let context = trials[0].context.clone().unwrap_or(json!({}));
        scripted_route(&host(file), json!({"inline": read(file), "filterContext": context}))
    });
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY);
    let scene = stage.with("routes.yaml", &routes.collect::<String>()).start("delta").await;

    for (file, trials) in &scripts {
        for trial in trials.iter().filter(|trial| !trial.tls) {
            let reply = scene.client.send(&trial.request(&host(file))).await.unwrap();
            assert_eq!(reply.status, trial.status.unwrap_or(200), "{file}: {reply:?}");
            let text = format!("{:?} {}", reply.headers, reply.body.replace("\":\"", "\": \""));
            assert!(trial.has.as_ref().is_none_or(|wanted| text.contains(wanted)), "{file}: {text}");
        }
    }
    // Envoy logs a script's error and lets the request go on.
    let errors: Vec<_> = scene.run.log().into_iter().filter(|event| event["level"] == "ERROR").collect();
    assert_eq!(errors, [] as [Value; 0]);
}
