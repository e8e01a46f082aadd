//! The life of the objects that Portico makes for a Gateway.

use anyhow::ensure;
use portico_testkit::SteadyTraffic;
use serde_json::json;

use crate::support::manifest::{condition, document, gateway, provider, route};
use crate::support::{Kind, Namespace, Shop, holds, kubectl, until};

const LONGEST_NAME: usize = 253;

/// With the longest name that a Gateway can have, dots included.
pub(crate) async fn objects_are_repaired_and_go_with_their_gateway(shop: &Shop) {
    let namespace = Namespace::create("life").await;
    let mut settings = provider(json!({"envoyPDB": {"maxUnavailable": 1}}));
    settings["shutdown"] = json!({"minDrainDuration": "0s"});
    namespace.add_class(settings).await;
    let name: String = "9-lives.".chars().cycle().take(LONGEST_NAME).collect();
    let route = route("life", &name, shop.lend_backend(&namespace).await);
    namespace.apply(&(gateway(&name, &namespace.name, None) + &route)).await;
    let edge = namespace.gateway(&name);
    edge.client().await.wait_for("http://life.test/ => v1").await;

    for (kind, change, repaired) in [
        (Kind::SERVICE, json!({"spec": {"externalTrafficPolicy": "Cluster"}}), "/spec/externalTrafficPolicy"),
        (
            Kind::DEPLOYMENT,
            json!({"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 3}}}}),
            "/spec/strategy",
        ),
        (Kind::CONFIG_MAP, json!({"data": {"bootstrap.json": "{}"}}), "/data"),
    ] {
        let object = edge.owned(kind).await;
        let before = object.get().await;
        assert_ne!(object.patch(change).await.pointer(repaired), before.pointer(repaired));
        until(async || {
            ensure!(
                object.try_get().await?.pointer(repaired) == before.pointer(repaired),
                "{kind:?} is not repaired"
            );
            Ok(())
        })
        .await;
    }

    for kind in [Kind::SERVICE, Kind::CONFIG_MAP, Kind::BUDGET, Kind::ACCOUNT, Kind::DEPLOYMENT] {
        let object = edge.owned(kind).await;
        let before = object.get().await["metadata"]["uid"].take();
        object.delete().await;
        until(async || {
            ensure!(object.try_get().await?["metadata"]["uid"] != before, "{kind:?} is still the old one");
            Ok(())
        })
        .await;
    }
    edge.owned(Kind::DEPLOYMENT).await.comes_to(json!({"status": {"readyReplicas": 1}})).await;
    edge.client().await.wait_for("http://life.test/ => v1").await;

    edge.object.delete().await;
    let kinds = "all,serviceaccounts,configmaps,secrets,poddisruptionbudgets,endpointslices,gateways";
    until(async || {
        let left = kubectl(&["get", kinds, "--namespace", &namespace.name, "--output", "name"]).await;
        ensure!(left == "serviceaccount/default\nconfigmap/kube-root-ca.crt\n", "left: {left}");
        Ok(())
    })
    .await;
    namespace.delete().await;
}

pub(crate) async fn a_foreign_object_is_not_taken_over(shop: &Shop) {
    // The name that a Gateway `edge` wants, in any namespace.
    let name = shop.edge.owned(Kind::ACCOUNT).await.name;
    let namespace = Namespace::create("foreign").await;
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}});
    namespace.apply(&document(account)).await;
    let foreign = namespace.object(Kind::ACCOUNT, &name);
    let before = foreign.get().await;

    namespace.apply(&gateway("edge", "portico", None)).await;
    let edge = namespace.gateway("edge");
    until(async || {
        let status = edge.object.try_get().await?["status"].take();
        ensure!(status.to_string().contains(&name), "{status}");
        holds(&status, &json!({"conditions": [condition("Programmed", "False")]}))
    })
    .await;
    assert_eq!(foreign.get().await, before);
    // They would run with that account's rights.
    assert_eq!(edge.pods().await.unwrap().len(), 0);

    foreign.delete().await;
    edge.client().await.wait_for("http://unknown.test/ => 404").await;
    namespace.delete().await;
}

pub(crate) async fn adding_a_listener_restarts_nothing(shop: &Shop) {
    let namespace = Namespace::create("grow").await;
    let route = route("grow", "edge", shop.lend_backend(&namespace).await);
    namespace.apply(&(gateway("edge", "portico", None) + &route)).await;
    let edge = namespace.gateway("edge");
    let client = edge.client().await;
    client.wait_for("http://grow.test/ => v1").await;
    let mut traffic = SteadyTraffic::start(&client, ["http://grow.test/ => v1".to_owned()]).await;
    let deployment = edge.owned(Kind::DEPLOYMENT).await;
    let generation = deployment.get().await["metadata"]["generation"].take();

    let listeners = [("http", 80), ("added", 81)]
        .map(|(name, port)| json!({"name": name, "protocol": "HTTP", "port": port}));
    edge.object.patch(json!({"spec": {"listeners": listeners}})).await;
    client.wait_for("http://grow.test:81/ => v1").await;
    traffic.confirm().await;
    assert_eq!(deployment.get().await["metadata"]["generation"], generation);
    namespace.delete().await;
}
