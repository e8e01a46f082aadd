//! Short forms of the objects that these manifests need by the hundred. Other documents stay as they are.
//!
//! | First key | Gives |
//! |---|---|
//! | `ingress: [NAMESPACE/]NAME` | an [`Ingress`] |
//! | `service: NAME` | a Service with port 80, and an endpoint for each named port in `endpoints` |
//! | `certificate: NAME` | a Secret `for` a hostname, whose common name is `NAME` too |
//! | `settings` | ingress-nginx's ConfigMap |
//! | `parameters` | the IngressClassParameters of the class `nginx` |

use std::collections::BTreeMap;

use portico_api::ingress::NGINX_PREFIX;
use portico_testkit::Certificate;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

const SEPARATOR: &str = "\n---\n";

/// Loopback ports by name. A manifest also has each as `${NAME}`.
pub(super) type Ports = BTreeMap<&'static str, u16>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ingress {
    ingress: String,
    /// A year.
    created: Option<u16>,
    /// A name with no `/` gets ingress-nginx's prefix.
    #[serde(default)]
    annotations: BTreeMap<String, String>,
    /// Each is `[TYPE] [HOST][/PATH] SERVICE[:PORT]`. The default is `Prefix NAME.test/ v1:80`.
    paths: Option<Vec<String>>,
    /// The Secret for all of its hosts.
    tls: Option<String>,
    /// Further fields.
    #[serde(default)]
    spec: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Service {
    service: String,
    #[serde(default)]
    endpoints: Vec<String>,
}

pub(super) fn expand(manifest: &str, ports: &Ports) -> String {
    let fill =
        |text: String, (name, port): (_, &u16)| text.replace(&format!("${{{name}}}"), &port.to_string());
    let filled = ports.iter().fold(manifest.to_owned(), fill);
    filled.split(SEPARATOR).map(|document| expand_document(document, ports)).collect()
}

/// The names of those that a manifest's Ingresses have.
pub(super) fn annotations(manifest: &str) -> impl Iterator<Item = String> {
    let ingresses = manifest.split(SEPARATOR).filter(|text| first_key(text) == Some("ingress"));
    ingresses.flat_map(|text| parse::<Ingress>(text).annotations.into_keys())
}

fn first_key(document: &str) -> Option<&str> {
    document.lines().find(|line| !line.starts_with('#'))?.split(':').next()
}

fn expand_document(text: &str, ports: &Ports) -> String {
    let controllers = |name| json!({"namespace": "ingress-nginx", "name": name});
    match first_key(text) {
        Some("ingress") => parse::<Ingress>(text).expand(),
        Some("service") => parse::<Service>(text).expand(ports),
        Some("certificate") => {
            let fields: BTreeMap<String, String> = parse(text);
            Certificate::new(&fields["certificate"], &fields["for"]).secret("default")
        }
        Some("settings") => document(json!({
            "apiVersion": "v1", "kind": "ConfigMap", "metadata": controllers("ingress-nginx-controller"),
            "data": parse::<BTreeMap<String, BTreeMap<String, String>>>(text)["settings"],
        })),
        Some("parameters") => document(json!({
            "apiVersion": "gateway.portico.dev/v1alpha1", "kind": "IngressClassParameters",
            "metadata": controllers("nginx"), "spec": parse::<Value>(text)["parameters"],
        })),
        _ => format!("---\n{text}\n"),
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> T {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}\nin:\n{text}"))
}

pub(super) fn document(object: Value) -> String {
    format!("---\n{object}\n")
}

impl Ingress {
    fn expand(self) -> String {
        let (namespace, name) = self.ingress.split_once('/').unwrap_or(("default", &self.ingress));
        let annotations = Map::from_iter(self.annotations.into_iter().map(|(key, value)| {
            (if key.contains('/') { key } else { format!("{NGINX_PREFIX}{key}") }, value.into())
        }));
        let mut metadata = json!({"namespace": namespace, "name": name, "annotations": annotations});
        if let Some(year) = self.created {
            metadata["creationTimestamp"] = format!("{year}-01-01T00:00:00Z").into();
        }

        let rules =
            Vec::from_iter(self.paths.unwrap_or(vec![format!("{name}.test/ v1")]).iter().map(|it| rule(it)));
        let mut spec = self.spec;
        if let Some(secret) = self.tls {
            let hosts = Vec::from_iter(rules.iter().map(|rule| &rule["host"]));
            spec.insert("tls".into(), json!([{"hosts": hosts, "secretName": secret}]));
        }
        if !rules.is_empty() {
            spec.insert("rules".into(), rules.into());
        }
        document(
            json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": spec}),
        )
    }
}

fn rule(line: &str) -> Value {
    let (place, backend) = line.rsplit_once(' ').expect("a path has a Service");
    let (path_type, place) = place.split_once(' ').unwrap_or(("Prefix", place));
    let (host, path) = place.split_at(place.find('/').unwrap_or(place.len()));
    let (service, port) = backend.split_once(':').unwrap_or((backend, "80"));
    let port = port.parse::<u16>().map_or(json!({"name": port}), |number| json!({"number": number}));
    let backend = json!({"service": {"name": service, "port": port}});
    let mut rule = json!({"http": {"paths": [{"path": path, "pathType": path_type, "backend": backend}]}});
    if !host.is_empty() {
        rule["host"] = host.into();
    }
    rule
}

impl Service {
    fn expand(self, ports: &Ports) -> String {
        service(&self.service, self.endpoints.iter().map(|name| ports[name.as_str()]))
    }
}

pub(super) fn service(name: &str, endpoints: impl IntoIterator<Item = u16>) -> String {
    let slices = endpoints.into_iter().map(|port| {
        document(json!({
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
            "metadata": {"name": format!("{name}-{port}"), "labels": {"kubernetes.io/service-name": name}},
            "endpoints": [{"addresses": ["127.0.0.1"]}], "ports": [{"name": "http", "port": port}],
        }))
    });
    crate::scene::document("v1", "Service", name, json!({"ports": [{"name": "http", "port": 80}]}))
        + &slices.collect::<String>()
}
