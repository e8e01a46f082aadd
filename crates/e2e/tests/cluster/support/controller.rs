//! The controller of the Helm release, seen and disturbed from outside.

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::gateway::sum;
use super::manifest::{condition, document};
use super::namespace::LABEL;
use super::{Kind, Object, apply, env, helm, holds, kubectl, object, text, tools, until};

pub(crate) const CONTROLLER_NAME: &str = "portico.dev/gateway-controller";
pub(crate) const SYSTEM: &str = "portico-system";
/// Also the name of its Deployment, Service, ServiceAccount and Lease.
pub(crate) const RELEASE: &str = "portico";
const REPLICAS: usize = 2;

pub(crate) struct Controller;

impl Controller {
    pub(crate) fn object(kind: Kind) -> Object {
        kind.object(Some(SYSTEM), RELEASE)
    }

    async fn pods() -> Vec<Value> {
        Kind::POD.list(Some(SYSTEM), "app.kubernetes.io/name=portico").await.unwrap()
    }

    /// Waits until every pod is up to date and ready, and one of them leads. Returns the leader's name.
    pub(crate) async fn settled() -> String {
        until(async || {
            let deployment = Self::object(Kind::DEPLOYMENT).try_get().await?;
            let generation = &deployment["metadata"]["generation"];
            holds(
                &deployment["status"],
                &json!({"observedGeneration": generation, "updatedReplicas": REPLICAS}),
            )?;
            let pods = Self::pods().await;
            ensure!(pods.len() == REPLICAS, "the controller has {} pods", pods.len());
            let ready = json!({
                "metadata": {"deletionTimestamp": null},
                "status": {"conditions": [condition("Ready", "True")]},
            });
            pods.iter().try_for_each(|pod| holds(pod, &ready))?;
            let lease = Self::object(Kind::LEASE).try_get().await?;
            let leader = pods.iter().find(|pod| pod["metadata"]["name"] == lease["spec"]["holderIdentity"]);
            Ok(text(leader.context("no pod holds the Lease")?, "/metadata/name").to_owned())
        })
        .await
    }

    /// Keeps the release's values, other than those that `options` set.
    pub(crate) async fn upgrade(options: &[&str]) {
        helm(&[&["upgrade", RELEASE, &env("PORTICO_CHART"), "--reuse-values"], options].concat()).await;
        Self::settled().await;
    }

    /// As when its node is lost: the replica hands nothing over, and does not come back under its name.
    pub(crate) async fn kill(pod: &str) {
        let pod = Kind::POD.object(Some(SYSTEM), pod);
        let running = pod.get().await;
        let container = text(&running, "/status/containerStatuses/0/containerID");
        tools::crash(container.trim_start_matches("containerd://")).await;
        pod.delete().await;
    }

    pub(crate) async fn stop() {
        Self::scale(0).await;
        Self::stopped().await;
    }

    /// Waits until no replica is left.
    pub(crate) async fn stopped() {
        until(async || {
            ensure!(Self::pods().await.is_empty(), "a controller pod is left");
            Ok(())
        })
        .await;
    }

    pub(crate) async fn start() {
        Self::scale(REPLICAS).await;
        Self::settled().await;
    }

    async fn scale(replicas: usize) {
        Self::object(Kind::DEPLOYMENT).patch(json!({"spec": {"replicas": replicas}})).await;
    }
}

/// Counts the controller's writes where they arrive, so that even those that change nothing count: the API
/// server keeps a metric for each FlowSchema.
pub(crate) struct WriteCounter;

const COUNTED: &str = "portico-e2e-writes";

impl WriteCounter {
    pub(crate) async fn install() -> Self {
        // Renewing the Lease is expected, and reviewing a proxy's token stores nothing.
        let expected = Self::schema("portico-e2e-expected", 500, &["leases", "tokenreviews"]);
        apply(SYSTEM, &(expected + &Self::schema(COUNTED, 501, &["*"]))).await;
        Self
    }

    pub(crate) async fn count(&self) -> u64 {
        let request = http::Request::get("/metrics").body(Vec::new()).unwrap();
        let metrics = object::client().await.request_text(request).await.unwrap();
        let series = format!("apiserver_flowcontrol_dispatched_requests_total{{flow_schema=\"{COUNTED}\"");
        sum(&metrics, &series).unwrap_or_default()
    }

    pub(crate) async fn remove(self) {
        kubectl(&["delete", "flowschemas", "--selector", LABEL]).await;
    }

    fn schema(name: &str, precedence: u32, resources: &[&str]) -> String {
        let account =
            json!({"kind": "ServiceAccount", "serviceAccount": {"namespace": SYSTEM, "name": RELEASE}});
        let writes = json!({
            "verbs": ["create", "update", "patch", "delete", "deletecollection"],
            "apiGroups": ["*"],
            "resources": resources,
            "namespaces": ["*"],
            "clusterScope": true,
        });
        document(json!({
            "apiVersion": "flowcontrol.apiserver.k8s.io/v1",
            "kind": "FlowSchema",
            "metadata": {"name": name, "labels": {LABEL: "true"}},
            "spec": {
                "matchingPrecedence": precedence,
                "priorityLevelConfiguration": {"name": "workload-low"},
                "rules": [{"subjects": [account], "resourceRules": [writes]}],
            },
        }))
    }
}

/// The tests run on the node's network, so pods can reach what they start there.
pub(crate) async fn node() -> std::net::IpAddr {
    text(&Kind::POD.list(Some(SYSTEM), "").await.unwrap()[0], "/status/hostIP").parse().unwrap()
}
