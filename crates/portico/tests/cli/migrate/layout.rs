//! Which objects are written, and where.

use std::fs;

use serde_json::json;

use super::{Ingress, migrate, object, text};
use crate::harness::Folder;

const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";

pub(super) fn edge() -> String {
    let open = "allowedRoutes: {namespaces: {from: All}}";
    let spec = format!(
        "spec: {{gatewayClassName: portico, allowedListeners: {{namespaces: {{from: All}}}}, listeners: [
  {{name: web, protocol: HTTP, port: 80, {open}}},
  {{name: secure, protocol: HTTPS, port: 443, tls: {{certificateRefs: [{{name: default}}]}}, {open}}}]}}"
    );
    object(&format!("{GATEWAY_API} Gateway infra/edge"), &spec)
}

fn many(count: usize, namespaces: usize) -> Vec<Ingress> {
    let one = |it| {
        Ingress::new(&format!("team-{}/app-{it}", it % namespaces), &format!("app-{it}.test"), &["/"]).tls()
    };
    (0..count).map(one).collect()
}

#[test]
fn a_plain_ingress_is_one_route_and_the_defaults_are_on_the_gateway() {
    let ingresses = [
        Ingress::new("shop/web", "shop.test", &["/", "=/health"]),
        Ingress::new("shop/api", "api.test", &["/"]),
    ];
    let done = migrate(&ingresses, "", "").exits(0).judges("shop/web", "exact").passes_check("");
    let names = [
        "BackendTrafficPolicy shop/nginx",
        "ClientTrafficPolicy shop/nginx",
        "Gateway shop/nginx",
        "HTTPRoute shop/api",
        "HTTPRoute shop/web",
    ];
    assert_eq!(done.names(), names);
    let matches = json!([{"path": {"type": "Exact", "value": "/health"}}, {"path": {"type": "PathPrefix", "value": "/"}}]);
    assert_eq!(
        done.get("HTTPRoute shop/web")["spec"]["rules"],
        json!([{"matches": matches, "backendRefs": [{"name": "web", "port": 80}]}])
    );
}

#[test]
fn the_order_of_the_input_changes_nothing() {
    let mut ingresses = many(20, 3);
    ingresses.extend([
        Ingress::new("a/one", "app-1.test", &["/x"]),
        Ingress::new("b/two", "app-1.test", &["/x", "/y"]),
    ]);
    let forward =
        migrate(&ingresses, "", "").exits(0).complains("must move together").judges("a/one", "differs");
    ingresses.reverse();
    assert_eq!(forward.stdout, migrate(&ingresses, "", "").stdout);
}

#[test]
fn listeners_past_64_go_into_further_sets_and_one_route_redirects_all() {
    let done = migrate(&many(140, 2), "", "").exits(0).passes_check("");
    let listeners = |name| done.get(name)["spec"]["listeners"].as_array().unwrap().len();
    assert_eq!(
        ["ListenerSet team-0/nginx", "ListenerSet team-0/nginx-2", "Gateway portico-system/nginx"]
            .map(listeners),
        [64, 6, 1]
    );
    assert_eq!(done.names().iter().filter(|it| it.contains("redirect")).count(), 1);
    assert_eq!(
        migrate(&many(70, 1), "", "").exits(0).passes_check("").get("ListenerSet team-0/nginx")["spec"]["listeners"]
            [6]["port"],
        443
    );
}

#[test]
fn rules_past_16_go_into_a_further_route_with_the_same_guard() {
    let paths = Vec::from_iter((0..140).map(|it| format!("/p{it}")));
    let ingress = Ingress::new("shop/web", "shop.test", &Vec::from_iter(paths.iter().map(String::as_str)));
    let done =
        migrate(&[ingress.with("allowlist-source-range", "10.0.0.0/8")], "", "").exits(0).passes_check("");
    let policy = done.get("SecurityPolicy shop/web");
    assert_eq!([0, 1].map(|it| &policy["spec"]["targetRefs"][it]["name"]), ["web", "web-2"]);
}

#[test]
fn on_a_gateway_that_exists_each_ingress_stands_alone_and_its_guard_comes_first() {
    let guarded =
        Ingress::new("shop/web", "shop.test", &["/"]).tls().with("allowlist-source-range", "10.0.0.0/8");
    let ingresses = [guarded, Ingress::new("shop/api", "api.test", &["/"]).tls()];
    let done =
        migrate(&ingresses, &edge(), "--gateway infra/edge --only shop/web").exits(0).passes_check(&edge());
    let names = [
        "SecurityPolicy shop/web",
        "BackendTrafficPolicy shop/web",
        "ListenerSet shop/web",
        "HTTPRoute shop/web",
        "HTTPRoute shop/web-redirect",
    ];
    assert_eq!(done.names(), names);
    let parents = json!([{"name": "edge", "namespace": "infra", "sectionName": "web"}]);
    assert_eq!(done.get("HTTPRoute shop/web-redirect")["spec"]["parentRefs"], parents);
    let again = migrate(
        &ingresses,
        &format!("{}---\n{}", edge(), done.stdout),
        "--gateway infra/edge --only shop/web",
    );
    assert_eq!(again.stdout, done.stdout);
}

#[test]
fn a_gateway_that_admits_no_listener_set_needs_a_person() {
    let closed = edge().replace("allowedListeners: {namespaces: {from: All}},", "");
    migrate(&many(1, 1), &closed, "--gateway infra/edge").exits(1).judges("team-0/app-0", "needs a person");
}

#[test]
fn an_ingress_takes_along_those_that_share_its_host() {
    let ingresses = [("a/web", "one.test", "/"), ("b/api", "one.test", "/api"), ("a/other", "two.test", "/")];
    let ingresses = ingresses.map(|(name, host, path)| Ingress::new(name, host, &[path]));
    migrate(&ingresses, "", "--only a/web")
        .judges("b/api", "exact")
        .complains("Passed over 1 Ingress that --only");
}

#[test]
fn a_wildcard_that_would_take_a_remaining_ingresss_requests_needs_a_person() {
    let ingresses =
        [Ingress::new("a/all", "*.shop.test", &["/"]), Ingress::new("a/one", "one.shop.test", &["/x"])];
    migrate(&ingresses, &edge(), "--gateway infra/edge --only a/all")
        .exits(1)
        .complains("such as that of `one.shop.test`");
}

#[test]
fn an_object_of_someone_elses_is_not_overwritten() {
    let theirs = object(&format!("{GATEWAY_API} HTTPRoute shop/web"), "spec: {}");
    migrate(&[Ingress::new("shop/web", "shop.test", &["/"])], &theirs, "").get("HTTPRoute shop/web-2");
}

#[test]
fn each_class_gets_a_gateway_and_class_narrows_them() {
    let mut internal = Ingress::new("shop/admin", "admin.test", &["/"]);
    internal.0["spec"]["ingressClassName"] = "internal".into();
    let ingresses = [internal, Ingress::new("shop/web", "shop.test", &["/"])];
    migrate(&ingresses, "", "").exits(0).get("Gateway shop/internal");
    migrate(&ingresses, "", "--gateway infra/edge").exits(2).complains("choose one with --class");
    let narrowed =
        migrate(&ingresses, "", "--class nginx").complains("Passed over 1 Ingress of class internal");
    assert!(!narrowed.stdout.contains("admin"));
}

#[test]
fn out_writes_a_file_for_each_namespace() {
    let folder = Folder::new(&[&text(&many(2, 2))]);
    assert_eq!(folder.portico("migrate app.yaml --out new").exits(0).stdout, "");
    let read = |name: &str| fs::read_to_string(folder.path().join("new").join(name)).unwrap();
    assert!(read("team-1.yaml").contains("app-1.test") && !read("team-1.yaml").contains("team-0"));
    assert!(read("portico-system.yaml").contains("kind: Gateway\n"));
    folder.portico("check new").exits(0);
}

#[test]
fn grpc_and_passthrough_get_their_own_kinds_of_route() {
    let ingresses = [
        Ingress::new("a/rpc", "rpc.test", &["/shop.Cart/"]).tls().with("backend-protocol", "GRPC"),
        Ingress::new("a/vault", "vault.test", &["/"]).with("ssl-passthrough", "true"),
        Ingress::new("a/web", "mixed.test", &["/"]),
        Ingress::new("a/mixed", "mixed.test", &["/shop.Cart"]).with("backend-protocol", "GRPC"),
    ];
    let done = migrate(&ingresses, "", "")
        .passes_check("")
        .judges("a/rpc", "differs")
        .judges("a/mixed", "needs a person");
    assert_eq!(
        done.get("GRPCRoute a/rpc")["spec"]["rules"][0]["matches"],
        json!([{"method": {"service": "shop.Cart"}}])
    );
    assert_eq!(done.get("TLSRoute a/vault")["spec"]["hostnames"], json!(["vault.test"]));
}

#[test]
fn envoy_gateways_manifests_and_ingresses_migrate_together() {
    let theirs = include_str!("../../traffic/manifests/envoy-gateway.yaml");
    let done =
        migrate(&[Ingress::new("shop/web", "shop.test", &["/"])], &format!("---\n{theirs}"), "").exits(0);
    assert!(done.stdout.contains("name: eg-portico") && !done.stdout.contains("kind: Ingress\n"));
    done.judges("shop/web", "exact").get("HTTPRoute shop/web");
}
