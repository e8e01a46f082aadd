//! `portico migrate`, from Ingresses.

mod closing;
mod cluster;
mod layout;
mod passthrough;
mod surroundings;
mod verdicts;
mod verify;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Finished, Folder};

/// An Ingress of class `nginx`, built up as a test needs it.
struct Ingress(Value);

impl Ingress {
    /// `name` is `NAMESPACE/NAME`. Each path leads to a Service of the Ingress's name, and `=` makes it exact.
    fn new(name: &str, host: &str, paths: &[&str]) -> Self {
        let (namespace, name) = name.split_once('/').unwrap();
        let path = |path: &&str| {
            let kind = if path.starts_with('=') { "Exact" } else { "ImplementationSpecific" };
            let backend = json!({"service": {"name": name, "port": {"number": 80}}});
            json!({"path": path.trim_start_matches('='), "pathType": kind, "backend": backend})
        };
        let rule = json!({"host": host, "http": {"paths": paths.iter().map(path).collect_vec()}});
        Self(json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "Ingress",
            "metadata": {"name": name, "namespace": namespace, "annotations": {}},
            "spec": {"ingressClassName": "nginx", "rules": [rule]},
        }))
    }

    fn tls(mut self) -> Self {
        let secret = format!("{}-tls", self.0["metadata"]["name"].as_str().unwrap());
        self.0["spec"]["tls"] =
            json!([{"hosts": [self.0["spec"]["rules"][0]["host"]], "secretName": secret}]);
        self
    }

    /// A key without a prefix is ingress-nginx's.
    fn with(mut self, key: &str, value: &str) -> Self {
        let key =
            if key.contains('/') { key.to_owned() } else { format!("nginx.ingress.kubernetes.io/{key}") };
        self.0["metadata"]["annotations"][key] = value.into();
        self
    }
}

/// ingress-nginx's, in its usual place.
fn config_map(data: &str) -> String {
    object("v1 ConfigMap ingress-nginx/ingress-nginx-controller", &format!("data: {{{data}}}"))
}

const SNIPPETS: &str = "allow-snippet-annotations: 'true', annotations-risk-level: Critical";

/// `head` is the API version, the kind and `NAMESPACE/NAME`.
fn object(head: &str, body: &str) -> String {
    let (version, kind, name) = head.split(' ').collect_tuple().unwrap();
    let (namespace, name) = name.split_once('/').unwrap();
    format!(
        "---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: '{namespace}'}}\n{body}\n"
    )
}

fn text(ingresses: &[Ingress]) -> String {
    ingresses.iter().map(|it| format!("---\n{}\n", it.0)).collect()
}

fn migrate(ingresses: &[Ingress], rest: &str, options: &str) -> Finished {
    Folder::new(&[&text(ingresses), rest]).portico(&format!("migrate app.yaml {options}"))
}

impl Finished {
    fn documents(&self) -> Vec<Value> {
        self.stdout
            .split("---\n")
            .filter(|it| !it.is_empty())
            .map(|it| serde_saphyr::from_str(it).unwrap())
            .collect()
    }

    /// Each as `Kind NAMESPACE/NAME`.
    fn names(&self) -> Vec<String> {
        let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let name = |it: &Value| {
            format!(
                "{} {}/{}",
                word(&it["kind"]),
                word(&it["metadata"]["namespace"]),
                word(&it["metadata"]["name"])
            )
        };
        self.documents().iter().map(name).collect()
    }

    #[track_caller]
    fn get(&self, name: &str) -> Value {
        let index = self.names().iter().position(|it| it == name);
        self.documents().swap_remove(index.unwrap_or_else(|| panic!("no {name} in {:#?}", self.names())))
    }

    #[track_caller]
    fn judges(self, ingress: &str, verdict: &str) -> Self {
        let line = self.stderr.lines().find_map(|it| it.strip_prefix(&format!("Ingress {ingress} ")));
        assert_eq!(line.map(str::trim), Some(verdict), "{}", self.stderr);
        self
    }

    #[track_caller]
    fn passes_check(self, context: &str) -> Self {
        Folder::new(&[&self.stdout, context]).portico("check .").exits(0);
        self
    }
}
