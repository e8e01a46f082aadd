//! Requests are served, and stay so while pods and certificates change.

use std::time::Duration;

use anyhow::ensure;
use portico_testkit::{Certificate, SteadyTraffic};
use serde_json::json;

use crate::support::manifest::{backend, gateway, provider, route, with_spec};
use crate::support::{Kind, LaggingBalancer, Namespace, Shop, until};

pub(crate) async fn http_tls_grpc_and_lua_are_served(shop: &Shop) {
    shop.expect_its_cases().await;
}

pub(crate) async fn no_request_fails_while_the_backend_rolls(shop: &Shop) {
    let Shop { namespace, client, .. } = shop;
    let route = route("rolling", "edge", json!({"name": "rolling", "port": 80}));
    namespace.apply(&(backend("rolling", "old") + &route)).await;
    client.wait_for("http://rolling.test/ => old").await;
    let cases =
        ["http://rolling.test/ => old or new", "http://rolling.test/ | x-want-delay: 300 => old or new"];
    let mut traffic = SteadyTraffic::start(client, cases.map(String::from)).await;

    namespace.apply(&backend("rolling", "new")).await;
    client.wait_for("http://rolling.test/ => new").await;
    until(async || {
        ensure!(
            Kind::POD.list(Some(&namespace.name), "app=rolling").await?.len() == 1,
            "the old pod is left"
        );
        Ok(())
    })
    .await;
    traffic.confirm().await;
    namespace.object(Kind::DEPLOYMENT, "rolling").delete().await;
}

pub(crate) async fn no_request_fails_while_the_proxy_rolls_behind_a_lagging_balancer(shop: &Shop) {
    let namespace = Namespace::create("roll").await;
    namespace.add_class(json!({"shutdown": {"minDrainDuration": "8s"}})).await;
    let route = route("roll", "edge", shop.lend_backend(&namespace).await);
    namespace.apply(&(gateway("edge", &namespace.name, None) + &route)).await;
    let edge = namespace.gateway("edge");
    edge.client().await.wait_for("http://roll.test/ => v1").await;

    let balancer = LaggingBalancer::start(&edge, Duration::from_secs(4)).await;
    let cases = ["http://roll.test/ => v1", "http://roll.test/ | x-want-delay: 1500 => v1"];
    let mut traffic = SteadyTraffic::reconnecting(&balancer.client(), cases.map(String::from)).await;
    let (old_pod, old_targets) = (edge.only_pod().await.unwrap(), balancer.targets());

    let change = provider(json!({"envoyDeployment": {"pod": {"annotations": {"example.test/round": "2"}}}}));
    namespace.object(Kind::ENVOY_PROXY, "class").patch(json!({"spec": change})).await;
    until(async || {
        ensure!(
            edge.only_pod().await?["metadata"]["uid"] != old_pod["metadata"]["uid"],
            "the old pod is left"
        );
        Ok(())
    })
    .await;
    traffic.confirm().await;
    assert!(balancer.targets().is_disjoint(&old_targets));
    namespace.delete().await;
}

pub(crate) async fn no_request_fails_while_a_certificate_rotates(shop: &Shop) {
    let case = || ["https://renewing.test/ => v1".to_owned()];
    shop.client.expect("https://renewing.test/ => v1 | certificate renewing").await;
    let mut kept = SteadyTraffic::start(&shop.client, case()).await;
    let mut fresh = SteadyTraffic::reconnecting(&shop.client, case()).await;
    for name in ["second", "third"] {
        let certificate = Certificate::new("renewing", "renewing.test").renewed_as(name);
        shop.namespace.apply(&certificate.secret(&shop.namespace.name)).await;
        shop.client.wait_for(&format!("https://renewing.test/ => v1 | certificate {name}")).await;
    }
    kept.confirm().await;
    fresh.confirm().await;
}

pub(crate) async fn headless_services_and_named_ports_are_followed(shop: &Shop) {
    // Nothing listens on the first port, so only the right one can answer.
    let ports = json!([
        {"name": "other", "port": 70, "targetPort": 7070},
        {"name": "http", "port": 90, "targetPort": "web"},
    ]);
    for (name, cluster_ip) in [("named", ""), ("headless", "None")] {
        let spec = json!({"selector": {"app": "v1"}, "clusterIP": cluster_ip, "ports": ports});
        let route = route(name, "edge", json!({"name": name, "port": 90}));
        shop.namespace.apply(&(with_spec("v1", "Service", name, spec) + &route)).await;
        shop.client.wait_for(&format!("http://{name}.test/ => v1")).await;
    }
}
