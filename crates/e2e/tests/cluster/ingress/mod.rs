//! Ingresses. The first of these tests turns them on in the chart, and they stay on for the chart's tests.

mod acme;
mod classes;
mod migration;

use std::net::{IpAddr, SocketAddr};

use portico_testkit::Client;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

pub(crate) use self::acme::*;
pub(crate) use self::classes::*;
pub(crate) use self::migration::*;
use crate::support::manifest::{PORTICO, document, with_spec};
use crate::support::{Controller, Kind, LABEL, SYSTEM, Shop, apply, text};

const NETWORKING: &str = "networking.k8s.io/v1";
const NGINX: &str = "nginx.ingress.kubernetes.io/";

/// With the classes `public`, which is the default and has nginx's habits, and `internal`.
pub(crate) async fn turn_on() {
    static DONE: OnceCell<()> = OnceCell::const_new();
    let public = json!({"name": "public", "default": true, "parameters": {"profile": "IngressNginx"}});
    let values = json!({"enabled": true, "classes": [public, {"name": "internal"}], "adopt": []});
    DONE.get_or_init(async || {
        Controller::upgrade(&["--set-json", &format!("ingress={values}"), "--set", "services.replicas=1"])
            .await
    })
    .await;
}

/// For the host `NAME.test`, which leads to `v1`.
fn ingress(name: &str, class: Option<&str>) -> Value {
    let backend = json!({"service": {"name": "v1", "port": {"name": "http"}}});
    let path = json!({"path": "/", "pathType": "Prefix", "backend": backend});
    let rule = json!({"host": format!("{name}.test"), "http": {"paths": [path]}});
    let spec = json!({"ingressClassName": class, "rules": [rule]});
    json!({"apiVersion": NETWORKING, "kind": "Ingress", "metadata": {"name": name}, "spec": spec})
}

/// With the Secret of its own name.
fn secure_ingress(name: &str, class: &str) -> Value {
    let mut ingress = ingress(name, Some(class));
    ingress["spec"]["tls"] = json!([{"hosts": [format!("{name}.test")], "secretName": name}]);
    ingress
}

fn class(name: &str, spec: Value) -> String {
    let metadata = json!({"name": name, "labels": {LABEL: "true"}});
    document(json!({"apiVersion": NETWORKING, "kind": "IngressClass", "metadata": metadata, "spec": spec}))
}

fn parameters(name: &str, spec: Value) -> String {
    with_spec(PORTICO, "IngressClassParameters", name, spec)
}

/// Waits for one in the status of an Ingress of the shop's.
async fn address_of(shop: &Shop, name: &str) -> IpAddr {
    let published = json!({"status": {"loadBalancer": {"ingress": [{}]}}});
    let ingress = shop.namespace.object(Kind::INGRESS, name).comes_to(published).await;
    text(&ingress, "/status/loadBalancer/ingress/0/ip").parse().unwrap()
}

fn client_of(address: IpAddr) -> Client {
    Client::new(move |port| SocketAddr::new(address, port))
}

/// Shows that a controller serves Ingresses: one of a new class, on the shop's Gateway.
pub(crate) async fn expect_one_to_work(shop: &Shop, name: &str) {
    let shared = json!({"gatewayRef": {"namespace": shop.namespace.name, "name": "edge"}});
    apply(SYSTEM, &parameters(name, shared)).await;
    let class = class(name, json!({"controller": "portico.dev/ingress-controller"}));
    shop.namespace.apply(&(class + &document(ingress(name, Some(name))))).await;
    shop.client.wait_for(&format!("http://{name}.test/ => v1")).await;
    Kind::INGRESS_CLASS.object(None, name).delete().await;
    Kind::INGRESS_PARAMETERS.object(Some(SYSTEM), name).delete().await;
}
