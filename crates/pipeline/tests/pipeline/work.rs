//! Work follows the change: which steps run again, and what is pushed.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc;

use portico_api::{GATEWAY_API_GROUP, Kind, Object};
use portico_compiler::Settings;
use portico_model::{PortId, ProxyId, Shards};
use portico_pipeline::{Binder, Output, Pipeline};
use serde_json::{Value, json};

use crate::documents::{ingress, key_pair, lua_policy, object, route, site, slice, target, with_spec};
use crate::rig::Rig;

fn rig() -> Rig {
    Rig::settled(site(&["a", "b", "c"]))
}

fn pushed(output: &Output) -> Vec<String> {
    let resources = output.updates.values().flatten().flat_map(|update| &update.put);
    resources.map(|resource| resource.r#type.to_string()).collect()
}

fn steps(output: &Output) -> String {
    let run = output.steps_run.iter().filter(|(_, count)| **count > 0);
    run.map(|(step, count)| format!("{step}:{count}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_endpoint_change_recompiles_no_route_and_pushes_one_assignment() {
    let output = rig().put(slice("a", "127.0.0.2"));
    assert_eq!(steps(&output), "encode-endpoints:1 endpoints:1");
    assert_eq!(pushed(&output), ["endpoints"]);
}

#[test]
fn a_new_certificate_pushes_one_secret() {
    let output = rig().put(object(Kind::Secret, "cert", key_pair("*.test")));
    assert_eq!(steps(&output), "certificate:1 encode-secret:1 gateway:1 key pair:1");
    assert_eq!(pushed(&output), ["secret"]);
}

#[test]
fn a_route_edit_encodes_only_its_hosts() {
    let output = rig().put(route("a", "/new"));
    assert_eq!(output.steps_run["encode-host"], 2, "one on each port");
    assert_eq!(pushed(&output), ["routes", "routes"]);
}

#[test]
fn an_ingress_touches_only_its_host_and_its_endpoints_and_certificate_no_rule() {
    let shared = with_spec(Kind::IngressClassParameters, "nginx", json!({"gatewayRef": {"name": "edge"}}));
    let others = site(&["a", "b", "c"]).into_iter().filter(|object| !object.id().kind.is_route());
    let mut rig = Rig::settled(others.chain([shared]).chain(["a", "b", "c"].map(|name| ingress(name, "/"))));

    rig.put(ingress("a", "/old"));
    let output = rig.put(ingress("a", "/new"));
    assert_eq!((output.steps_run["site"], output.steps_run["encode-host"]), (1, 1), "port 80 only redirects");
    assert_eq!(pushed(&output), ["routes"]);
    assert_eq!(steps(&rig.put(slice("a", "127.0.0.2"))), "encode-endpoints:1 endpoints:1");
    assert_eq!(pushed(&rig.put(object(Kind::Secret, "cert", key_pair("*.test")))), ["secret"]);
}

#[test]
fn a_table_holds_a_script_once_and_only_while_a_rule_runs_it() {
    let mut rig = rig();
    let mut copies = |target: &str, name: &str| {
        let targets = json!([{"group": "gateway.networking.k8s.io", "kind": target, "name": name}]);
        let spec = json!({"targetRefs": targets, "lua": [{"inline": "-- marker"}]});
        rig.pipeline.compiler_mut().put(with_spec(Kind::EnvoyExtensionPolicy, "shared", spec));
        rig.settle();
        let bodies = rig.pipeline.resources().map(|(_, resource)| resource.body.to_vec());
        bodies.map(|body| String::from_utf8_lossy(&body).matches("-- marker").count()).sum::<usize>()
    };
    assert_eq!(copies("Gateway", "edge"), 2, "one on each port");
    assert_eq!(copies("HTTPRoute", "a"), 2);
    assert_eq!(copies("HTTPRoute", "absent"), 0);
}

#[test]
fn a_script_changes_no_listener() {
    let mut rig = rig();
    for source in ["-- first", "-- second", "refuse me"] {
        rig.pipeline.compiler_mut().put(lua_policy("a", source));
        let mut pushed: Vec<_> = rig.settle().iter().flat_map(pushed).collect();
        pushed.retain(|r#type| r#type != "cluster" && r#type != "endpoints");
        pushed.dedup();
        assert_eq!(pushed, ["routes"], "{source}");
    }
}

fn large_site(routes: usize) -> Rig {
    let names: Vec<_> = (0..routes).map(|index| format!("r{index}")).collect();
    Rig::new(site(&names.iter().map(String::as_str).collect::<Vec<_>>()))
}

/// Without the rig's checks, which go through every resource.
fn apply(rig: &mut Rig, objects: impl IntoIterator<Item = Object>) -> Output {
    objects.into_iter().for_each(|object| rig.pipeline.compiler_mut().put(object));
    rig.pipeline.run()
}

fn edge(listeners: Value) -> Object {
    let allowed = json!({"namespaces": {"from": "Same"}});
    let spec = json!({"gatewayClassName": "portico", "allowedListeners": allowed, "listeners": listeners});
    with_spec(Kind::Gateway, "edge", spec)
}

/// A ListenerSet of `edge` for `{name}.example`, with its certificate and a route.
fn tenant(name: &str, key_pair: &Value) -> [Object; 3] {
    let (hostname, tls) = (format!("{name}.example"), json!({"certificateRefs": [{"name": name}]}));
    let listener =
        json!({"name": "https", "port": 443, "protocol": "HTTPS", "hostname": hostname, "tls": tls});
    [
        with_spec(Kind::ListenerSet, name, json!({"parentRef": {"name": "edge"}, "listeners": [listener]})),
        object(Kind::Secret, name, key_pair.clone()),
        with_spec(Kind::HttpRoute, name, json!({"parentRefs": [target("ListenerSet", name)]})),
    ]
}

#[test]
fn the_work_for_a_change_does_not_grow_with_the_other_routes() {
    let work = |routes| {
        let mut rig = large_site(routes);
        let tls = json!({"certificateRefs": [{"name": "cert"}]});
        let listeners = json!([{"name": "https", "port": 443, "protocol": "HTTPS", "tls": tls}]);
        let selectors = json!([{"group": GATEWAY_API_GROUP, "kind": "HTTPRoute", "matchLabels": {}}]);
        let on_all = json!({"targetSelectors": selectors, "lua": [{"inline": "-- all"}]});
        let on_all = with_spec(Kind::EnvoyExtensionPolicy, "all", on_all);
        for (_, check) in apply(&mut rig, [edge(listeners), on_all]).checks_wanted {
            rig.answer(check);
        }
        rig.pipeline.run();

        let moved = apply(&mut rig, [slice("r0", "127.0.0.2")]);
        let resources = moved.updates.values().flatten().flat_map(|update| &update.put);
        let bytes: usize = resources.map(|resource| resource.body.size()).sum();
        let changes = [
            vec![route("new", "/")],
            vec![route("r0", "/new")],
            vec![lua_policy("r0", "--")],
            vec![with_spec(Kind::Service, "r0", json!({"ports": [{"port": 81}]}))],
            vec![object(Kind::Secret, "cert", key_pair("*.test"))],
            tenant("shop", &key_pair("shop.example")).into(),
        ];
        (bytes, steps(&moved), changes.map(|change| steps(&apply(&mut rig, change))))
    };
    let few = work(100);
    assert!(few.0 > 0 && few.2.iter().all(|steps| !steps.is_empty()), "{few:?}");
    assert_eq!(few, work(1000));
}

#[test]
fn a_new_route_pushes_one_small_table_for_each_sharded_port() {
    let tables = |shards| {
        let settings = Settings { route_shards: Shards::new(shards).unwrap(), ..Settings::files() };
        let names: Vec<_> = (0..1000).map(|index| format!("r{index}")).collect();
        let mut rig = Rig::with_settings(settings, site(&Vec::from_iter(names.iter().map(String::as_str))));
        rig.pipeline.run();
        let output = apply(&mut rig, [route("new", "/")]);
        let resources = output.updates.values().flatten().flat_map(|update| &update.put);
        resources.map(|table| table.body.size()).collect::<Vec<_>>()
    };
    let (whole, sharded) = (tables(1), tables(64));
    assert_eq!((whole.len(), sharded.len()), (2, 2));
    assert!(sharded.iter().zip(&whole).all(|(part, whole)| part * 20 < *whole), "{sharded:?} of {whole:?}");
}

#[test]
fn the_work_for_a_listener_set_does_not_grow_with_the_other_sets() {
    let pair = key_pair("*.example");
    let work = |sets: usize| {
        let mut rig = Rig::new([edge(json!([{"name": "http", "port": 80, "protocol": "HTTP"}]))]);
        apply(&mut rig, (0..sets).flat_map(|index| tenant(&format!("t{index}"), &pair)));
        let added = apply(&mut rig, tenant("new", &pair));
        assert_eq!((added.steps_run["listener set"], added.steps_run["host"]), (1, 2));
        rig.pipeline.compiler_mut().remove(tenant("t0", &pair)[1].id());
        [steps(&added), steps(&rig.pipeline.run())]
    };
    assert_eq!(work(3), work(100));
}

#[test]
fn a_new_listener_reruns_no_route_that_names_another() {
    let listener = |name, port| json!({"name": name, "port": port, "protocol": "HTTP"});
    let spec = json!({"parentRefs": [{"name": "edge", "sectionName": "old"}]});
    let mut rig = Rig::settled([edge(json!([listener("old", 80)])), with_spec(Kind::HttpRoute, "a", spec)]);
    let run = rig.put(edge(json!([listener("new", 81), listener("old", 80)]))).steps_run;
    assert_eq!((run.get("route parents"), run.get("placement"), run["host"]), (None, None, 1));
}

#[test]
fn no_change_no_push() {
    let mut rig = rig();
    assert_eq!(steps(&rig.put(route("a", "/"))), "");
    assert!(rig.put(slice("unused", "127.0.0.2")).updates.is_empty());
    assert_eq!(rig.put(route("a", "/new")).updates.len(), 1);
    assert!(rig.put(route("a", "/new/")).updates.is_empty(), "the same prefix, written another way");
}

#[test]
fn a_port_is_bound_once_and_released_before_another_gateway_takes_it() {
    struct Recorder(mpsc::Sender<String>);
    impl Binder for Recorder {
        fn bind(&mut self, proxy: &ProxyId, port: PortId) -> SocketAddr {
            self.0.send(format!("bind {} {port}", proxy.name)).unwrap();
            (Ipv4Addr::LOCALHOST, port.number).into()
        }
        fn release(&mut self, proxy: &ProxyId, port: PortId) {
            self.0.send(format!("release {} {port}", proxy.name)).unwrap();
        }
    }
    fn gateway(name: &str, listener: &str, port: u16) -> Object {
        let listeners = json!([{"name": listener, "port": port, "protocol": "HTTP"}]);
        with_spec(Kind::Gateway, name, json!({"gatewayClassName": "portico", "listeners": listeners}))
    }

    let (sender, calls) = mpsc::channel();
    let mut pipeline = Pipeline::new(Settings::files(), Box::new(Recorder(sender)));
    let edits =
        [vec![("z", "web", 80)], vec![("z", "renamed", 80)], vec![("a", "web", 80), ("z", "web", 81)]];
    for edit in edits {
        edit.into_iter()
            .for_each(|(name, listener, port)| pipeline.compiler_mut().put(gateway(name, listener, port)));
        pipeline.run();
    }
    pipeline.compiler_mut().remove(gateway("a", "web", 80).id());
    pipeline.run();
    let calls: Vec<_> = calls.try_iter().collect();
    assert_eq!(calls, ["bind z 80", "release z 80", "bind a 80", "bind z 81", "release a 80"]);
}
