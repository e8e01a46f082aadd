//! The chart's dashboard and alerts, against what proxies and controllers really export.

use std::net::SocketAddr;

use anyhow::ensure;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Controller, Kind, Prometheus, SYSTEM, Shop, node, start, text, until};

const DASHBOARD: &str = include_str!("../../../../charts/portico/files/grafana-dashboard.json");
const ALERTS: &str = include_str!("../../../../charts/portico/files/alerts.yaml");

pub(crate) async fn the_dashboards_and_alerts_queries_find_their_series(shop: &Shop) {
    // The release runs no services, so these stand in for them.
    let services = SocketAddr::new(node().await, 9092).to_string();
    let _services = start("PORTICO", &["services", "--listen=127.0.0.1:0", "--admin", &services]);
    Controller::settled().await;
    let controllers = Kind::POD.list(Some(SYSTEM), "app.kubernetes.io/name=portico").await.unwrap();
    let proxy = until(async || shop.edge.only_pod().await).await;
    let jobs = [
        Prometheus::proxy_job(&proxy).await,
        Prometheus::controller_job(&controllers).await,
        json!({"job_name": "portico-services", "static_configs": [{"targets": [services]}]}),
    ];
    let prometheus = Prometheus::start(9091, &jobs).await;
    let finds = async |query: &str| {
        until(async || {
            shop.client.expect("http://shop.test/ | x-want-delay: 5 => v1").await;
            ensure!(!prometheus.query(query).await?.is_empty(), "nothing for {query}");
            Ok(())
        })
        .await;
    };

    let gateway = format!("{}/edge", shop.namespace);
    let chosen =
        [("gateway", gateway.as_str()), ("namespace", shop.namespace.name.as_str()), ("route", "shop")];
    let fill = |query: &str| {
        let query = query.replace("$__rate_interval", "20s");
        chosen.iter().fold(query, |query, (name, value)| query.replace(&format!("${name}"), value))
    };
    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    for (name, value) in chosen {
        let variable = items(&dashboard["templating"]["list"]).find(|it| it["name"] == name).unwrap();
        let arguments = text(variable, "/query").strip_prefix("label_values(").unwrap();
        let (selector, label) = arguments.trim_end_matches(')').rsplit_once(", ").unwrap();
        let selector = fill(selector.trim_end_matches('}'));
        finds(&format!("{selector}, {label}=\"{value}\"}}")).await;
    }

    let mut queries = Vec::new();
    for panel in items(&dashboard["panels"]) {
        let shows_only_faults = panel["description"].as_str().is_some_and(|it| it.starts_with("Empty while"));
        for query in items(&panel["targets"]).map(|target| fill(text(target, "/expr"))) {
            if !shows_only_faults {
                finds(&query).await;
            }
            queries.push(query);
        }
    }
    let alerts: Value = serde_saphyr::from_str(ALERTS).unwrap();
    let rules = items(&alerts["groups"]).flat_map(|group| items(&group["rules"]));
    queries.extend(rules.map(|rule| text(rule, "/expr").to_owned()));
    for query in &queries {
        prometheus.query(query).await.unwrap();
    }

    // Some of Envoy's labels start as its metrics do.
    let words = queries.iter().flat_map(|it| it.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'));
    for name in words.filter(|it| it.starts_with("envoy_") || it.starts_with("portico_")).unique() {
        finds(&format!("count({name}) or count({{{name}!=\"\"}})")).await;
    }
}

/// None, if it is not a list.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
