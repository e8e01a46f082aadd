//! A namespace for a test, which admits only pods that meet the `restricted` Pod Security level.

use std::fmt::{self, Display};

use serde_json::{Value, json};

use super::manifest::{self, document};
use super::{CONTROLLER_NAME, Gateway, Kind, Object, apply, holds, kubectl, until};

/// On all that the tests make outside their namespaces, and on those.
pub(crate) const LABEL: &str = "portico.dev/e2e";

#[derive(Clone)]
pub(crate) struct Namespace {
    pub(crate) name: String,
}

impl Namespace {
    /// The name differs from run to run, since the last run's may still be terminating.
    pub(crate) async fn create(purpose: &str) -> Self {
        let name = format!("e2e-{purpose}-{}", std::process::id());
        let labels = json!({LABEL: "true", "pod-security.kubernetes.io/enforce": "restricted"});
        let metadata = json!({"name": name, "labels": labels});
        apply(&name, &document(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))).await;
        Self { name }
    }

    pub(crate) async fn delete(self) {
        Kind::NAMESPACE.object(None, &self.name).delete().await;
    }

    pub(crate) async fn delete_all() {
        let kinds = "namespaces,gatewayclasses,ingressclasses,flowschemas";
        kubectl(&["delete", kinds, "--selector", LABEL, "--wait=false"]).await;
    }

    /// Until then, the Gateways of earlier tests are still changing.
    pub(crate) async fn deletions_done() {
        until(async || {
            let all = Kind::NAMESPACE.list(None, LABEL).await?;
            all.iter().try_for_each(|it| holds(it, &json!({"status": {"phase": "Active"}})))
        })
        .await;
    }

    pub(crate) async fn apply(&self, manifests: &str) {
        apply(&self.name, manifests).await;
    }

    pub(crate) fn object(&self, kind: Kind, name: &str) -> Object {
        kind.object(Some(&self.name), name)
    }

    pub(crate) fn gateway(&self, name: &str) -> Gateway {
        Gateway::new(self, name)
    }

    /// A GatewayClass with the namespace's name, and the EnvoyProxy `class` that it names.
    pub(crate) async fn add_class(&self, settings: Value) {
        let mut parameters = manifest::parameters("class");
        parameters["namespace"] = self.name.as_str().into();
        let class = json!({
            "apiVersion": manifest::GATEWAY_API,
            "kind": "GatewayClass",
            "metadata": {"name": self.name, "labels": {LABEL: "true"}},
            "spec": {"controllerName": CONTROLLER_NAME, "parametersRef": parameters},
        });
        self.apply(&(manifest::envoy_proxy("class", settings) + &document(class))).await;
    }
}

impl Display for Namespace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
