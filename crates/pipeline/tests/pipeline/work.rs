//! Work follows the change: which steps run again, and what is pushed.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc;

use portico_api::{Kind, Object};
use portico_compiler::Settings;
use portico_model::{PortId, ProxyId};
use portico_pipeline::{Binder, Output, Pipeline};
use serde_json::json;

use crate::documents::{key_pair, lua_policy, object, route, site, slice, with_spec};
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
fn a_table_holds_a_script_once_and_only_while_a_rule_runs_it() {
    let mut rig = rig();
    let mut copies = |target: &str, name: &str| {
        let targets = json!([{"group": "gateway.networking.k8s.io", "kind": target, "name": name}]);
        let spec = json!({"targetRefs": targets, "lua": [{"inline": "-- marker"}]});
        rig.pipeline.compiler_mut().put(with_spec(Kind::EnvoyExtensionPolicy, "shared", spec));
        rig.settle();
        let bodies = rig.pipeline.resources().map(|(_, resource)| resource.body);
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

#[test]
fn the_work_for_a_change_does_not_grow_with_the_other_routes() {
    let names: Vec<_> = (0..50).map(|index| format!("r{index}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let work = |names| {
        let mut rig = Rig::settled(site(names));
        let service = with_spec(Kind::Service, "r0", json!({"ports": [{"port": 81}]}));
        let secret = object(Kind::Secret, "cert", key_pair("*.test"));
        [slice("r0", "127.0.0.2"), route("r0", "/new"), lua_policy("r0", "--"), service, secret]
            .map(|change| steps(&rig.put(change)))
    };
    assert_eq!(work(&names[..2]), work(&names));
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
