//! A proxy's pod, which passes the `restricted` Pod Security level.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use portico_api::envoy_proxy::{Amount, Container, Embedded, PatchType, Pod, Span};
use portico_envoy::{EnvValue, PodBootstrap, PodLayout};
use serde_json::{Value, json};

use super::{Plan, patch, protocol, uses_host_ports};
use crate::names;

const STOP_DELAY: Duration = Duration::from_secs(10);
const DRAIN_TIME: Duration = Duration::from_secs(50);
/// Envoy's own default, a worker for each of the node's cores, wastes memory on large nodes.
const WORKERS: u64 = 2;
const NOBODY: u32 = 65532;
const TOKEN_SECONDS: u32 = 3600;
/// A proxy that waits for a controller gains nothing from a restart.
const START_SECONDS: u32 = 86_400;

impl Plan<'_> {
    /// The ConfigMap's keys.
    pub(super) fn files(&self) -> BTreeMap<&'static str, String> {
        let mut files = self.bootstrap().files();
        files.insert(PodLayout::TRUST_BUNDLE_FILE, self.trust_bundle.to_owned());
        files
    }

    pub(super) fn pod(&self) -> Value {
        let bootstrap = self.bootstrap();
        let pod = self.workload.pod.clone().unwrap_or_default();
        let mut metadata =
            self.metadata(&json!({"labels": pod.labels, "annotations": pod.annotations}), false);
        metadata["labels"][names::PROXY] = json!(self.name);
        metadata["annotations"][names::BOOTSTRAP] = json!(names::hash(&json!(bootstrap.files()).to_string()));

        let token = json!({
            "audience": PodLayout::TOKEN_AUDIENCE,
            "path": PodLayout::TOKEN_FILE,
            "expirationSeconds": TOKEN_SECONDS,
        });
        let volumes = [
            json!({"name": "portico-config", "configMap": {"name": self.name}}),
            json!({"name": "portico-token", "projected": {"sources": [{"serviceAccountToken": token}]}}),
            json!({"name": "portico-runtime", "emptyDir": {}}),
        ];
        let security = json!({
            "runAsNonRoot": true,
            "runAsUser": NOBODY,
            "runAsGroup": NOBODY,
            "seccompProfile": {"type": "RuntimeDefault"},
            // Ports 80 and 443 then need no capability.
            "sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}],
        });
        let pull_secrets = self.settings.pull_secrets.iter().map(|name| json!({"name": name}));
        let spec = json!({
            "serviceAccountName": self.name,
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "terminationGracePeriodSeconds": bootstrap.grace_period().as_secs(),
            "containers": [self.container(&bootstrap)],
            "volumes": joined(volumes, &pod.volumes, "name"),
            "securityContext": overlaid(security, &pod.security_context),
            "imagePullSecrets": joined(pull_secrets, &pod.image_pull_secrets, "name"),
            "nodeSelector": pod.node_selector,
            "affinity": pod.affinity,
            "tolerations": pod.tolerations,
            "topologySpreadConstraints": self.spread(&pod),
            "priorityClassName": pod.priority_class_name,
        });
        json!({"metadata": metadata, "spec": spec})
    }

    fn bootstrap(&self) -> PodBootstrap {
        let settings = &self.infrastructure.settings;
        let shutdown = settings.shutdown.clone().unwrap_or_default();
        let stop_delay = shutdown.min_drain_duration.map_or(STOP_DELAY, Span::duration);
        PodBootstrap {
            proxy: self.proxy.clone(),
            xds_host: self.settings.xds_host.clone(),
            xds_port: self.settings.xds_port,
            listen: if settings.has_ipv6() {
                Ipv6Addr::UNSPECIFIED.into()
            } else {
                Ipv4Addr::UNSPECIFIED.into()
            },
            stop_key: self.account_uid.to_string(),
            stop_delay,
            drain_timeout: shutdown
                .drain_timeout
                .map_or(DRAIN_TIME, |all| all.duration().saturating_sub(stop_delay)),
            layout: PodLayout::default(),
        }
    }

    fn container(&self, bootstrap: &PodBootstrap) -> Value {
        let container = self.workload.container.clone().unwrap_or_default();
        let layout = &bootstrap.layout;
        let workers =
            self.infrastructure.settings.concurrency.map(u64::from).or_else(|| cpu_limit(&container));
        let mut args = bootstrap.args();
        args.extend(["--concurrency".to_owned(), workers.unwrap_or(WORKERS).to_string()]);

        let env = bootstrap.env().into_iter().map(|(name, value)| match value {
            EnvValue::Text(text) => json!({"name": name, "value": text}),
            EnvValue::Field(path) => {
                json!({"name": name, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": path}}})
            }
        });
        let mounts = [
            json!({"name": "portico-config", "mountPath": layout.config_dir, "readOnly": true}),
            json!({"name": "portico-token", "mountPath": layout.token_dir, "readOnly": true}),
            json!({"name": "portico-runtime", "mountPath": layout.runtime_dir}),
        ];
        let security = json!({
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": {"drop": ["ALL"]},
        });
        let modest = json!({"requests": {"cpu": "20m", "memory": "64Mi"}});
        let ready = json!({"path": PodLayout::READY_PATH, "port": layout.ready_port});
        let stop = bootstrap.stop_request();
        let stop_headers = [json!({"name": stop.header_name, "value": stop.header_value})];
        json!({
            "name": "envoy",
            "image": container.image.as_deref().unwrap_or(&self.settings.envoy_image),
            "imagePullPolicy": self.settings.pull_policy,
            "args": args,
            "env": joined(env, &container.env, "name"),
            "ports": self.ports(layout),
            "resources": container.resources.as_ref().map_or(modest, |resources| json!(resources)),
            "volumeMounts": joined(mounts, &container.volume_mounts, "mountPath"),
            "securityContext": overlaid(security, &container.security_context),
            "startupProbe": {"httpGet": ready, "periodSeconds": 1, "failureThreshold": START_SECONDS},
            "readinessProbe": {"httpGet": ready, "periodSeconds": 5, "timeoutSeconds": 3},
            "lifecycle": {"preStop": {"httpGet": {"path": stop.path, "port": stop.port, "httpHeaders": stop_headers}}},
            "terminationMessagePolicy": "FallbackToLogsOnError",
        })
    }

    /// Listeners are named only for host ports, since a new one would otherwise replace the pods for nothing.
    fn ports(&self, layout: &PodLayout) -> Vec<Value> {
        let on_host = uses_host_ports(&self.infrastructure.settings);
        let health_on_host = self.kubernetes.health_host_port.filter(|_| on_host);
        let own = [
            json!({"name": "metrics", "protocol": "TCP", "containerPort": layout.ready_port}),
            json!({"name": "health", "protocol": "TCP", "containerPort": layout.health_port, "hostPort": health_on_host}),
        ];
        let listeners = self.infrastructure.ports.iter().filter(|_| on_host);
        let listeners =
            listeners.map(|port| json!({"protocol": protocol(*port), "containerPort": port.number, "hostPort": port.number}));
        own.into_iter().chain(listeners).collect()
    }

    /// A class's EnvoyProxy cannot know the labels of each Gateway's pods.
    fn spread(&self, pod: &Pod) -> Option<Vec<Embedded>> {
        let mut constraints = pod.topology_spread_constraints.clone()?;
        for Embedded(constraint) in &mut constraints {
            constraint.entry("labelSelector").or_insert_with(|| json!({"matchLabels": self.selector()}));
        }
        Some(constraints)
    }
}

/// Portico's items and then the user's, which replace those with the same key.
fn joined(
    own: impl IntoIterator<Item = Value>,
    more: &Option<Vec<Embedded>>,
    key: &str,
) -> Option<Vec<Value>> {
    let more = more.iter().flatten().map(|item| json!(item));
    let kept = own.into_iter().filter(|item| more.clone().all(|other| other[key] != item[key]));
    Some(kept.chain(more.clone()).collect::<Vec<_>>()).filter(|items| !items.is_empty())
}

fn overlaid(mut own: Value, over: &Option<Embedded>) -> Value {
    if let Some(Embedded(over)) = over {
        patch::merge(&mut own, over, PatchType::JSONMerge);
    }
    own
}

/// In cores, rounded up.
fn cpu_limit(container: &Container) -> Option<u64> {
    let cores = match container.resources.as_ref()?.limits.as_ref()?.get("cpu")? {
        Amount::Whole(cores) => *cores,
        Amount::Text(text) => match text.strip_suffix('m') {
            Some(thousandths) => thousandths.parse::<u64>().ok()?.div_ceil(1000),
            None => text.parse::<f64>().ok()?.ceil() as u64,
        },
    };
    (cores > 0).then_some(cores)
}
