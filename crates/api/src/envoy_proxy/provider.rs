//! `spec.provider`: the Kubernetes objects that run a Gateway's proxies.
//!
//! Nothing here has a default in the schema, since a Gateway's default would hide its class's setting.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Amount, Embedded};
use crate::Str;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provider {
    /// Always `Kubernetes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "ProviderType")]
    pub r#type: Option<ProviderType>,
    pub kubernetes: Option<Kubernetes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ProviderType {
    Kubernetes,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.envoyDaemonSet) || !has(self.envoyDeployment)",
    "message": "`envoyDaemonSet` and `envoyDeployment` are both set; keep one",
}, {
    "rule": "!has(self.envoyDaemonSet) || !has(self.envoyHpa)",
    "message": "a DaemonSet cannot be scaled; remove `envoyHpa`",
}, {
    "rule": "!has(self.envoyDaemonSet) || !has(self.envoyDaemonSet.replicas)",
    "message": "a DaemonSet has one pod on each node; remove `replicas`",
}]))]
#[serde(rename_all = "camelCase")]
pub struct Kubernetes {
    /// Runs the proxies as a Deployment, which is the default.
    pub envoy_deployment: Option<Workload>,
    /// Runs a proxy on each node.
    pub envoy_daemon_set: Option<Workload>,
    pub envoy_service: Option<Service>,
    /// Scales the Deployment, whose `replicas` then has no effect.
    pub envoy_hpa: Option<Autoscaler>,
    /// Limits how many proxies may be evicted at once.
    #[serde(rename = "envoyPDB")]
    pub envoy_pdb: Option<DisruptionBudget>,
    /// Opens each listener's port on the pod's node. Adding a listener then replaces the pods.
    pub use_host_ports: Option<bool>,
    /// With `useHostPorts`, the node's port for a balancer's health checks.
    #[schemars(range(min = 1))]
    pub health_host_port: Option<u16>,
}

impl Kubernetes {
    pub fn workload(&self) -> Option<&Workload> {
        self.envoy_daemon_set.as_ref().or(self.envoy_deployment.as_ref())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Workload {
    /// Of a Deployment. Without it there is one pod at first, and anyone may scale it.
    pub replicas: Option<u16>,
    /// A Deployment's `strategy` or a DaemonSet's `updateStrategy`.
    pub strategy: Option<Embedded>,
    pub pod: Option<Pod>,
    /// Envoy's container, which is named `envoy`.
    pub container: Option<Container>,
    pub patch: Option<Patch>,
}

/// Each field is as in a Kubernetes Pod.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pod {
    pub labels: Option<BTreeMap<Str, Str>>,
    pub annotations: Option<BTreeMap<Str, Str>>,
    pub node_selector: Option<BTreeMap<Str, Str>>,
    pub affinity: Option<Embedded>,
    pub tolerations: Option<Vec<Embedded>>,
    /// One without a `labelSelector` spreads the Gateway's own pods.
    pub topology_spread_constraints: Option<Vec<Embedded>>,
    pub priority_class_name: Option<Str>,
    pub image_pull_secrets: Option<Vec<Embedded>>,
    /// Merged over Portico's.
    pub security_context: Option<Embedded>,
    pub volumes: Option<Vec<Embedded>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// An image whose entry point runs Envoy. It needs no shell.
    pub image: Option<Str>,
    pub resources: Option<Resources>,
    pub env: Option<Vec<Embedded>>,
    /// Merged over Portico's.
    pub security_context: Option<Embedded>,
    pub volume_mounts: Option<Vec<Embedded>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    pub requests: Option<BTreeMap<Str, Amount>>,
    pub limits: Option<BTreeMap<Str, Amount>>,
}

/// The proxies' Service. Fields with no description are as in a Kubernetes Service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Service {
    /// An existing Service of this name is used only if its annotation `gateway.portico.dev/lend-to` names the
    /// Gateway, and is never deleted.
    #[schemars(length(max = 63), regex(pattern = "^[a-z]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: Option<Str>,
    /// The default is `LoadBalancer`, or `ClusterIP` with `useHostPorts`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "ServiceType")]
    pub r#type: Option<ServiceType>,
    pub labels: Option<BTreeMap<Str, Str>>,
    pub annotations: Option<BTreeMap<Str, Str>>,
    pub load_balancer_class: Option<Str>,
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: Option<Str>,
    pub load_balancer_source_ranges: Option<Vec<Str>>,
    pub allocate_load_balancer_node_ports: Option<bool>,
    /// The default is `Local`, which keeps clients' addresses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "TrafficPolicy")]
    pub external_traffic_policy: Option<TrafficPolicy>,
    pub patch: Option<Patch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ServiceType {
    LoadBalancer,
    NodePort,
    ClusterIP,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TrafficPolicy {
    Local,
    Cluster,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.minReplicas) || self.maxReplicas >= self.minReplicas",
    "message": "`maxReplicas` is less than `minReplicas`; raise it",
}]))]
#[serde(rename_all = "camelCase")]
pub struct Autoscaler {
    #[schemars(range(min = 1))]
    pub min_replicas: Option<u16>,
    #[schemars(range(min = 1))]
    pub max_replicas: u16,
    /// As in a HorizontalPodAutoscaler. The default is 80% of the CPU request.
    pub metrics: Option<Vec<Embedded>>,
    /// As in a HorizontalPodAutoscaler.
    pub behavior: Option<Embedded>,
    pub patch: Option<Patch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.minAvailable) != has(self.maxUnavailable)",
    "message": "a budget takes either `minAvailable` or `maxUnavailable`; set one of them",
}]))]
#[serde(rename_all = "camelCase")]
pub struct DisruptionBudget {
    pub min_available: Option<Amount>,
    pub max_unavailable: Option<Amount>,
    pub patch: Option<Patch>,
}

/// Changes the object that Portico has made, before it is applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Patch {
    /// `StrategicMerge`, the default, merges lists such as `containers` by key. `JSONMerge` replaces lists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "PatchType")]
    pub r#type: Option<PatchType>,
    pub value: Embedded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PatchType {
    StrategicMerge,
    JSONMerge,
}
