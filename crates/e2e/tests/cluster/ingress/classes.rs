//! Which proxies serve an Ingress, and what is written back.

use anyhow::Context;
use serde_json::{Value, json};

use super::{NGINX, address_of, class, client_of, ingress, parameters, turn_on};
use crate::support::manifest::document;
use crate::support::{Controller, Kind, Object, SYSTEM, Shop, apply, holds, kubectl, text, until};

fn service_of(class: &str) -> Object {
    Kind::SERVICE.object(Some(SYSTEM), &format!("ingress-{class}-portico"))
}

fn owned_by(kind: &str, name: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"kind": kind, "name": name}]}})
}

async fn event_in(namespace: &str, kind: &str, name: &str, words: &str) {
    let about = json!({"involvedObject": {"kind": kind, "name": name}, "type": "Warning"});
    until(async || {
        let events = Kind::EVENT.list(Some(namespace), "").await?;
        let mut of_it = events.iter().filter(|event| holds(event, &about).is_ok());
        of_it.find(|event| text(event, "/message").contains(words)).with_context(|| format!("no {words}"))?;
        Ok(())
    })
    .await;
}

pub(crate) async fn classes_have_their_own_proxies_and_addresses(shop: &Shop) {
    // Once there is a default class, the API server writes it into each new Ingress.
    shop.namespace.apply(&document(ingress("classless", None))).await;
    turn_on().await;
    let mut annotated = ingress("annotated", None);
    annotated["metadata"]["annotations"] = json!({"kubernetes.io/ingress.class": "internal"});
    let all = [ingress("outer", Some("public")), ingress("inner", Some("internal")), annotated];
    shop.namespace.apply(&all.map(document).concat()).await;

    let (public, internal) = (address_of(shop, "outer").await, address_of(shop, "inner").await);
    assert_ne!(public, internal);
    for (name, address, other) in [
        ("outer", public, internal),
        ("classless", public, internal),
        ("inner", internal, public),
        ("annotated", internal, public),
    ] {
        assert_eq!(address_of(shop, name).await, address, "{name}");
        client_of(address).wait_for(&format!("http://{name}.test/ => v1")).await;
        client_of(other).wait_for(&format!("http://{name}.test/ => 404")).await;
    }
    client_of(public).expect("https://outer.test/ => v1 | certificate ingress.local").await;
    let table = kubectl(&["get", "ingress", "outer", "--namespace", &shop.namespace.name]).await;
    assert!(table.contains(&public.to_string()), "{table}");
    holds(&service_of("public").get().await, &owned_by("IngressClassParameters", "public")).unwrap();
    holds(&service_of("internal").get().await, &owned_by("IngressClass", "internal")).unwrap();
}

pub(crate) async fn a_tcp_map_opens_ports_and_is_followed(shop: &Shop) {
    turn_on().await;
    let map = |port: &str| {
        let (metadata, data) = (json!({"name": "tcp"}), json!({port: format!("{}/v1:80", shop.namespace)}));
        document(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}))
    };
    apply(SYSTEM, &map("5432")).await;
    let settings = Kind::INGRESS_PARAMETERS.object(Some(SYSTEM), "public");
    settings.patch(json!({"spec": {"tcpServices": {"name": "tcp"}}})).await;
    let client = client_of(text(&service_of("public").get().await, "/spec/clusterIP").parse().unwrap());
    client.wait_for("http://any.test:5432/ => v1").await;

    apply(SYSTEM, &map("6379")).await;
    client.wait_for("http://any.test:6379/ => v1").await;
    assert!(!service_of("public").get().await["spec"]["ports"].to_string().contains("5432"));
    settings.patch(json!({"spec": {"tcpServices": null}})).await;
    Kind::CONFIG_MAP.object(Some(SYSTEM), "tcp").delete().await;
}

pub(crate) async fn problems_become_events(shop: &Shop) {
    turn_on().await;
    shop.namespace.apply(&document(ingress("faulty", Some("public")))).await;
    let client = client_of(address_of(shop, "faulty").await);
    client.wait_for("http://faulty.test/ => v1").await;
    // This moves neither the generation nor the address.
    let annotations = json!({format!("{NGINX}whitelist-source-range"): "everyone"});
    shop.namespace
        .object(Kind::INGRESS, "faulty")
        .patch(json!({"metadata": {"annotations": annotations}}))
        .await;
    event_in(&shop.namespace.name, "Ingress", "faulty", "whitelist-source-range").await;
    client.wait_for("http://faulty.test/ => 503").await;

    let name = &shop.namespace.name;
    let reference = json!({"apiGroup": "example.test", "kind": "Gadget", "name": "absent"});
    apply(
        name,
        &class(name, json!({"controller": "portico.dev/ingress-controller", "parameters": reference})),
    )
    .await;
    event_in("default", "IngressClass", name, "spec.parameters").await;
    Kind::INGRESS_CLASS.object(None, name).delete().await;
}

pub(crate) async fn addresses_outlast_the_controller_and_a_class_is_adopted_when_told(shop: &Shop) {
    turn_on().await;
    let not_porticos = json!({"apiGroup": "example.test", "kind": "Gadget", "name": "old"});
    let spec = json!({"controller": "k8s.io/ingress-nginx", "parameters": not_porticos});
    let nginx = class("nginx", spec.clone());
    shop.namespace.apply(&(nginx + &document(ingress("legacy", Some("nginx"))))).await;
    let (legacy, old_address) = (shop.namespace.object(Kind::INGRESS, "legacy"), "192.0.2.1");
    legacy.patch_status(json!({"loadBalancer": {"ingress": [{"ip": old_address}]}})).await;
    // A controller that took both would have acted on the earlier one by the time the later one has its address.
    shop.namespace.apply(&document(ingress("lasting", Some("public")))).await;
    let address = address_of(shop, "lasting").await;
    client_of(address).wait_for("http://lasting.test/ => v1").await;
    assert!(service_of("nginx").try_get().await.is_err(), "nginx's class was taken unasked");

    let fallback = Kind::SECRET.object(Some(SYSTEM), "portico-fallback-certificate");
    let (lasting, certificate) = (shop.namespace.object(Kind::INGRESS, "lasting"), fallback.get().await);
    let before = lasting.get().await;
    Controller::stop().await;
    assert_eq!(lasting.get().await, before);
    client_of(address).expect("http://lasting.test/ => v1").await;
    Controller::start().await;

    Controller::upgrade(&["--set-json", r#"ingress.classes=[],ingress.adopt=[{"name": "nginx"}]"#]).await;
    service_of("public").goes().await;
    service_of("internal").goes().await;
    let service = service_of("nginx").comes_to(owned_by("IngressClass", "nginx")).await;
    let adopted = text(&service, "/spec/clusterIP").parse().unwrap();
    client_of(adopted).wait_for("http://legacy.test/ => v1").await;
    assert_eq!(address_of(shop, "legacy").await.to_string(), old_address);
    assert_eq!(lasting.get().await, before, "its class has gone, and its address must not");
    assert_eq!(fallback.get().await, certificate);
    event_in("default", "IngressClass", "nginx", "ingress-nginx-controller is missing").await;

    apply(SYSTEM, &parameters("nginx", json!({"publishAddress": true}))).await;
    let published =
        legacy.comes_to(json!({"status": {"loadBalancer": {"ingress": [{"ip": adopted}]}}})).await;
    assert_eq!(published["status"]["loadBalancer"]["ingress"], json!([{"ip": adopted}]));
    let handed_over = service_of("nginx").comes_to(owned_by("IngressClassParameters", "nginx")).await;
    assert_eq!(handed_over["metadata"]["uid"], service["metadata"]["uid"]);

    // As when ingress-nginx is uninstalled. The later route shows that the controller has heard of it.
    Kind::INGRESS_CLASS.object(None, "nginx").delete().await;
    shop.expect_a_new_route_to_work("classless-route").await;
    assert_eq!(service_of("nginx").get().await["metadata"]["uid"], service["metadata"]["uid"]);
    shop.namespace.apply(&class("nginx", spec)).await;

    // Their owner stays, so it is the controller that must remove them.
    let shared = json!({"gatewayRef": {"namespace": shop.namespace.name, "name": "edge"}});
    let settings = Kind::INGRESS_PARAMETERS.object(Some(SYSTEM), "nginx");
    settings.patch(json!({"spec": shared})).await;
    shop.client.wait_for("http://legacy.test/ => v1").await;
    service_of("nginx").goes().await;
    Kind::INGRESS_CLASS.object(None, "nginx").delete().await;
    settings.delete().await;
}
