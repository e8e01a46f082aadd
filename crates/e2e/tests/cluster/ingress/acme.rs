//! cert-manager's HTTP-01 flow, with the objects that it would write.

use portico_testkit::{Certificate, SteadyTraffic};
use serde_json::json;

use super::{NGINX, address_of, client_of, ingress, secure_ingress, turn_on};
use crate::support::manifest::{document, with_spec};
use crate::support::{Kind, Shop};

const CHALLENGE: &str = "/.well-known/acme-challenge/kXbT3-9_token";
const SOLVER: &str = "cm-acme-http-solver-x7k2p";
/// Of `ann:secret`, as `htpasswd` writes by default.
const USERS: &str = "ann:$apr1$portico1$hmtXAViM6.lVaeASBCzXo/";
const LOGIN: &str = "authorization: Basic YW5uOnNlY3JldA==";

pub(crate) async fn a_certificate_is_issued_over_http_and_renewed(shop: &Shop) {
    turn_on().await;
    let namespace = &shop.namespace;
    let mut site = secure_ingress("issued", "public");
    for (key, value) in [("auth-type", "basic"), ("auth-secret", "users"), ("force-ssl-redirect", "true")] {
        site["metadata"]["annotations"][format!("{NGINX}{key}")] = value.into();
    }
    let users = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "users"}, "stringData": {"auth": USERS}});
    namespace.apply(&[users, site].map(document).concat()).await;
    let client = client_of(address_of(shop, "issued").await);
    client.wait_for(&format!("https://issued.test/ | {LOGIN} => v1 | certificate ingress.local")).await;
    client.expect(&format!("http://issued.test{CHALLENGE} => 308")).await;

    namespace.apply(&solver()).await;
    client.wait_for(&format!("http://issued.test{CHALLENGE} => v1 | sees path {CHALLENGE}")).await;
    client.expect("http://issued.test/cart => 308 | location: https://issued.test/cart").await;
    client.expect("https://issued.test/cart => 401").await;

    let certificate = || Certificate::new("issued", "issued.test");
    namespace.apply(&certificate().secret(&namespace.name)).await;
    namespace.object(Kind::INGRESS, SOLVER).delete().await;
    client.wait_for(&format!("https://issued.test/ | {LOGIN} => v1 | certificate issued")).await;
    client.wait_for(&format!("http://issued.test{CHALLENGE} => 308")).await;

    // A renewal brings a solver again.
    let cases = [format!("https://issued.test/ | {LOGIN} => v1"), "https://issued.test/ | h2 => 401".into()];
    let mut kept = SteadyTraffic::start(&client, cases).await;
    namespace.apply(&solver()).await;
    client.wait_for(&format!("http://issued.test{CHALLENGE} => v1")).await;
    namespace.apply(&certificate().renewed_as("renewed").secret(&namespace.name)).await;
    namespace.object(Kind::INGRESS, SOLVER).delete().await;
    client.wait_for("https://issued.test/ => 401 | certificate renewed").await;
    client.wait_for(&format!("http://issued.test{CHALLENGE} => 308")).await;
    kept.confirm().await;
}

/// Its Service leads to the shop's backend, in place of a solver's pod.
fn solver() -> String {
    let mut solver = ingress("issued", Some("public"));
    solver["metadata"] = json!({
        "name": SOLVER,
        "labels": {"acme.cert-manager.io/http01-solver": "true"},
        "annotations": {format!("{NGINX}whitelist-source-range"): "0.0.0.0/0,::/0"},
    });
    let backend = json!({"service": {"name": SOLVER, "port": {"number": 8089}}});
    solver["spec"]["rules"][0]["http"]["paths"] =
        json!([{"path": CHALLENGE, "pathType": "Exact", "backend": backend}]);
    let ports = json!([{"name": "http", "port": 8089, "targetPort": 8080}]);
    with_spec("v1", "Service", SOLVER, json!({"selector": {"app": "v1"}, "ports": ports})) + &document(solver)
}
