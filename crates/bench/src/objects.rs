//! The manifests of a benchmark. Route N leads to Service N, and both are named `app-N`.

use std::net::SocketAddr;

use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) const NAMESPACE: &str = "portico-bench";
pub(crate) const GATEWAY: &str = "edge";
/// What a policy selects.
pub(crate) const LABEL: &str = "bench";
/// Needs no privilege, for a contender that runs outside a pod.
pub(crate) const PORT: u16 = 8080;
pub(crate) const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";
pub(crate) const NETWORKING: &str = "networking.k8s.io/v1";
pub(crate) const PORTICO: &str = "gateway.portico.dev/v1alpha1";

/// What tells routes apart.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Shape {
    Hosts,
    Paths,
    /// A host each, behind a ListenerSet and a certificate of its own.
    Certificates,
}

/// What a request needs to reach one route.
pub(crate) struct Target {
    pub(crate) host: String,
    pub(crate) path: String,
    pub(crate) tls: bool,
}

impl Shape {
    pub(crate) fn target(self, route: usize) -> Target {
        let (host, path) = match self {
            Self::Hosts | Self::Certificates => (format!("{}.example.com", name(route)), "/".to_owned()),
            Self::Paths => ("example.com".to_owned(), format!("/{}", name(route))),
        };
        Target { host, path, tls: self == Self::Certificates }
    }

    pub(crate) fn route(self, number: usize, gateway: &str, service: usize) -> Value {
        let Target { host, path, tls } = self.target(number);
        let parent =
            if tls { json!({"kind": "ListenerSet", "name": name(number)}) } else { json!({"name": gateway}) };
        let rule = json!({
            "matches": [{"path": {"type": "PathPrefix", "value": path}}],
            "backendRefs": [{"name": name(service), "port": 80}],
        });
        let spec = json!({"parentRefs": [parent], "hostnames": [host], "rules": [rule]});
        object(GATEWAY_API, "HTTPRoute", &name(number), spec)
    }

    /// What stands for the same route, with no TLS.
    pub(crate) fn ingress(self, number: usize, class: &str, service: usize) -> Value {
        let Target { host, path, .. } = self.target(number);
        let backend = json!({"service": {"name": name(service), "port": {"number": 80}}});
        let rule = json!({"host": host, "http": {"paths": [{"path": path, "pathType": "Prefix", "backend": backend}]}});
        object(NETWORKING, "Ingress", &name(number), json!({"ingressClassName": class, "rules": [rule]}))
    }
}

pub(crate) fn name(number: usize) -> String {
    format!("app-{number}")
}

pub(crate) fn gateway(name: &str, class: &str, port: u16) -> Value {
    let listener = json!({"name": "http", "port": port, "protocol": "HTTP"});
    object(GATEWAY_API, "Gateway", name, json!({"gatewayClassName": class, "listeners": [listener]}))
}

/// Its certificate is the Secret of the same name.
pub(crate) fn listener_set(number: usize, gateway: &str, port: u16) -> Value {
    let listener = json!({
        "name": "https",
        "port": port,
        "protocol": "HTTPS",
        "hostname": Shape::Certificates.target(number).host,
        "tls": {"certificateRefs": [{"name": name(number)}]},
    });
    object(
        GATEWAY_API,
        "ListenerSet",
        &name(number),
        json!({"parentRef": {"name": gateway}, "listeners": [listener]}),
    )
}

/// Headless and without a selector, so that neither kube-proxy nor the endpoint controllers have work to do.
pub(crate) fn service(number: usize) -> Value {
    let spec = json!({"clusterIP": "None", "ports": [{"name": "http", "port": 80}]});
    object("v1", "Service", &name(number), spec)
}

pub(crate) fn endpoint_slice(service: usize, backend: SocketAddr) -> Value {
    let name = name(service);
    let labels = json!({"kubernetes.io/service-name": name, "service.kubernetes.io/headless": ""});
    json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {"name": name, "namespace": NAMESPACE, "labels": labels},
        "addressType": if backend.is_ipv4() { "IPv4" } else { "IPv6" },
        "endpoints": [{"addresses": [backend.ip()], "conditions": {"ready": true}}],
        "ports": [{"name": "http", "port": backend.port(), "protocol": "TCP"}],
    })
}

pub(crate) fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": NAMESPACE, "labels": {LABEL: "true"}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}
