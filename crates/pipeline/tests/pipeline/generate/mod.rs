//! Seeded objects of every kind. Their names come from small sets, so that they meet, conflict and replace
//! each other.

mod gateway;
mod ingress;
mod policy;
mod route;

use std::sync::LazyLock;

use portico_api::{CONTROLLER_NAME, GATEWAY_API_GROUP, GROUP, Kind, Object};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::documents::{key_pair, object, target};

pub(crate) const GATEWAYS: [&str; 2] = ["edge", "inner"];
const NAMES: [&str; 3] = ["a", "b", "c"];
const LISTENERS: [&str; 5] = ["l0", "l1", "l2", "l3", "l4"];
const HOSTNAMES: [&str; 7] = [
    "a.example.com",
    "b.example.com",
    "x.a.example.com",
    "example.com",
    "*.example.com",
    "*.a.example.com",
    "*.com",
];
const TIMES: [&str; 2] = ["2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"];
const PROTOCOLS: [&str; 4] = ["kubernetes.io/h2c", "kubernetes.io/h2c", "kubernetes.io/ws", "odd"];
const SCRIPTS: [&str; 5] = [
    "function envoy_on_request(h) h:headers():add('x', '100%') end",
    "function envoy_on_response(h)\r\n  -- ]] \"é\" \\\n end",
    "local n = 0\nfunction envoy_on_request(h) n = n + 1 end",
    "refuse me",
    "",
];

static SECRETS: LazyLock<[Value; 5]> = LazyLock::new(|| {
    let (mut first, second) = (key_pair("*.example.com"), key_pair("a.example.com"));
    first["stringData"]["ca.crt"] = second["stringData"]["tls.crt"].clone();
    let mut mismatched = first.clone();
    mismatched["stringData"]["tls.key"] = second["stringData"]["tls.key"].clone();
    let garbage = json!({"stringData": {"tls.crt": "not PEM", "tls.key": ""}});
    [first, second, key_pair("*.example.com"), mismatched, garbage]
});

pub(crate) struct Generator {
    pub(crate) rng: StdRng,
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: StdRng::seed_from_u64(seed) }
    }

    pub(crate) fn object(&mut self) -> Object {
        use Kind::*;
        let common = [
            Gateway,
            HttpRoute,
            HttpRoute,
            GrpcRoute,
            Ingress,
            Ingress,
            Service,
            EndpointSlice,
            Secret,
            EnvoyExtensionPolicy,
        ];
        let kind = if self.chance(0.7) { self.pick(&common) } else { self.pick(Kind::ALL) };
        let (namespace, name) = match kind {
            GatewayClass => ("", self.pick(&["portico", "other"])),
            Gateway => ("default", self.pick(&GATEWAYS)),
            Namespace => ("", self.namespace()),
            _ => (self.namespace(), self.pick(&NAMES)),
        };
        self.named(kind, namespace, name)
    }

    /// Some objects, among them the kinds without which little is served.
    pub(crate) fn objects(&mut self) -> Vec<Object> {
        let mut objects: Vec<_> = (0..40).map(|_| self.object()).collect();
        objects.extend(GATEWAYS.map(|name| self.named(Kind::Gateway, "default", name)));
        for kind in [Kind::Service, Kind::Secret, Kind::ConfigMap, Kind::HttpRoute, Kind::Ingress] {
            objects.extend(NAMES.map(|name| self.named(kind, "default", name)));
        }
        let rarer = [
            Kind::IngressClassParameters,
            Kind::ListenerSet,
            Kind::TlsRoute,
            Kind::TcpRoute,
            Kind::UdpRoute,
            Kind::BackendTlsPolicy,
        ];
        objects.extend(rarer.map(|kind| self.named(kind, "default", NAMES[0])));
        let policies = [Kind::SecurityPolicy, Kind::BackendTrafficPolicy, Kind::ClientTrafficPolicy];
        objects.extend(policies.map(|kind| self.named(kind, "default", NAMES[0])));
        objects
    }

    fn named(&mut self, kind: Kind, namespace: &str, name: &str) -> Object {
        let mut document = self.body(kind);
        document["metadata"] = json!({
            "creationTimestamp": self.maybe(0.5, |it| it.pick(&TIMES)),
            "generation": self.rng.random_range(1..3),
            "annotations": (kind == Kind::Ingress).then(|| self.annotations()),
            "labels": {"team": self.pick(&["red", "blue"]), "kubernetes.io/service-name": self.pick(&NAMES)},
        });
        object(kind, &format!("{namespace}/{name}"), without_nulls(document))
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    fn body(&mut self, kind: Kind) -> Value {
        let spec = match kind {
            Kind::Namespace => return json!({}),
            Kind::Secret if self.chance(0.5) => return SECRETS[0].clone(),
            Kind::Secret => return self.pick(&*SECRETS),
            Kind::ConfigMap => {
                let (key, script) = (self.pick(&["lua", "lua", "other"]), self.pick(&SCRIPTS));
                let authority = self.maybe(0.9, |it| it.pick(&*SECRETS)["stringData"]["tls.crt"].take());
                let mut data = self.controller_keys();
                data.extend([(key.to_owned(), json!(script)), ("ca.crt".to_owned(), authority)]);
                return json!({"data": data});
            }
            Kind::EndpointSlice => return self.slice(),
            Kind::GatewayClass => json!({
                "controllerName": if self.chance(0.85) { CONTROLLER_NAME } else { "example.com/other" },
                "parametersRef": self.maybe(0.1, |it| it.parameters(Some("default"))),
            }),
            Kind::Gateway => self.gateway(),
            Kind::HttpRoute | Kind::GrpcRoute => self.route(kind),
            Kind::TlsRoute | Kind::TcpRoute | Kind::UdpRoute => self.stream_route(kind),
            Kind::ListenerSet => self.listener_set(),
            Kind::BackendTlsPolicy => self.backend_tls_policy(),
            Kind::ReferenceGrant => json!({
                "from": self.list(1..=3, |it| json!({
                    "group": GATEWAY_API_GROUP,
                    "kind": it.pick(&["HTTPRoute", "GRPCRoute", "TCPRoute", "Gateway", "ListenerSet"]),
                    "namespace": it.pick(&["default", "team"]),
                })),
                "to": self.list(1..=2, |it| json!({
                    "group": "",
                    "kind": it.pick(&["Service", "Secret"]),
                    "name": it.maybe(0.3, |it| it.pick(&NAMES)),
                })),
            }),
            Kind::Service => json!({"ports": [
                {"name": "web", "port": 80, "appProtocol": self.maybe(0.4, |it| it.pick(&PROTOCOLS))},
                {"name": "alt", "port": self.pick(&[81, 82]), "protocol": self.pick(&["TCP", "TCP", "UDP"])},
                {"name": "datagrams", "port": 80, "protocol": "UDP"},
            ]}),
            Kind::EnvoyProxy => json!({
                "lua": {"validationType": self.pick(&["Strict", "InsecureSyntax"])},
                "routeShards": self.pick(&[1, 2, 4]),
                "hostnameOwners": self.hostname_owners(),
                "telemetry": self.maybe(0.3, |_| json!({"accessLog": {}})),
            }),
            Kind::EnvoyExtensionPolicy => self.extension_policy(),
            Kind::SecurityPolicy => self.security_policy(),
            Kind::BackendTrafficPolicy => self.backend_traffic_policy(),
            Kind::ClientTrafficPolicy => self.client_traffic_policy(),
            Kind::HttpRouteFilter => json!({"directResponse": {"body": {"inline": self.pick(&SCRIPTS)}}}),
            Kind::Backend => json!({"endpoints": [{"ip": {"address": "127.0.0.1", "port": 8000}}]}),
            Kind::Ingress => self.ingress(),
            Kind::IngressClass => self.ingress_class(),
            Kind::IngressClassParameters => self.class_parameters(),
        };
        json!({"spec": spec})
    }

    fn slice(&mut self) -> Value {
        let (family, prefix) =
            self.pick(&[("IPv4", "127.0.0."), ("IPv4", "127.0.0."), ("IPv6", "::ffff:127.0.0.")]);
        json!({
            "addressType": family,
            "ports": [{"name": "web", "port": self.pick(&[8000, 8001])}, {"name": "alt", "port": 8002}, {"name": "datagrams", "port": 8003}],
            "endpoints": self.list(0..=3, |it| json!({
                "addresses": [format!("{prefix}{}", it.rng.random_range(1..4))],
                "conditions": {"ready": it.maybe(0.5, |it| it.chance(0.6)), "terminating": it.chance(0.2)},
            })),
        })
    }

    fn extension_policy(&mut self) -> Value {
        let context = json!({"z": [1, 2.5, "%"], "": {"é": true, "b": {}, "a": []}, "m": "\u{0}\n"});
        let mut spec = json!({
            "overridable": self.chance(0.3),
            "lua": self.list(1..=2, |it| {
                let mut script = if it.chance(0.8) {
                    json!({"type": "Inline", "inline": it.pick(&SCRIPTS)})
                } else {
                    json!({"type": "ValueRef", "valueRef": {"kind": "ConfigMap", "name": it.pick(&NAMES)}})
                };
                script["filterContext"] = it.maybe(0.3, |_| context.clone());
                let secret = json!([{"name": "key", "secretKeyRef": {"name": it.pick(&NAMES), "key": "tls.crt"}}]);
                script["filterContextFrom"] = it.maybe(0.1, |_| secret.clone());
                let backends = json!([{"name": "\"]]", "backendRef": {"name": it.pick(&NAMES), "port": 80}}]);
                script["backends"] = it.maybe(0.2, |_| backends.clone());
                script
            }),
        });
        if self.chance(0.2) {
            let kind = self.pick(&["Gateway", "HTTPRoute"]);
            spec["targetSelectors"] = json!([{"kind": kind, "matchLabels": {"team": "red"}}]);
        } else {
            spec["targetRefs"] = self.list(1..=2, Self::policy_target);
        }
        spec
    }

    fn policy_target(&mut self) -> Value {
        let (mut target, section) =
            match self.pick(&["Gateway", "ListenerSet", "HTTPRoute", "HTTPRoute", "GRPCRoute"]) {
                "ListenerSet" => (target("ListenerSet", self.pick(&NAMES)), self.pick(&LISTENERS)),
                "Gateway" => (target("Gateway", self.pick(&GATEWAYS)), self.pick(&LISTENERS)),
                kind => (target(kind, self.pick(&NAMES)), self.pick(&route::RULES)),
            };
        target["sectionName"] = self.maybe(0.3, |_| section);
        target
    }

    fn parameters(&mut self, namespace: Option<&str>) -> Value {
        json!({"group": GROUP, "kind": "EnvoyProxy", "name": self.pick(&NAMES), "namespace": namespace})
    }

    fn reference(&mut self) -> Value {
        json!({"name": self.pick(&NAMES), "namespace": self.maybe(0.2, Self::namespace)})
    }

    fn namespace(&mut self) -> &'static str {
        if self.chance(0.7) { "default" } else { "team" }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).unwrap().clone()
    }

    fn maybe<T: Into<Value>>(&mut self, probability: f64, make: impl FnOnce(&mut Self) -> T) -> Value {
        if self.chance(probability) { make(self).into() } else { Value::Null }
    }

    fn list<T: Into<Value>>(
        &mut self,
        length: std::ops::RangeInclusive<usize>,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> Value {
        (0..self.rng.random_range(length)).map(|_| make(self)).collect()
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let present = fields.into_iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key, without_nulls(value))).collect()
        }
        other => other,
    }
}
