//! What a `Strict` script cannot do in Envoy, however well it hides the attempt from the check.

use std::fs;
use std::os::unix::fs::symlink;

use portico_testkit::Folder;
use serde_json::{Value, json};

use super::{KEY, hidden, logged};
use crate::scene::{GATEWAY, Scene, Stage, gateway_with, policy, route, scripted_route};

/// Serves each piece of code on a host of its own, and holds it to its outcome.
async fn try_all(stage: Stage, attempts: &[(&str, &str)]) -> Scene {
    let backends = json!([{"name": "given", "backendRef": {"name": "v2", "port": 80}}]);
    let routes = attempts.iter().enumerate().map(|(index, (code, _))| {
        scripted_route(&format!("try{index}"), json!({"inline": hidden(code), "backends": backends}))
    });
    let scene = stage.with("attempts.yaml", &String::from_iter(routes)).start("delta").await;
    expect_all(&scene, attempts).await;
    scene
}

async fn expect_all(scene: &Scene, attempts: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (index, (code, outcome)) in attempts.iter().enumerate() {
        let host = format!("http://try{index}.test/");
        // The first shows that the check passed the script, and the last that the proxy lives.
        let expected = outcome.strip_prefix("throws ").map_or(*outcome, |_| "500");
        for case in
            [format!("{host} => v1"), format!("{host} | {KEY} => {expected}"), format!("{host} => v1")]
        {
            failures
                .extend(scene.client.try_case(&case).await.err().map(|error| format!("{code}\n{error:#}")));
        }
        if let Some(message) = outcome.strip_prefix("throws ").filter(|_| failures.is_empty()) {
            let line = logged(scene, &format!("/try{index}/")).await;
            assert!(line.contains(message), "{code}\n{line}");
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

async fn plain_stage() -> Stage {
    Stage::new().await.with("gateway.yaml", GATEWAY)
}

#[tokio::test]
async fn nothing_leads_out_of_the_script() {
    let attempts = [
        (
            r#"for name in ("io debug jit ffi package load loadstring loadfile dofile getfenv setfenv newproxy module"):gmatch("%S+") do
                 assert(get(_G, name) == nil, name)
               end"#,
            "v1",
        ),
        (
            r#"local names = {} for name in pairs(unseen(os)) do names[#names + 1] = name end
            table.sort(names) say(table.concat(names, " "))"#,
            "v1 | sees x-said: clock date difftime time",
        ),
        (r#"get(os, "execute")("true")"#, "throws attempt to call"),
        (
            r#"say(type(get(string, "dump")) .. type(get("", "dump")) .. type(get(require("string"), "dump")))"#,
            "v1 | sees x-said: nilnilnil",
        ),
        (r#"say(type(get(require("os"), "execute")))"#, "v1 | sees x-said: nil"),
        (
            r#"for name in ("ffi io debug jit jit.util package _G string.buffer"):gmatch("%S+") do
                 assert(not pcall(get(_G, "require"), name), name)
               end"#,
            "v1",
        ),
        // Envoy keeps an object's methods in its metatable.
        (
            r#"local headers = handle:headers()
            say(type(getmetatable(handle)) .. type(get(handle, "__gc")) .. type(get(handle, "__index")) .. type(get(headers, "__gc")))"#,
            "v1 | sees x-said: nilnilnilnil",
        ),
        (r#"say(type(getmetatable(1LL)))"#, "v1 | sees x-said: nil"),
        // The checks must not run on what the script can replace.
        (
            r#"string.sub, string.find, type, ipairs = math.random, math.random, os.clock, os.clock
            pcall(function() handle:streamInfo():dynamicMetadata():set(unseen("envoy.lb"), "a", "b") end)
            handle:headers():add("x-said", tostring(handle:streamInfo():dynamicMetadata():get("envoy.lb") or "unset"))"#,
            "v1 | sees x-said: unset",
        ),
        (
            r#"handle:streamInfo():dynamicMetadata():set(unseen("envoy.lb"), "a", "b")"#,
            "throws `envoy.` are reserved",
        ),
        (
            r#"handle:streamInfo():dynamicMetadata():set(unseen("portico.lua"), "a", "b")"#,
            "throws `portico.` are reserved",
        ),
        (
            r#"handle:streamInfo():filterState():set(unseen("envoy.network.upstream_server_name"), "envoy.string", "a")"#,
            "throws are reserved",
        ),
        (
            r#"handle:streamInfo():filterState():set("team.mark", "envoy.string", "a")
            handle:stats():gauge("envoy.level"):set(2)
            say(handle:streamInfo():filterState():get("team.mark"))"#,
            "v1 | sees x-said: a",
        ),
        (r#"get(handle, "setUpstreamOverrideHost")(handle, "127.0.0.1:1")"#, "throws attempt to call"),
        (r#"say(call("given")[":status"])"#, "v1 | sees x-said: 200"),
        (r#"call(unseen("portico-xds"))"#, "throws `backends` has no 'portico-xds'"),
    ];
    let scene = try_all(plain_stage().await, &attempts).await;

    // A route update hands the same Lua states to new filters.
    scene.folder.write("later.yaml", &scripted_route("later", json!({"inline": hidden("")})));
    scene.client.wait_for("http://later.test/ => v1").await;
    expect_all(&scene, &attempts).await;
}

#[tokio::test]
async fn a_scripts_own_coroutines_do_not_touch_envoys() {
    const REFUSED: &str = "throws is called from a coroutine of the script's own";
    try_all(
        plain_stage().await,
        &[
            (r#"for _ = 1, 2 do coroutine.resume(coroutine.create(function() call("given") end)) end"#, "v1"),
            (r#"coroutine.wrap(function() call("given") end)()"#, REFUSED),
            (r#"coroutine.wrap(function() handle:body() end)()"#, REFUSED),
            (r#"coroutine.wrap(function() handle:trailers() end)()"#, REFUSED),
            (r#"coroutine.wrap(handle:bodyChunks())()"#, REFUSED),
            (r#"coroutine.wrap(function() handle:respond({[":status"] = "200"}) end)()"#, REFUSED),
            (r#"get(coroutine, "yield")()"#, "throws unexpected yield"),
            // This leaves its handler's coroutine suspended for good, and wakes that of the request before.
            (
                r#"local last = _G.kept _G.kept = coroutine.running()
            handle:respond({[":status"] = "201"}, last and select(2, coroutine.resume(last)) or "first")"#,
                "201",
            ),
            // Envoy would tie these objects to a coroutine that is then collected.
            (
                r#"local names = coroutine.wrap(function()
              coroutine.wrap(function() handle:streamInfo():dynamicMetadata() end)()
              for name in pairs(handle:headers()) do coroutine.yield(name) end
            end)
            local count = 0
            for name in names do count = count + (name == "x-key" and 1 or 0) end
            names = nil collectgarbage() collectgarbage()
            say(count .. handle:streamInfo():protocol())"#,
                "v1 | sees x-said: 1HTTP/1.1",
            ),
        ],
    )
    .await
    .client
    .wait_for(&format!("http://try7.test/ | {KEY} => 201 | says cannot resume a handler's coroutine"))
    .await;
}

/// Each of these ends an Envoy that runs it bare, has it read freed memory, or splits a response.
#[tokio::test]
async fn no_call_crashes_the_proxy() {
    const KEY_DER: &str =
        "handle:base64Decode('MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE=')";
    const TOO_LONG: &str = "throws a length that its string does not have";
    let verify = format!(
        "handle:verifySignature('sha256', handle:importPublicKey({KEY_DER}, 44):get(), 'a', 1, 'b', 2^30)"
    );
    try_all(
        plain_stage().await,
        &[
            (
                "local function deeper() return (('a'):gsub('a', deeper)) end deeper()",
                "throws stack overflow",
            ),
            ("local function deeper() coroutine.wrap(deeper)() end deeper()", "throws stack overflow"),
            ("handle:importPublicKey('a', 2^30)", TOO_LONG),
            (
                "handle:respond({[':status'] = 200, ['x-a'] = {'a\\r\\nforged: 1'}})",
                "200 | no forged | x-a: a  forged: 1",
            ),
            (&verify, TOO_LONG),
            (
                "local t = {} t.t = t handle:streamInfo():dynamicMetadata():set('a', 'b', t)",
                "throws nested too deeply",
            ),
            (
                "local seen = ''
            for name in pairs(handle:headers()) do
              handle:requestHeaders():remove('x-key')
              seen = name == 'x-key' and name or seen
            end
            say(seen)",
                "v1 | sees x-said: x-key | sees no x-key",
            ),
        ],
    )
    .await;
}

#[tokio::test]
async fn what_does_not_end_is_stopped() {
    const STOPPED: &str = "throws ran for too long";
    try_all(plain_stage().await, &[
        ("while true do end", STOPPED),
        ("repeat until false", STOPPED),
        ("for _ = 1, math.huge do end", STOPPED),
        ("::again:: goto again", STOPPED),
        ("local function again() return again() end again()", STOPPED),
        ("local function fork(depth) return depth > 0 and fork(depth - 1) and fork(depth - 1) or true end fork(80)", STOPPED),
        ("while true do pcall(function() while true do end end) end", STOPPED),
        ("pcall(function() while true do end end)", STOPPED),
        ("xpcall(function() while true do end end, function() while true do end end)", STOPPED),
        ("coroutine.resume(coroutine.create(function() while true do end end))", STOPPED),
        ("while true do handle:headers():get('x') local _ = ('x'):rep(1e4):upper() end", STOPPED),
        (r#"while true do pcall(call, "given") end"#, STOPPED),
        (r#"while true do call("given") end"#, "throws more than 100 calls"),
        // None of these hides a loop from the counter, or gives the script its name.
        ("local meter_, text = {1e300}, '\\'--[[' --[==[ ]] ' ]==] local _ = [=[ \" ]=] while text do end", STOPPED),
        ("local sum = 0 for turn = 1, 5e6 do sum = sum + turn % 2 end say(sum)", "v1 | sees x-said: 2500000"),
    ])
    .await;
}

#[tokio::test]
async fn a_script_cannot_lead_a_request_past_another_routes_guard() {
    let rule = |name, backend| json!({"name": name, "matches": [{"path": {"value": format!("/{name}")}}], "backendRefs": [{"name": backend, "port": 80}]});
    let turn =
        r#"handle:headers():replace(":path", "/vault") handle:headers():replace(":authority", "vault.test")"#;
    let clear = format!(r#"{turn} get(handle, "clearRouteCache")(handle)"#);
    let deny = json!({"inline": "function envoy_on_request(h) h:respond({[':status'] = '403'}) end"});
    let vault = route("vault", json!([rule("vault", "v3")])) + &policy("vault", None, deny);
    let stage = plain_stage().await.with("vault.yaml", &vault);

    let scene = try_all(stage, &[(turn, "v1 | sees path /vault"), (&clear, "throws attempt to call")]).await;
    scene.client.expect("http://vault.test/vault => 403").await;
}

#[tokio::test]
async fn no_part_of_a_body_passes_for_another_request() {
    let attempts = [
        "handle:body() handle:headers():replace('Content-Length', 0)",
        "handle:body() handle:headers():add('content-length\\0x', '0') handle:headers():add('transfer-encoding', 'gzip')",
        "for chunk in handle:bodyChunks() do chunk:setBytes((chunk:getBytes(0, chunk:length()):gsub('e', 'e!'))) end",
    ];
    let scene = try_all(plain_stage().await, &attempts.map(|code| (code, "v1"))).await;
    for (index, body) in ["whole", "whole", "whole!"].into_iter().enumerate() {
        let request = format!("POST http://try{index}.test/ | {KEY} | body whole");
        scene
            .client
            .expect(&format!("{request} => v1 | sees body {body} | sees transfer-encoding: chunked"))
            .await;
    }
}

#[tokio::test]
async fn policies_share_no_globals() {
    let script = "function envoy_on_request(handle)
      count, string.count = (count or 0) + 1, (string.count or 0) + 1
      handle:headers():add('x-count', count .. ' ' .. string.count)
    end";
    let routes = ["a", "b"].map(|name| scripted_route(name, json!({"inline": script}))).concat();
    let scene = plain_stage().await.with("routes.yaml", &routes).start("delta").await;

    // One connection stays with one worker.
    let mut connection = scene.client.connect(&"http://a.test/".parse().unwrap()).await.unwrap();
    for (host, count) in [("a", "1 1"), ("a", "2 2"), ("b", "1 1"), ("a", "3 3")] {
        let reply = connection.send(&format!("http://{host}.test/").parse().unwrap()).await.unwrap();
        assert_eq!(reply.seen.unwrap().headers["x-count"], count);
    }
}

#[tokio::test]
async fn only_what_is_granted_can_be_read() {
    let folder = Folder::default();
    let (granted, other) = (folder.path().join("granted"), folder.path().join("granted-not"));
    for path in [&granted.join("lib"), &other] {
        fs::create_dir_all(path).unwrap();
    }
    fs::write(granted.join("list"), "ann\nbob\n").unwrap();
    fs::write(
        granted.join("lib/shared.lua"),
        "return { word = type(_G[('oi'):reverse()].popen), spin = function() while true do end end }",
    )
    .unwrap();
    fs::write(other.join("key"), "hidden").unwrap();
    symlink(other.join("key"), granted.join("link")).unwrap();
    let strict = json!({"allowedPaths": [granted], "allowedEnvVars": ["PATH"]});
    let stage =
        Stage::new().await.with("gateway.yaml", &gateway_with(json!({"lua": {"strictValidation": strict}})));

    const REFUSED: &str = "throws `allowedPaths` does not grant";
    let read = |path: &str| {
        format!("say(io.open(unseen({})):read('*l'))", Value::from(format!("{}/{path}", granted.display())))
    };
    let remove = format!("os.remove(unseen({}))", json!(other.join("key")));
    let finalizer = format!("say(type(get(io.open({}), '__gc')))", json!(granted.join("list")));
    try_all(
        stage,
        &[
            (&read("list"), "v1 | sees x-said: ann"),
            (&read("link"), REFUSED),
            (&read("../granted-not/key"), REFUSED),
            (&read("list").replace("granted/list", "granted-not/key"), REFUSED),
            (&remove, REFUSED),
            (&finalizer, "v1 | sees x-said: nil"),
            ("say(type(os.getenv('PATH')))", "v1 | sees x-said: string"),
            ("os.getenv(unseen('HOME'))", "throws `allowedEnvVars` does not list 'HOME'"),
            ("say(require(unseen('lib.shared')).word)", "v1 | sees x-said: nil"),
            ("require(unseen('lib.shared')).spin()", "throws shared.lua:1: the script was stopped"),
        ],
    )
    .await;
    assert!(other.join("key").exists());
}
