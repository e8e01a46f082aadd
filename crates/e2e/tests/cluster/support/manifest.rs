//! Documents to apply, and patterns for their status.

use serde_json::{Value, json};

use super::{CONTROLLER_NAME, env};

pub(crate) const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";
pub(crate) const PORTICO: &str = "gateway.portico.dev/v1alpha1";

pub(crate) fn document(object: Value) -> String {
    format!("---\n{object}\n")
}

pub(crate) fn with_spec(api_version: &str, kind: &str, name: &str, spec: Value) -> String {
    document(json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}))
}

/// With HTTP on port 80, and the settings of the EnvoyProxy `envoy_proxy`.
pub(crate) fn gateway(name: &str, class: &str, envoy_proxy: Option<&str>) -> String {
    let listener = json!({"name": "http", "protocol": "HTTP", "port": 80});
    let mut spec = json!({"gatewayClassName": class, "listeners": [listener]});
    if let Some(envoy_proxy) = envoy_proxy {
        spec["infrastructure"] = json!({"parametersRef": parameters(envoy_proxy)});
    }
    with_spec(GATEWAY_API, "Gateway", name, spec)
}

pub(super) fn parameters(envoy_proxy: &str) -> Value {
    json!({"group": "gateway.portico.dev", "kind": "EnvoyProxy", "name": envoy_proxy})
}

pub(crate) fn envoy_proxy(name: &str, spec: Value) -> String {
    with_spec(PORTICO, "EnvoyProxy", name, spec)
}

/// The part of an EnvoyProxy's spec that is about Kubernetes objects.
pub(crate) fn provider(kubernetes: Value) -> Value {
    json!({"provider": {"type": "Kubernetes", "kubernetes": kubernetes}})
}

/// An HTTPRoute for the host `NAME.test`.
pub(crate) fn route(name: &str, gateway: &str, backend: Value) -> String {
    let spec = json!({
        "parentRefs": [{"name": gateway}],
        "hostnames": [format!("{name}.test")],
        "rules": [{"backendRefs": [backend]}],
    });
    with_spec(GATEWAY_API, "HTTPRoute", name, spec)
}

/// On the HTTPRoute of the same name.
pub(crate) fn policy(name: &str, script: &str) -> String {
    extension_policy(name, json!({"lua": [{"type": "Inline", "inline": script}]}))
}

/// The same, with any `spec`.
pub(crate) fn extension_policy(name: &str, spec: Value) -> String {
    policy_of("EnvoyExtensionPolicy", name, spec)
}

/// The same, of any kind.
pub(crate) fn policy_of(kind: &str, name: &str, mut spec: Value) -> String {
    let target = json!({"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": name});
    spec["targetRefs"] = json!([target]);
    with_spec(PORTICO, kind, name, spec)
}

/// A Deployment and Service of `portico-echo`, which answers as `version`.
pub(crate) fn backend(name: &str, version: &str) -> String {
    include_str!("../manifests/backend.yaml")
        .replace("${name}", name)
        .replace("${version}", version)
        .replace("${image}", &env("ECHO_IMAGE"))
}

pub(crate) fn condition(r#type: &str, status: &str) -> Value {
    json!({"type": r#type, "status": status})
}

/// A route or policy, of whose `parents` or `ancestors` one of Portico's has this condition.
pub(crate) fn reported(list: &str, condition: Value) -> Value {
    json!({"status": {list: [{"controllerName": CONTROLLER_NAME, "conditions": [condition]}]}})
}
