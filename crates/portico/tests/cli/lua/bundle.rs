//! `portico lua bundle`. The traffic tests serve the example's ConfigMap.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{HANDLER, folder, in_repository};
use crate::harness::{ENVOY, Running, finish, free_port, get};

fn bundle(path: &str, options: &str) -> String {
    let mut command = folder(&[]).command(&format!("lua bundle {path} {options}"));
    finish(command.current_dir(in_repository("")), "").exits(0).stdout
}

#[test]
fn the_example_is_up_to_date_and_passes_its_cases() {
    let example = in_repository("examples/lua-modules");
    assert_eq!(
        bundle("examples/lua-modules/guard", ""),
        fs::read_to_string(example.join("guard.yaml")).unwrap()
    );
    let mut test = folder(&[]).command("lua test guard/ --min-coverage 100 --edition 2");
    finish(test.current_dir(&example), "").exits(0);
}

#[test]
fn one_file_passes_strict_and_the_cases_of_its_folder() {
    let fixture = "crates/portico/tests/cli/lua/fixture";
    let cases = fs::read_to_string(in_repository(fixture).join("main.test.yaml")).unwrap();
    let folder = folder(&[("one.lua", &bundle(fixture, "--to lua")), ("one.test.yaml", &cases)]);
    folder
        .portico(&format!("lua test one.lua --envoy {}", ENVOY.display()))
        .exits(0)
        .prints("13 passed, 0 failed.");
}

#[test]
fn one_file_runs_under_portico_and_in_a_plain_envoy() {
    let main = "#!/usr/bin/env lua\nrequire('app')\n";
    let app = "local word, json = require('lib/word'), require 'json'
        function envoy_on_request(h) h:respond({[':status'] = '200'}, json.encode({word, require('lib.word')})) end";
    let word = "loads = (loads or 0) + 1\nreturn ... .. require('bit').bor(loads, 4) -- no line break";
    let folder = folder(&[("src/main.lua", main), ("src/app/init.lua", app), ("src/lib/word.lua", word)]);
    let script = folder.portico("lua bundle src --to lua").exits(0).stdout;
    const REPLY: &str = r#"["lib.word5","lib.word5"]"#;

    let policy = json!({
        "apiVersion": "gateway.portico.dev/v1alpha1", "kind": "EnvoyExtensionPolicy", "metadata": {"name": "one"},
        "spec": {
            "targetRefs": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": "api"}],
            "lua": [{"inline": script}],
        },
    });
    folder.write("policy.json", &policy.to_string());
    fs::copy(in_repository("examples/tenant-guard/api.yaml"), folder.path().join("api.yaml")).unwrap();
    get(&folder.serve("--echo").url("/")).prints(REPLY);

    let port = free_port();
    let filter = |name: &str, mut config: serde_json::Value| {
        config["@type"] = format!("type.googleapis.com/envoy.extensions.filters.{name}").into();
        json!({"name": name, "typed_config": config})
    };
    let filters = [
        filter("http.lua.v3.Lua", json!({"default_source_code": {"inline_string": script}})),
        filter("http.router.v3.Router", json!({})),
    ];
    let manager = json!({"stat_prefix": "plain", "route_config": {}, "http_filters": filters});
    let listener = json!({
        "address": {"socket_address": {"address": "127.0.0.1", "port_value": port}},
        "filter_chains": [{"filters": [filter("network.http_connection_manager.v3.HttpConnectionManager", manager)]}],
    });
    let config = json!({"static_resources": {"listeners": [listener]}}).to_string();
    let envoy =
        Running::start(Command::new(&*ENVOY).args(["--disable-hot-restart", "--config-yaml", &config]));
    envoy.until_status(&format!("http://127.0.0.1:{port}/"), 200);
    get(&format!("http://127.0.0.1:{port}/")).prints(REPLY);
}

#[test]
fn a_config_map_is_named_and_readable() {
    let folder =
        folder(&[("My_Guard/main.lua", "\u{feff}require('a.b') \r\n"), ("My_Guard/a/b.lua", "\treturn 1")]);
    folder.portico("lua bundle My_Guard").exits(0).prints(
        "  name: my-guard\ndata:\n  main.lua: |\n    require('a.b') \n  a.b.lua: |2-\n    \treturn 1\n",
    );
    folder
        .portico("lua bundle My_Guard --name a --namespace b")
        .exits(0)
        .prints("  name: a\n  namespace: b\n");
    folder.portico("lua bundle My_Guard --name A").exits(2).complains("`metadata.name` is not valid");
    folder
        .portico("lua bundle My_Guard --namespace a.b")
        .exits(2)
        .complains("`metadata.namespace` is not valid");
    folder.portico("lua bundle My_Guard --to lua --name a").exits(2);
    folder.portico("lua bundle .").exits(2).complains("cannot read ./main.lua");
}

#[test]
fn what_cannot_be_bundled_prints_nothing() {
    let large = format!("--{}", "x".repeat(1 << 20));
    for (files, options, complaint) in [
        (&[("a b.lua", "")][..], "--name a", "`a b.lua` cannot be the key of a ConfigMap"),
        (
            &[("a/b.lua", ""), ("a.b.lua", "")],
            "--name a",
            "./a/b.lua and ./a.b.lua are both the module `a.b`",
        ),
        (&[("a.lua", &*large)], "--name a", "its largest file is ./a.lua"),
        (&[("a.lua", &*large)], "--to lua", "the limit is 1 MiB"),
        (&[("a.lua", "end, function()")], "--to lua", "./a.lua:1"),
    ] {
        let folder = folder(&[files, &[("main.lua", HANDLER)]].concat());
        let refused = folder.portico(&format!("lua bundle . {options}")).exits(1);
        assert_eq!(refused.complains(complaint).stdout, "");
    }
}
