//! A real Prometheus, which scrapes as the Prometheus Operator would have it by the chart's monitors.

use std::net::SocketAddr;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use portico_testkit::{Client, Folder};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use super::{RELEASE, SYSTEM, env, helm, holds, node, pod_ip, text};

/// A program that `cargo xtask e2e` names in a variable. It ends when dropped.
pub(crate) fn start(program: &str, options: &[&str]) -> Child {
    Command::new(env(program))
        .args(options)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

/// Ends when dropped.
pub(crate) struct Prometheus {
    client: Client,
    _process: Child,
    _folder: Folder,
}

impl Prometheus {
    /// Tests that run side by side need different ports.
    pub(crate) async fn start(port: u16, jobs: &[Value]) -> Self {
        let folder = Folder::default();
        let config = json!({"global": {"scrape_interval": "1s"}, "scrape_configs": jobs});
        folder.write("config.yaml", &config.to_string());
        let (address, path) = (SocketAddr::new(node().await, port), folder.path().display());
        let options = [
            format!("--config.file={path}/config.yaml"),
            format!("--storage.tsdb.path={path}/data"),
            format!("--web.listen-address={address}"),
        ];
        let process = start("PROMETHEUS", &options.each_ref().map(String::as_str));
        Self { client: Client::new(move |_| address), _process: process, _folder: folder }
    }

    /// The samples, each with its `metric` and `value`. A query that is refused is an error.
    pub(crate) async fn query(&self, query: &str) -> Result<Vec<Value>> {
        let form =
            query.bytes().format_with("", |byte, write| write(&format_args!("%{byte:02X}"))).to_string();
        let reply = self.client.send(&format!("http://prometheus/api/v1/query?query={form}")).await?;
        ensure!(reply.status == 200, "{query}: {}", reply.body);
        let answer: Value = serde_json::from_str(&reply.body)?;
        answer["data"]["result"].as_array().cloned().with_context(|| format!("{query}: {answer}"))
    }

    /// The PodMonitor's job for one proxy.
    pub(crate) async fn proxy_job(pod: &Value) -> Value {
        let monitor = monitor("podMonitor").await;
        holds(&pod["metadata"]["labels"], &monitor["selector"]["matchLabels"]).unwrap();
        job(&format!("{SYSTEM}/{RELEASE}"), &monitor["podMetricsEndpoints"][0], std::slice::from_ref(pod))
    }

    /// The ServiceMonitor's job for the controller's pods, whose ports are named as its Service's are.
    pub(crate) async fn controller_job(pods: &[Value]) -> Value {
        job(RELEASE, &monitor("serviceMonitor").await["endpoints"][0], pods)
    }
}

/// The spec of the monitor that has this key in the chart's values.
async fn monitor(key: &str) -> Value {
    let enable = format!("--set={key}.enabled=true");
    let only = format!("--show-only=templates/{}.yaml", key.to_lowercase());
    let manifest = helm(&["template", RELEASE, &env("PORTICO_CHART"), &enable, &only]).await;
    serde_saphyr::from_str::<Value>(&manifest).unwrap()["spec"].take()
}

fn job(name: &str, endpoint: &Value, pods: &[Value]) -> Value {
    let relabelings = endpoint["relabelings"].as_array().into_iter().flatten().map(|it| {
        json!({"source_labels": it["sourceLabels"], "separator": it["separator"], "target_label": it["targetLabel"]})
    });
    let targets = pods.iter().map(|pod| target(pod, &endpoint["port"]));
    json!({
        "job_name": name,
        "metrics_path": endpoint["path"],
        "honor_labels": endpoint["honorLabels"].as_bool().unwrap_or_default(),
        "relabel_configs": relabelings.collect_vec(),
        "static_configs": targets.collect_vec(),
    })
}

/// With the labels that discovery and the Operator give a pod.
fn target(pod: &Value, port_name: &Value) -> Value {
    let mut ports = pod["spec"]["containers"][0]["ports"].as_array().unwrap().iter();
    let port = &ports.find(|port| port["name"] == *port_name).unwrap()["containerPort"];
    let (namespace, name) = (text(pod, "/metadata/namespace"), text(pod, "/metadata/name"));
    let mut labels = json!({"namespace": namespace, "pod": name, "__meta_kubernetes_namespace": namespace});
    for (key, value) in pod["metadata"]["labels"].as_object().unwrap() {
        let key = key.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        labels[format!("__meta_kubernetes_pod_label_{key}")] = value.clone();
    }
    json!({"targets": [format!("{}:{port}", pod_ip(pod).unwrap())], "labels": labels})
}
