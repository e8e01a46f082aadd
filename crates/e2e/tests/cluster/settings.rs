//! What an EnvoyProxy says arrives in the cluster.

use anyhow::ensure;
use serde_json::json;

use crate::support::manifest::{condition, document, envoy_proxy, gateway, provider, route};
use crate::support::{Kind, Namespace, Shop, env, holds, kubectl, text, until};

pub(crate) async fn a_gateway_sets_what_its_class_permits(_: &Shop) {
    let namespace = Namespace::create("settings").await;
    let resources = json!({"requests": {"cpu": "20m"}, "limits": {"memory": "300Mi"}});
    namespace.add_class(provider(json!({"envoyDeployment": {"container": {"resources": resources}}}))).await;
    // No node has this label, so no pod runs.
    let nodes = json!({"example.test/pool": "edge"});
    let (annotations, ranges) = (json!({"example.test/scheme": "internal"}), json!(["192.0.2.0/24"]));
    let own = provider(json!({
        "envoyDeployment": {
            "replicas": 2,
            "pod": {"nodeSelector": nodes},
            "container": {"image": "localhost/theirs:1"},
            "patch": {"value": {"spec": {"revisionHistoryLimit": 7}}},
        },
        "envoyService": {
            "name": "front",
            "annotations": annotations,
            "loadBalancerClass": "example.test/balancer",
            "loadBalancerSourceRanges": ranges,
            "externalTrafficPolicy": "Cluster",
        },
        "envoyPDB": {"minAvailable": 1},
    }));
    namespace.apply(&(envoy_proxy("own", own) + &gateway("edge", &namespace.name, Some("own")))).await;

    let edge = namespace.gateway("edge");
    let deployment = edge.owned(Kind::DEPLOYMENT).await;
    let with_image = |image: &str| {
        let pod = json!({"nodeSelector": nodes, "containers": [{"image": image, "resources": resources}]});
        json!({"spec": {"replicas": 2, "template": {"spec": pod}}})
    };
    assert_ne!(deployment.comes_to(with_image(&env("ENVOY_IMAGE"))).await["spec"]["revisionHistoryLimit"], 7);
    edge.owned(Kind::BUDGET).await.comes_to(json!({"spec": {"minAvailable": 1}})).await;
    let service = namespace.object(Kind::SERVICE, "front");
    let spec = json!({
        "loadBalancerClass": "example.test/balancer",
        "loadBalancerSourceRanges": ranges,
        "externalTrafficPolicy": "Cluster",
    });
    service.comes_to(json!({"metadata": {"annotations": annotations}, "spec": spec})).await;
    until(async || {
        let described = kubectl(&["describe", "gateway/edge", "--namespace", &namespace.name]).await;
        ensure!(described.contains("container.image` of EnvoyProxy"), "{described}");
        Ok(())
    })
    .await;

    // An address, here a balancer's hostname, is not enough without a ready pod.
    service.patch_status(json!({"loadBalancer": {"ingress": [{"hostname": "front.example.test"}]}})).await;
    let address = json!({"type": "Hostname", "value": "front.example.test"});
    let status = json!({"addresses": [address], "conditions": [condition("Programmed", "False")]});
    edge.object.comes_to(json!({"status": status})).await;

    let permission = json!({"spec": {"allowedOverrides": ["Image", "Patches"]}});
    namespace.object(Kind::ENVOY_PROXY, "class").patch(permission).await;
    assert_eq!(
        deployment.comes_to(with_image("localhost/theirs:1")).await["spec"]["revisionHistoryLimit"],
        7
    );
    namespace.delete().await;
}

pub(crate) async fn an_existing_service_keeps_its_address(shop: &Shop) {
    let namespace = Namespace::create("lent").await;
    let existing = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "ingress", "annotations": {"gateway.portico.dev/lend-to": "edge"}},
        "spec": {
            "type": "LoadBalancer",
            "selector": {"app": "earlier-ingress"},
            "ports": [{"name": "web", "port": 80, "targetPort": 8000}],
        },
    });
    namespace.apply(&document(existing)).await;
    let service = namespace.object(Kind::SERVICE, "ingress");
    let before = service.comes_to(json!({"status": {"loadBalancer": {"ingress": [{}]}}})).await;

    let settings = envoy_proxy("own", provider(json!({"envoyService": {"name": "ingress"}})));
    let route = route("lent", "edge", shop.lend_backend(&namespace).await);
    namespace.apply(&(settings + &gateway("edge", "portico", Some("own")) + &route)).await;
    let edge = namespace.gateway("edge");
    let client = edge.client().await;
    assert_eq!(client.address(80).ip().to_string(), text(&before, "/status/loadBalancer/ingress/0/ip"));
    client.wait_for("http://lent.test/ => v1").await;
    // A cloud balancer sends to the node port.
    let kept = json!({
        "metadata": {"uid": before["metadata"]["uid"], "ownerReferences": null},
        "spec": {"ports": [{"port": 80, "nodePort": before["spec"]["ports"][0]["nodePort"]}]},
    });
    holds(&service.get().await, &kept).unwrap();

    let deployment = edge.owned(Kind::DEPLOYMENT).await;
    edge.object.delete().await;
    deployment.goes().await;
    holds(&service.get().await, &kept).unwrap();
    namespace.delete().await;
}
