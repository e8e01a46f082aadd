//! Seeded objects. Their hosts and paths come from small sets, so that they meet.

use rand::prelude::*;
use serde_json::{Value, json};

const HOSTNAMES: [&str; 6] = ["a.test", "b.test", "x.a.test", "y.a.test", "*.a.test", "*.test"];
const PATHS: [&str; 9] = ["/", "/", "/a", "/a/", "/a/b", "/a/b/c", "/ab", "/A", "/v1.0"];
const PATTERNS: [&str; 7] =
    ["/a/.*", r"/v\d+(\.\d)?(/.*)?", "(?i)/a", ".*/c", "/(a|ab)", "/[^/]*", r"/\w+/b\b.*"];
const VALUES: [(&str, &str); 5] = [
    ("Exact", "1"),
    ("Exact", "2"),
    ("Exact", "1,2"),
    ("RegularExpression", r"\d+"),
    ("RegularExpression", "[^1]*"),
];
const NETWORKS: [&[&str]; 4] =
    [&["10.0.0.0/8"], &["10.1.0.0/16"], &["10.1.0.0/16", "127.0.0.2/32"], &["10.0.0.0/9", "10.128.0.0/9"]];
const ROUTES: usize = 7;
const INGRESSES: usize = 4;
pub(super) const KEY: &str = "open-sesame";
pub(super) const ORIGINS: [&str; 2] = ["https://one.test", "https://two.test"];

pub(super) const GATEWAY: &str = "---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}
  - {name: http-a, protocol: HTTP, port: 80, hostname: '*.a.test', allowedRoutes: {namespaces: {from: All}}}
  - {name: wide, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: wide}]}, allowedRoutes: {namespaces: {from: All}}}
  - {name: narrow, protocol: HTTPS, port: 443, hostname: b.test, tls: {certificateRefs: [{name: narrow}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {ann: open-sesame}
---
apiVersion: v1
kind: Service
metadata: {name: empty}
spec: {ports: [{port: 80}]}
";

pub(super) const SHARED_CLASS: &str = "---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata: {name: nginx}
spec: {gatewayRef: {name: edge}}
";

pub(super) const BEHIND_A_BALANCER: &str = "---
apiVersion: gateway.portico.dev/v1alpha1
kind: ClientTrafficPolicy
metadata: {name: edge}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  clientIPDetection: {xForwardedFor: {numTrustedHops: 1}}
";

#[derive(Clone, Copy)]
pub(super) struct Flavour {
    pub(super) has_ingresses: bool,
    /// Each rule says which it is, and chance or a backend that is down may decide.
    pub(super) is_for_explaining: bool,
}

/// Always the same objects by name, since `run` waits before it drops one.
#[derive(Clone)]
pub(super) struct World {
    pub(super) documents: Vec<Value>,
}

pub(super) struct Generator {
    pub(super) rng: StdRng,
    flavour: Flavour,
}

pub(super) fn redirect_to(hostname: &str) -> Value {
    json!({"type": "RequestRedirect", "requestRedirect": {"hostname": hostname}})
}

impl World {
    pub(super) fn text(&self) -> String {
        self.documents.iter().map(|document| format!("---\n{}\n", without_nulls(document.clone()))).collect()
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().filter(|it| !it.is_null()).map(without_nulls).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, it)| !it.is_null())
            .map(|(key, it)| (key, without_nulls(it)))
            .collect(),
        other => other,
    }
}

impl Generator {
    pub(super) fn new(seed: u64, flavour: Flavour) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), flavour }
    }

    pub(super) fn world(&mut self) -> World {
        let mut documents = Vec::from_iter((0..ROUTES).map(|number| self.route(number)));
        documents.extend(
            (0..if self.flavour.has_ingresses { INGRESSES } else { 0 }).map(|number| self.ingress(number)),
        );
        documents.extend([self.security(0), self.security(1), self.traffic(), self.script()]);
        World { documents }
    }

    /// Takes one field of one object from another world.
    pub(super) fn edit(&mut self, world: &World) -> World {
        let fields = [
            "/spec/rules/0/matches",
            "/spec/rules/1/matches",
            "/spec/rules/0/backendRefs",
            "/spec/rules/0",
            "/spec/rules",
            "/spec/hostnames",
            "/spec/parentRefs",
            "/metadata/annotations",
            "/metadata/creationTimestamp",
            "/spec",
        ];
        loop {
            let (other, mut edited) = (self.world(), world.clone());
            let (at, field) = (self.rng.random_range(0..world.documents.len()), self.pick(&fields));
            // A redirect has no backends, and a prefix's replacement needs its one match.
            let is_bound = field.starts_with("/spec/rules/")
                && field.len() > 13
                && [&other, world].iter().any(|it| {
                    let rules = it.documents[at]["spec"]["rules"].to_string();
                    rules.contains("RequestRedirect") || rules.contains("ReplacePrefixMatch")
                });
            if let Some((old, new)) =
                edited.documents[at].pointer_mut(field).zip(other.documents[at].pointer(field))
                && old != new
                && !is_bound
            {
                old.clone_from(new);
                return edited;
            }
        }
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).unwrap().clone()
    }

    fn maybe<T: Into<Value>>(&mut self, probability: f64, make: impl FnOnce(&mut Self) -> T) -> Value {
        if self.rng.random_bool(probability) { make(self).into() } else { Value::Null }
    }

    fn list<T: Into<Value>>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Value {
        (0..self.rng.random_range(1..=most)).map(|_| make(self)).collect()
    }

    /// No two have the same age, so that no tie is settled by a name.
    fn metadata(&mut self, namespace: &str, name: &str, number: usize) -> Value {
        let created = format!("2026-01-{:02}T00:00:{number:02}Z", self.rng.random_range(1..=9));
        json!({"namespace": namespace, "name": name, "creationTimestamp": created})
    }

    fn route(&mut self, number: usize) -> Value {
        let (namespace, name) =
            (if number % 3 == 2 { "other" } else { "default" }, format!("route-{number}"));
        let is_grpc = number == ROUTES - 1;
        let section = self.maybe(0.25, |it| it.pick(&["http", "http-a", "wide", "narrow"]));
        let rules: Value = (0..self.rng.random_range(1..=3))
            .map(|at| self.rule(namespace, &format!("{namespace}/{name}/{at}"), is_grpc))
            .collect();
        json!({
            "apiVersion": "gateway.networking.k8s.io/v1",
            "kind": if is_grpc { "GRPCRoute" } else { "HTTPRoute" },
            "metadata": self.metadata(namespace, &name, number),
            "spec": {
                "parentRefs": [{"namespace": "default", "name": "edge", "sectionName": section}],
                "hostnames": self.maybe(if is_grpc { 0.0 } else { 0.85 }, |it| it.list(2, |it| it.pick(&HOSTNAMES))),
                "rules": rules,
            },
        })
    }

    fn rule(&mut self, namespace: &str, id: &str, is_grpc: bool) -> Value {
        let mark = if self.flavour.is_for_explaining { id } else { namespace };
        let marking = json!({"type": "ResponseHeaderModifier", "responseHeaderModifier": {"set": [{"name": "x-rule", "value": mark}]}});
        let most_backends = if self.flavour.is_for_explaining && self.rng.random_bool(0.15) { 2 } else { 1 };
        let backends = self.list(most_backends, |it| json!({"name": it.service(namespace), "port": 80}));
        if is_grpc {
            let method = self.pick(&[
                json!({"service": "ab"}),
                json!({"method": "c"}),
                json!({"service": "a", "method": "b"}),
            ]);
            return json!({"matches": [{"method": method}], "filters": [marking], "backendRefs": backends});
        }
        let (mut matches, new_path) = (self.list(2, Self::matcher), self.pick(&["/", "/new", "/new/", "/a"]));
        let path = match self.rng.random_range(0..3) {
            0 => json!({"type": "ReplaceFullPath", "replaceFullPath": new_path}),
            1 => json!({"type": "ReplacePrefixMatch", "replacePrefixMatch": new_path}),
            _ => Value::Null,
        };
        let filter = match self.rng.random_range(0..10) {
            0..2 => {
                json!({"type": "URLRewrite", "urlRewrite": {"path": path, "hostname": self.maybe(0.4, |_| "inner.test")}})
            }
            2 => json!({"type": "RequestRedirect", "requestRedirect": {
                "path": path,
                "scheme": self.maybe(0.5, |it| it.pick(&["http", "https"])),
                "hostname": self.maybe(0.3, |_| "moved.test"),
                "port": self.maybe(0.3, |it| it.pick(&[80, 8443])),
                "statusCode": self.pick(&[301, 302]),
            }}),
            3 => {
                json!({"type": "RequestHeaderModifier", "requestHeaderModifier": {"set": [{"name": "x-set", "value": self.pick(&["1", "2"])}]}})
            }
            4 => json!({"type": "CORS", "cors": {"allowOrigins": [self.pick(&ORIGINS)]}}),
            _ => Value::Null,
        };
        if filter.to_string().contains("ReplacePrefixMatch") {
            matches = json!([{"path": {"type": "PathPrefix", "value": self.pick(&PATHS)}}]);
        }
        let backends = Some(backends).filter(|_| filter["type"] != "RequestRedirect");
        json!({"matches": matches, "filters": [marking, filter], "backendRefs": backends})
    }

    fn service(&mut self, namespace: &str) -> &'static str {
        match namespace {
            "default" if self.flavour.is_for_explaining && self.rng.random_bool(0.15) => {
                self.pick(&["empty", "absent"])
            }
            "default" => self.pick(&["v1", "v2"]),
            _ => "v3",
        }
    }

    fn matcher(&mut self) -> Value {
        let path = match self.pick(&["PathPrefix", "PathPrefix", "PathPrefix", "Exact", "RegularExpression"])
        {
            kind @ "RegularExpression" => json!({"type": kind, "value": self.pick(&PATTERNS)}),
            kind => json!({"type": kind, "value": self.pick(&PATHS)}),
        };
        let condition = |it: &mut Self, names: &[&str]| {
            let (kind, value) = it.pick(&VALUES);
            json!([{"type": kind, "name": it.pick(names), "value": value}])
        };
        json!({
            "path": path,
            "method": self.maybe(0.15, |it| it.pick(&["GET", "POST", "OPTIONS"])),
            "headers": self.maybe(0.25, |it| condition(it, &["x-a", "X-B"])),
            "queryParams": self.maybe(0.2, |it| condition(it, &["p", "q"])),
        })
    }

    fn ingress(&mut self, number: usize) -> Value {
        let namespace = if number == 0 { "other" } else { "default" };
        let choices: [&[(&str, &str)]; 12] = [
            &[],
            &[],
            &[],
            &[("use-regex", "true")],
            &[("rewrite-target", "/new/$1")],
            &[("rewrite-target", "/$1?from=a"), ("upstream-vhost", "inner.test")],
            &[("allowlist-source-range", "10.1.0.0/16")],
            &[("canary", "true"), ("canary-by-header", "x-a"), ("canary-by-header-value", "1")],
            &[("app-root", "/a"), ("server-alias", "alias.test")],
            &[("permanent-redirect", "https://moved.test/")],
            &[("enable-cors", "true"), ("cors-allow-origin", ORIGINS[0])],
            &[("force-ssl-redirect", "true"), ("proxy-body-size", "16")],
        ];
        let chosen = self.pick(&choices);
        let mut metadata = self.metadata(namespace, &format!("ingress-{number}"), ROUTES + number);
        metadata["annotations"] = chosen
            .iter()
            .map(|(key, value)| (format!("nginx.ingress.kubernetes.io/{key}"), json!(value)))
            .collect();
        let host = self.maybe(0.9, |it| it.pick(&["a.test", "c.test", "c.test", "x.a.test", "*.c.test"]));
        let paths = self.list(3, |it| {
            let (kind, path) = match it.pick(&["Prefix", "Prefix", "Exact", "ImplementationSpecific"]) {
                kind @ "ImplementationSpecific" => (kind, it.pick(&["/a", "/a/(.*)", "/(ab|v1)"])),
                kind => (kind, it.pick(&PATHS)),
            };
            json!({"pathType": kind, "path": path, "backend": {"service": {"name": it.service(namespace), "port": {"number": 80}}}})
        });
        let tls = self.maybe(if host.is_null() { 0.0 } else { 0.3 }, |_| json!([{"hosts": [host]}]));
        let spec = json!({"ingressClassName": "nginx", "tls": tls, "rules": [{"host": host, "http": {"paths": paths}}]});
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": spec})
    }

    fn policy(&mut self, kind: &str, number: usize, mut spec: Value) -> Value {
        let name = format!("route-{}", self.pick(&[0, 1, 3, 4]));
        spec["targetRefs"] =
            json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": name}]);
        let metadata = self.metadata("default", &format!("policy-{number}"), number);
        json!({"apiVersion": "gateway.portico.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
    }

    fn security(&mut self, number: usize) -> Value {
        let rules = json!([{"action": "Allow", "principal": {"clientCIDRs": self.pick(&NETWORKS)}}]);
        let spec = json!({
            "authorization": self.maybe(0.6, |_| json!({"defaultAction": "Deny", "rules": rules})),
            "apiKeyAuth": self.maybe(0.3, |_| json!({"credentialRefs": [{"name": "keys"}], "extractFrom": [{"headers": ["x-key"]}]})),
        });
        self.policy("SecurityPolicy", number, spec)
    }

    fn traffic(&mut self) -> Value {
        let spec = json!({"maxRequestBodySize": self.pick(&["16", "64"])});
        self.policy("BackendTrafficPolicy", 2, spec)
    }

    fn script(&mut self) -> Value {
        let word = self.pick(&["one", "two"]);
        let script = format!(
            "function envoy_on_request(h) if h:headers():get('x-deny') then h:respond({{[':status']='418'}}, '') end h:headers():add('x-lua', '{word}') end"
        );
        self.policy("EnvoyExtensionPolicy", 3, json!({"lua": [{"inline": script}]}))
    }
}
