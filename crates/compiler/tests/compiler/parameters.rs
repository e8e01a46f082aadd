//! A Gateway's EnvoyProxy over its class's, and what a cluster is asked to run.

use std::sync::Arc;

use portico_api::{Kind, Object};
use portico_compiler::{Compiler, Infrastructure, Settings, Source};
use serde_json::{Value, json};

struct Outcome {
    infrastructure: Arc<Infrastructure>,
    settings: Value,
    /// The Gateway's.
    diagnostics: Vec<String>,
    status: Value,
}

/// An EnvoyProxy that is null does not exist. Without a class, the objects are files.
fn compile(class: Option<Value>, own: Value) -> Outcome {
    let mut settings = Settings::files();
    if class.is_some() {
        settings.source = Source::Cluster;
    }
    let reference = |name| json!({"group": "gateway.portico.dev", "kind": "EnvoyProxy", "namespace": "default", "name": name});
    let listeners =
        [80, 19001].map(|port| json!({"name": format!("p{port}"), "protocol": "HTTP", "port": port}));
    let gateway = json!({"gatewayClassName": "c", "infrastructure": {"parametersRef": reference("own")}, "listeners": listeners});
    let mut objects = vec![(Kind::Gateway, "g", gateway), (Kind::EnvoyProxy, "own", own)];
    if let Some(class) = class {
        let spec = json!({"controllerName": settings.controller_name, "parametersRef": reference("class")});
        objects.extend([(Kind::GatewayClass, "c", spec), (Kind::EnvoyProxy, "class", class)]);
    }

    let mut compiler = Compiler::new(settings);
    for (kind, name, spec) in objects.into_iter().filter(|(.., spec)| !spec.is_null()) {
        compiler.put(Object::decode(kind, &json!({"metadata": {"name": name}, "spec": spec})).unwrap());
    }
    let infrastructure = compiler.compile().infrastructure.remove(0).1.unwrap();
    let (_, report) = compiler.reports().find(|(id, _)| id.kind == Kind::Gateway).unwrap();
    let diagnostics = report.diagnostics.iter().map(|found| found.code.to_string()).collect();
    Outcome {
        settings: json!(infrastructure.settings),
        infrastructure,
        diagnostics,
        status: json!(report.status),
    }
}

fn kubernetes(settings: Value) -> Value {
    json!({"provider": {"kubernetes": settings}})
}

fn daring() -> Value {
    let mut spec = kubernetes(
        json!({"envoyDeployment": {"replicas": 3, "container": {"image": "mine"}}, "useHostPorts": true}),
    );
    spec["luaValidation"] = json!("Disabled");
    spec["allowedOverrides"] = json!(["Image", "Lua", "HostPorts"]);
    spec
}

#[test]
fn fields_merge_and_rivals_give_way() {
    let mut class = kubernetes(json!({
        "envoyDeployment": {"replicas": 2, "container": {"image": "approved"}},
        "envoyService": {"type": "NodePort", "annotations": {"a": "1", "b": "1"}},
        "envoyPDB": {"minAvailable": 1},
    }));
    class["allowedOverrides"] = json!(["DaemonSet"]);
    let own = json!({"envoyDaemonSet": {}, "envoyService": {"annotations": {"b": "2"}}, "envoyPDB": {"maxUnavailable": 1}});
    let merged = &compile(Some(class), kubernetes(own)).settings["provider"]["kubernetes"];

    assert_eq!(merged["envoyService"]["type"], "NodePort");
    assert_eq!(merged["envoyService"]["annotations"], json!({"a": "1", "b": "2"}));
    assert_eq!(merged["envoyDaemonSet"]["container"]["image"], "approved");
    assert!(merged["envoyDeployment"].is_null() && merged["envoyPDB"]["minAvailable"].is_null());
}

#[test]
fn a_gateway_gets_only_what_its_class_allows() {
    let strict = compile(Some(json!({})), daring());
    let merged = &strict.settings["provider"]["kubernetes"];
    assert_eq!(merged["envoyDeployment"]["replicas"], 3);
    assert!(merged["envoyDeployment"]["container"]["image"].is_null() && merged["useHostPorts"].is_null());
    assert_eq!(strict.infrastructure.settings.lua_validation(), None);
    assert_eq!(strict.diagnostics[..3], ["override-not-allowed"; 3]);

    let lenient = compile(Some(json!({"allowedOverrides": ["Lua", "Image"]})), daring());
    assert_eq!(lenient.settings["lua"]["validationType"], "Disabled");
    assert_eq!(lenient.diagnostics, ["override-not-allowed", "reserved-port"]);
}

#[test]
fn a_stricter_lua_mode_needs_no_leave() {
    let outcome = compile(Some(json!({"luaValidation": "Disabled"})), json!({"luaValidation": "Strict"}));
    assert_eq!(json!(outcome.infrastructure.settings.lua_validation()), "Strict");
}

#[test]
fn without_its_class_in_the_files_a_gateway_decides_all() {
    let outcome = compile(None, daring());
    assert_eq!(outcome.settings["lua"]["validationType"], "Disabled");
    assert_eq!(outcome.diagnostics, [""; 0]);
}

#[test]
fn broken_parameters_freeze_the_proxies() {
    assert!(compile(Some(json!({})), Value::Null).infrastructure.is_frozen);
    assert!(compile(Some(Value::Null), json!({})).infrastructure.is_frozen);
}

#[test]
fn a_cluster_waits_for_pods_and_keeps_their_ports() {
    let Outcome { infrastructure, status, .. } = compile(Some(json!({})), json!({}));
    assert_eq!(
        (&infrastructure.ports, infrastructure.is_frozen),
        (&[portico_model::PortId::tcp(80)].into(), false)
    );
    assert_eq!(status["conditions"][1]["reason"], "Pending");
    assert_eq!(status["listeners"][1]["conditions"][0]["reason"], "PortUnavailable");
}

#[test]
fn a_gateway_may_only_narrow_what_strict_grants() {
    let strict = |edition, paths: &[&str]| json!({"lua": {"strictValidation": {"edition": edition, "allowedPaths": paths}}});
    let outcome = |class, own| {
        let Outcome { settings, diagnostics, .. } = compile(Some(class), own);
        let ignored = diagnostics.iter().filter(|code| *code == "override-not-allowed").count();
        (json!({"lua": {"strictValidation": settings["lua"]["strictValidation"]}}), ignored)
    };
    assert_eq!(outcome(strict(1, &["/a", "/b"]), strict(2, &["/b"])), (strict(2, &["/b"]), 0));
    assert_eq!(outcome(strict(2, &["/a"]), strict(1, &["/a", "/b"])), (strict(2, &["/a"]), 2));
}
