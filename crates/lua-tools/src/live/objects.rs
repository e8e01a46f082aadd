//! The objects that would serve some cases in a cluster: a listener for each, so that its request needs no mark,
//! and a policy for each, so that it has its own globals.

use std::net::SocketAddr;

use portico_api::{Diagnostic, Kind, Object};
use portico_model::{LuaRules, Program, ProxyId, ValidationMode};
use serde_json::{Map, Value, json};

use super::peers::Peers;
use crate::cases::Case;

const GATEWAY: &str = "lua-test";
const UPSTREAM: &str = "upstream";

type Manifest = (Kind, Value);

pub(super) fn proxy() -> ProxyId {
    ProxyId { namespace: "default".into(), name: GATEWAY.into() }
}

/// Of its listener and its policy.
pub(super) fn case_name(index: usize) -> String {
    format!("case-{index}")
}

/// Each case comes with its port. They have one program and the same rules.
pub(super) fn serving(cases: &[(&Case, u16)], peers: &Peers) -> Result<Vec<Object>, Box<Diagnostic>> {
    let Some((first, _)) = cases.first() else { return Ok(Vec::new()) };
    let mut manifests =
        vec![envoy_proxy(&first.check.rules), config_map(&first.check.program), gateway(cases), route()];
    manifests.extend(service(UPSTREAM, peers.upstream));
    let mut backends = Vec::new();
    for (index, (name, address)) in peers.backends.iter().enumerate() {
        let service_name = format!("backend-{index}");
        manifests.extend(service(&service_name, *address));
        backends.push(json!({"name": name, "backendRef": {"name": service_name, "port": 80}}));
    }
    manifests.extend(
        cases.iter().enumerate().map(|(index, (case, _))| policy(&case_name(index), case, &backends)),
    );
    manifests.iter().map(|(kind, manifest)| Object::decode(*kind, manifest)).collect()
}

fn manifest(kind: Kind, name: &str, spec: Value) -> Manifest {
    (kind, json!({"metadata": {"name": name}, "spec": spec}))
}

fn envoy_proxy(rules: &LuaRules) -> Manifest {
    let strict = (rules.mode == ValidationMode::Strict).then(|| {
        json!({"edition": rules.edition, "allowedPaths": rules.allowed_paths, "allowedEnvVars": rules.allowed_env_vars})
    });
    manifest(
        Kind::EnvoyProxy,
        GATEWAY,
        json!({"lua": {"validationType": rules.mode, "strictValidation": strict}}),
    )
}

fn config_map(program: &Program) -> Manifest {
    let keys =
        program.sources().map(|(module, text)| (Program::file_name(module.map(AsRef::as_ref)), json!(text)));
    (Kind::ConfigMap, json!({"metadata": {"name": GATEWAY}, "data": Map::from_iter(keys)}))
}

fn gateway(cases: &[(&Case, u16)]) -> Manifest {
    let listeners = cases.iter().enumerate();
    let listeners = listeners
        .map(|(index, (_, port))| json!({"name": case_name(index), "protocol": "HTTP", "port": port}));
    let spec = json!({
        "gatewayClassName": "portico",
        "infrastructure": {"parametersRef": {"group": "gateway.portico.dev", "kind": "EnvoyProxy", "name": GATEWAY}},
        "listeners": Value::from_iter(listeners),
    });
    manifest(Kind::Gateway, GATEWAY, spec)
}

fn route() -> Manifest {
    let spec = json!({"parentRefs": [{"name": GATEWAY}], "rules": [{"backendRefs": [{"name": UPSTREAM, "port": 80}]}]});
    manifest(Kind::HttpRoute, GATEWAY, spec)
}

fn service(name: &str, address: SocketAddr) -> [Manifest; 2] {
    let slice = json!({
        "metadata": {"name": name, "labels": {"kubernetes.io/service-name": name}},
        "addressType": "IPv4",
        "ports": [{"name": "http", "port": address.port()}],
        "endpoints": [{"addresses": [address.ip()]}],
    });
    [
        manifest(Kind::Service, name, json!({"ports": [{"name": "http", "port": 80}]})),
        (Kind::EndpointSlice, slice),
    ]
}

fn policy(name: &str, case: &Case, backends: &[Value]) -> Manifest {
    let spec = json!({
        "targetRefs": [{"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": GATEWAY, "sectionName": name}],
        "lua": [{
            "type": "ValueRef",
            "valueRef": {"group": "", "kind": "ConfigMap", "name": GATEWAY},
            "filterContext": case.check.context.values(),
            "backends": backends,
            "failOpen": case.fail_open,
        }],
    });
    manifest(Kind::EnvoyExtensionPolicy, name, spec)
}
