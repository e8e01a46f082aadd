//! Short ways to write objects.

use portico_api::{GATEWAY_API_GROUP, Kind, Object};
use serde_json::{Value, json};

/// `name` is `namespace/name`, or a bare name.
pub(crate) fn object(kind: Kind, name: &str, mut document: Value) -> Object {
    let (namespace, name) = name.split_once('/').unwrap_or(("default", name));
    document["metadata"]["namespace"] = namespace.into();
    document["metadata"]["name"] = name.into();
    Object::decode(kind, &document).unwrap_or_else(|fault| panic!("{fault:?} in {document}"))
}

pub(crate) fn with_spec(kind: Kind, name: &str, spec: Value) -> Object {
    object(kind, name, json!({"spec": spec}))
}

pub(crate) fn target(kind: &str, name: &str) -> Value {
    json!({"group": GATEWAY_API_GROUP, "kind": kind, "name": name})
}

/// The body of a Secret with a new key.
pub(crate) fn key_pair(hostname: &str) -> Value {
    let pair = rcgen::generate_simple_self_signed([hostname.to_owned()]).unwrap();
    json!({"stringData": {"tls.crt": pair.cert.pem(), "tls.key": pair.signing_key.serialize_pem()}})
}

/// On the Gateway `edge`, for the host `{name}.test`, to the Service `name`.
pub(crate) fn route(name: &str, prefix: &str) -> Object {
    let rule = json!({"matches": [{"path": {"value": prefix}}], "backendRefs": [{"name": name, "port": 80}]});
    let spec =
        json!({"parentRefs": [{"name": "edge"}], "hostnames": [format!("{name}.test")], "rules": [rule]});
    with_spec(Kind::HttpRoute, name, spec)
}

/// For the host `{name}.test` with the certificate `cert`, to the Service `name`.
pub(crate) fn ingress(name: &str, prefix: &str) -> Object {
    let backend = json!({"service": {"name": name, "port": {"number": 80}}});
    let paths = json!([{"path": prefix, "pathType": "Prefix", "backend": backend}]);
    let rule = json!({"host": format!("{name}.test"), "http": {"paths": paths}});
    with_spec(Kind::Ingress, name, json!({"tls": [{"secretName": "cert"}], "rules": [rule]}))
}

/// On the route `name`.
pub(crate) fn lua_policy(name: &str, source: &str) -> Object {
    let spec = json!({"targetRefs": [target("HTTPRoute", name)], "lua": [{"inline": source}]});
    with_spec(Kind::EnvoyExtensionPolicy, name, spec)
}

pub(crate) fn slice(service: &str, address: &str) -> Object {
    let document = json!({
        "metadata": {"labels": {"kubernetes.io/service-name": service}},
        "addressType": "IPv4",
        "endpoints": [{"addresses": [address]}],
        "ports": [{"port": 8080}],
    });
    object(Kind::EndpointSlice, service, document)
}

/// The Gateway `edge` on ports 80 and 443, and for each name a route with a Service of its own.
pub(crate) fn site(names: &[&str]) -> Vec<Object> {
    let listeners = json!([
        {"name": "http", "port": 80, "protocol": "HTTP"},
        {"name": "https", "port": 443, "protocol": "HTTPS", "tls": {"certificateRefs": [{"name": "cert"}]}},
    ]);
    let mut objects = vec![
        with_spec(Kind::Gateway, "edge", json!({"gatewayClassName": "portico", "listeners": listeners})),
        object(Kind::Secret, "cert", key_pair("*.test")),
    ];
    for name in names {
        let service = with_spec(Kind::Service, name, json!({"ports": [{"port": 80}]}));
        objects.extend([route(name, "/"), service, slice(name, "127.0.0.1")]);
    }
    objects
}
