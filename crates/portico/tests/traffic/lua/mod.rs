//! Lua policies.

mod accepted;
mod confinement;
mod errors;
mod services;

use anyhow::Context;
use portico_testkit::eventually;
use serde_json::{Value, json};

use crate::scene::{GATEWAY, Scene, Stage, play, scripted_route, stamping};

/// The header on which a [`hidden`] script runs its code.
const KEY: &str = "x-key: sesame";

/// A script with `code` on its first line, where no check can follow it.
///
/// The code has `handle`; `say(text)`, which the backend gets in `x-said`; `call(backend)`; `unseen(value)`, which
/// gives the value back; and `get(value, key)`.
fn hidden(code: &str) -> String {
    format!(
        "local function attempt(handle, say, call, unseen, get) {code}
        end
        local function unseen(value) return select(2, pcall(error, value, 0)) end
        function envoy_on_request(handle)
          local sum = 0
          for digit in (handle:headers():get('x-key') or ''):gmatch('.') do sum = sum * 31 + digit:byte() end
          unseen({{ [true] = attempt, [false] = function() end }})[sum == 3389150648](
            unseen(handle),
            function(text) handle:headers():add('x-said', text) end,
            function(name)
              return handle:httpCall(name, {{ [':method'] = 'GET', [':path'] = '/', [':authority'] = 'a' }}, nil, 5000)
            end,
            unseen,
            function(value, key) return unseen(value)[unseen(key)] end)
        end"
    )
}

/// The first line that a script has logged with `text` in it.
async fn logged(scene: &Scene, text: &str) -> String {
    let find = || {
        let mut lines =
            scene.run.log().into_iter().filter_map(|event| Some(event["message"].as_str()?.to_owned()));
        lines.find(|line| line.starts_with("script log") && line.contains(text))
    };
    eventually(async || find().with_context(|| format!("no script has logged `{text}`"))).await
}

#[tokio::test]
async fn targets_order_and_refusals() {
    const MANIFEST: &str = include_str!("../manifests/lua.yaml");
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
    play(include_str!("../manifests/lua-modes.yaml")).await;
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
