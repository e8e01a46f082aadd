//! `portico render`.

use std::process::Command;

use serde_json::json;

use crate::harness::{ENVOY, Finished, Folder, finish};
use crate::manifests::{DENY, MISSPELT, gateway, named_gateway, policy, route, service};

#[test]
fn status_is_shaped_like_the_objects() {
    let folder = Folder::new(&[&gateway(80), &route("a"), &service("a")]);
    let list = folder.portico("render . --to status --format json").exits(0).json();
    let route = &list["items"][1];
    assert_eq!(route["apiVersion"], "gateway.networking.k8s.io/v1");
    assert_eq!(route["kind"], "HTTPRoute");
    assert_eq!(route["metadata"], json!({"name": "a", "namespace": "default"}));
    assert_eq!(route["status"]["parents"][0]["conditions"][0]["status"], "True");
    folder.portico("render . --to status").exits(0).prints("\n---\n").prints(r#"status: "True""#);
}

#[test]
fn xds_has_checked_scripts_and_does_not_depend_on_order() {
    let mut documents = [gateway(80), route("a"), service("a"), route("b"), service("b"), policy("a", DENY)];
    let render =
        |documents: &[String]| Folder::new(&[&documents.concat()]).portico("render . --port-offset 8000");
    let first =
        render(&documents).exits(0).prints("gateway: default/edge").prints("8080").prints("envoy_on_request");
    documents.reverse();
    assert_eq!(first.stdout, render(&documents).stdout);
}

#[test]
fn private_keys_are_redacted() {
    let pair = rcgen::generate_simple_self_signed(["shop.test".to_owned()]).unwrap();
    let key = pair.signing_key.serialize_pem();
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "shop"}, "type": "kubernetes.io/tls",
        "stringData": {"tls.crt": pair.cert.pem(), "tls.key": key},
    });
    let folder =
        Folder::new(&[&gateway(443).replace("HTTP,", "HTTPS, tls: {certificateRefs: [{name: shop}]},")]);
    folder.write("secret.json", &secret.to_string());
    let rendered = folder.portico("render . --format json").exits(0);
    assert!(rendered.json()["gateways"][0]["secrets"][0].to_string().contains("redacted"), "{rendered:?}");
    assert!(!rendered.stdout.contains(key.lines().nth(1).unwrap()));
}

#[test]
fn envoy_accepts_the_bootstrap() {
    let folder = Folder::new(&[&gateway(80), &named_gateway("inner", 80)]);
    let rendered = folder.portico("render . --to bootstrap --gateway inner --xds-protocol sotw").exits(0);
    let bootstrap = rendered.prints("cluster: default/inner").prints("api_type: GRPC").stdout;
    finish(Command::new(&*ENVOY).args(["--mode", "validate", "--config-yaml", &bootstrap]), "").exits(0);
    folder.portico("render . --to bootstrap --gateway outer").exits(2).complains("no Gateway outer");
}

#[test]
fn mistakes_go_to_standard_error_and_the_rest_is_rendered() {
    let rendered = Folder::new(&[&gateway(80), MISSPELT]).portico("render . --format json").exits(1);
    assert_eq!(rendered.complains("error[unknown-field]").json()["gateways"][0]["gateway"], "default/edge");
}

#[test]
fn keys_passwords_and_a_logins_secrets_are_redacted() {
    let credentials = include_str!("../traffic/manifests/credentials.yaml");
    let login = json!({
        "apiVersion": "gateway.portico.dev/v1alpha1", "kind": "SecurityPolicy", "metadata": {"name": "login"},
        "spec": {
            "targetRefs": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": "open"}],
            "jwt": {"providers": [{"name": "a", "localJWKS": {"inline": r#"{"keys": [{"kty": "oct", "k": "hidden-k"}]}"#}}]},
            "oidc": {"provider": {"issuer": "https://login.test"}, "clientIDRef": {"name": "client"}, "clientSecret": {"name": "client"}},
        },
    });
    let data = json!({"client-id": "hidden-id", "client-secret": "hidden-secret"});
    let client =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "client"}, "stringData": data});
    let rendered = Folder::new(&[credentials, &format!("---\n{login}\n---\n{client}\n")]).portico("render .");
    let rendered = ["ApiKeyAuthPerRoute", "BasicAuthPerRoute", "ExtAuthzPerRoute", "OAuth2"]
        .into_iter()
        .fold(rendered, Finished::prints);
    for secret in ["key-of-", "w3QkzGJ", "$2y$", "not-a-hash", "hidden-"] {
        assert!(!rendered.stdout.contains(secret) && !rendered.stderr.contains(secret), "{secret}");
    }
}

#[test]
fn a_route_that_only_turns_a_filter_on_is_printed() {
    let folder = Folder::new(&[include_str!("../traffic/manifests/limits.yaml")]);
    folder.portico("render .").exits(0).prints("config: {}").prints("max_dynamic_descriptors");
}
