//! What comes of a script that throws, or that Envoy cannot load.

use serde_json::json;

use super::{KEY, hidden, logged};
use crate::scene::{GATEWAY, Stage, gateway_with, scripted_route, stamping};

#[tokio::test]
async fn a_handler_that_throws_closes_its_request_unless_it_fails_open() {
    let script = |code| json!({"inline": hidden(code)});
    let mut open = script("say('before') error('broken')");
    open["failOpen"] = true.into();
    let late = "function envoy_on_response(handle)\n  if handle:requestHeaders():getNumValues('x-key') > 2 then error('late') end\nend";
    let routes = [
        scripted_route("closed", script("local user\n\nsay('a' .. user)")),
        scripted_route("table", script("\nerror({})")),
        scripted_route("argument", script("\nhandle:headers():add(unseen(nil))")),
        scripted_route("buffered", script("handle:body() error('one\\ntwo')")),
        scripted_route("streamed", script("for _ in handle:bodyChunks() do error('broken') end")),
        scripted_route("open", open),
        scripted_route("late", json!({"inline": late})),
    ];
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY);
    let scene = stage.with("routes.yaml", &routes.concat()).start("delta").await;

    // The code that `hidden` is given starts on line 1.
    for (host, outcome, line) in [
        (
            "closed",
            "500",
            "main.lua:3: attempt to concatenate local 'user' (a nil value); the request gets 500",
        ),
        ("table", "500", "main.lua:2: error raised with a table"),
        ("argument", "500", "main.lua:2: bad argument #1 to 'add'"),
        ("buffered", "500", "main.lua:1: one two"),
        ("streamed", "500 | no content-type", "main.lua:1: broken"),
        ("open", "v1 | sees x-said: before", "main.lua:1: broken; the request goes on"),
        ("late", "v1", "main.lua:2: late; the response goes on"),
    ] {
        let more = if host == "late" { " | x-key: 2 | x-key: 3" } else { "" };
        scene
            .client
            .expect(&format!("POST http://{host}.test/ | body text | {KEY}{more} => {outcome}"))
            .await;
        scene.client.expect(&format!("POST http://{host}.test/ | body text => v1")).await;
        let logged = logged(&scene, &format!("EnvoyExtensionPolicy/default/{host}/spec.lua[0]: ")).await;
        assert!(logged.contains(line), "{logged}");
        assert_eq!(scene.run.envoy_stat(&format!("filter_chain.lua.policy.default.{host}.errors")).await, 1);
    }
    assert_eq!(scene.run.envoy_stat("filter_chain.lua.errors").await, 7);
}

#[tokio::test]
async fn the_lax_modes_close_too_and_what_cannot_load_stays_with_its_routes() {
    for mode in ["InsecureSyntax", "Disabled"] {
        let gateway = gateway_with(json!({"lua": {"validationType": mode}}));
        let inline = |name, text: &str| scripted_route(name, json!({"inline": text}));
        let routes = [
            inline("throws", "function envoy_on_request()\nerror('broken') end"),
            inline("yields", "function envoy_on_request() coroutine.yield() end"),
            inline("unloadable", "\nrequire('cjson')"),
            inline("endless", "while true do pcall(function() while true do end end) end"),
            inline(
                "free",
                "next, rawget = nil module('m', package.seeall) function _G.envoy_on_request(h) h:headers():add('x-os', jit.arch and io.type(io.stdout)) end",
            ),
        ];
        let stage = Stage::new().await.with("gateway.yaml", &gateway);
        let scene = stage.with("routes.yaml", &routes.concat()).start("delta").await;

        scene.client.wait_for("http://free.test/ => v1 | sees x-os: file").await;
        for host in ["throws", "yields", "unloadable", "endless"] {
            scene.client.expect(&format!("http://{host}.test/ => 500")).await;
        }
        assert!(logged(&scene, "/throws/").await.contains("main.lua:2: broken"));
        let refusal = scene.run.diagnostic("EnvoyExtensionPolicy default/unloadable").await.to_string();
        assert!(refusal.contains("this script: main.lua:2: module 'cjson' not found"), "{refusal}");

        scene.folder.write("new.yaml", &scripted_route("new", stamping("new")));
        scene.client.wait_for("http://new.test/ => v1 | sees x-stamp: new").await;
    }
}
