//! `--verify` and `--against`, and through them that the routes answer as the Ingresses did.

use std::io::ErrorKind;

use serde_json::json;

use super::{Ingress, SNIPPETS, config_map, migrate, object, text};
use crate::harness::{ENVOY, Finished, Folder, busy_port};

fn verify(ingresses: &[Ingress], rest: &str, options: &str) -> Finished {
    migrate(ingresses, rest, &format!("--verify --envoy {} {options}", ENVOY.display()))
}

/// Each is exact, so any difference but those of all routes is an error.
fn exact_ones() -> Vec<Ingress> {
    let mut fallback = Ingress::new("c/fallback", "fallback.test", &["/only"]);
    fallback.0["spec"]["defaultBackend"] = json!({"service": {"name": "rest", "port": {"number": 80}}});
    vec![
        Ingress::new("a/web", "shop.test", &["/", "/docs/", "=/health", "/both", "/both/", "=/exact"])
            .tls()
            .with("server-alias", "alias.test"),
        Ingress::new("b/admin", "shop.test", &["/admin"])
            .with("auth-type", "basic")
            .with("auth-secret", "users")
            .with("auth-realm", "Staff"),
        Ingress::new("a/sso", "sso.test", &["/"])
            .tls()
            .with("auth-url", "https://$host/oauth2/auth")
            .with("auth-signin", "https://$host/oauth2/start")
            .with("auth-response-headers", "X-User")
            .with("proxy-body-size", "2k"),
        Ingress::new("b/proxy", "sso.test", &["/oauth2"]),
        Ingress::new("a/office", "office.test", &["/", "/.well-known/acme-challenge"])
            .tls()
            .with("allowlist-source-range", "10.0.0.0/8"),
        Ingress::new("a/strip", "regex.test", &["/svc(/|$)(.*)"])
            .with("rewrite-target", "/$2")
            .with("x-forwarded-prefix", "/svc"),
        // nginx tries the longer of these two first, and as routes they would be the other way round.
        Ingress::new("a/longer", "regex.test", &["/v1/(.*)"]),
        Ingress::new("b/shorter", "regex.test", &["/v1/a*x"]).with("rewrite-target", "/"),
        Ingress::new("c/upload", "upload.test", &["/"])
            .tls()
            .with("ssl-redirect", "false")
            .with("proxy-body-size", "9m")
            .with("upstream-vhost", "files.internal"),
        Ingress::new("c/moved", "moved.test", &["/"])
            .with("permanent-redirect", "https://new.test$request_uri"),
        Ingress::new("c/root", "www.root.test", &["/"])
            .with("app-root", "/app")
            .with("from-to-www-redirect", "true"),
        Ingress::new("c/snippets", "snippets.test", &["/"])
            .with(
                "configuration-snippet",
                "more_set_headers \"X-Frame-Options: DENY\"; proxy_set_header X-Team shop;",
            )
            .with("server-snippet", "location ~* \\.git { deny all; } location = /old { return 301 /new; }"),
        fallback,
        Ingress::new("b/deep", "shop.test", &["/both/deep", "/exact"]),
        Ingress::new("c/home", "www.root.test", &["=/"]),
        Ingress::new("a/git", "snippets.test", &["=/.git"]),
    ]
}

#[test]
fn what_the_report_calls_exact_answers_as_before() {
    let done = verify(&exact_ones(), &config_map(SNIPPETS), "").exits(0).passes_check("");
    done.complains("16 exact").complains("a redirect keeps the query");
}

#[test]
fn also_on_a_gateway_that_the_class_shares() {
    let parameters = object(
        "gateway.portico.dev/v1alpha1 IngressClassParameters infra/nginx",
        "spec: {gatewayRef: {name: edge}}",
    );
    let ingresses = Vec::from_iter(
        exact_ones()
            .into_iter()
            .filter(|it| it.0["spec"]["tls"].is_array() || it.0["metadata"]["namespace"] == "b"),
    );
    verify(&ingresses, &(parameters + &config_map(SNIPPETS)), "").exits(0).judges("a/sso", "exact");
}

#[test]
fn a_canary_is_steered_as_before() {
    let canary =
        Ingress::new("a/next", "shop.test", &["/"]).with("canary", "true").with("canary-weight", "30");
    let ingresses = [
        Ingress::new("a/web", "shop.test", &["/"]),
        canary.with("canary-by-header", "X-Next").with("canary-by-cookie", "next"),
    ];
    verify(&ingresses, "", "").exits(0).judges("a/web", "exact");
}

#[test]
fn client_certificates_move_where_every_host_has_the_same_authority() {
    let done =
        verify(&[Ingress::new("a/web", "shop.test", &["/"]).tls().with("auth-tls-secret", "ca")], "", "")
            .exits(0);
    done.complains("GET https://shop.test/ (no credentials): 400, and now");
}

#[test]
fn each_difference_is_listed_with_its_request() {
    let ingresses = [
        Ingress::new("a/web", "*.shop.test", &["/"]),
        Ingress::new("a/php", "php.test", &["/(.*)"]).with("rewrite-target", "/?p=$1"),
    ];
    let done = verify(&ingresses, "", "")
        .exits(1)
        .complains("GET http://deeper.any.shop.test/: 404, and now Service a/web");
    done.complains("GET http://php.test/: Service a/php, and now 503");
}

#[test]
fn no_server_that_the_input_names_is_called() {
    let (server, port) = busy_port();
    let slice = "addressType: IPv4\nendpoints: [{addresses: [127.0.0.1]}]\nports: [{port: PORT}]"
        .replace("PORT", &port.to_string());
    let rest = [
        object("v1 Service a/web", "spec: {ports: [{port: 80}]}"),
        object("discovery.k8s.io/v1 EndpointSlice a/web", &slice)
            .replace("metadata: {", "metadata: {labels: {kubernetes.io/service-name: web}, "),
        config_map(&format!(
            "global-auth-url: 'http://127.0.0.1:{port}/', otlp-collector-host: 127.0.0.1, otlp-collector-port: '{port}'"
        )),
    ];
    let ingresses = [
        Ingress::new("a/web", "one.test", &["/"])
            .with("mirror-target", &format!("http://127.0.0.1:{port}$request_uri")),
        Ingress::new("a/sso", "two.test", &["/"]).with("auth-url", &format!("http://localhost:{port}/check")),
    ];
    verify(&ingresses, &rest.concat(), "").complains("to both forms").judges("a/sso", "exact");
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn against_finds_what_the_old_controller_does_and_the_input_does_not_say() {
    let web = || Ingress::new("a/web", "shop.test", &["/app"]);
    let old = Folder::new(&[&text(&[web(), Ingress::new("a/forgotten", "shop.test", &["/elsewhere"])])]);
    let running = old.serve("--echo --port-offset 7000");
    let against = format!("--against {}", running.word_after("listens on ").trim_end_matches(','));
    let done = verify(&[web()], "", &against)
        .exits(1)
        .complains("GET http://shop.test/elsewhere (no credentials): 200, and now 404");
    done.complains("to the old controller: 1 answered differently");
}

#[test]
fn rules_with_no_host_get_https_and_no_redirect() {
    let mut hostless = Ingress::new("a/web", "", &["/"]);
    hostless.0["spec"]["tls"] = json!([{"secretName": "any"}]);
    let done = verify(&[hostless], "", "").exits(0).judges("a/web", "exact");
    assert_eq!(
        done.get("Gateway a/nginx")["spec"]["listeners"][1]["tls"]["certificateRefs"][0]["name"],
        "any"
    );
}

#[test]
fn a_grpc_route_takes_the_calls_and_says_that_it_takes_nothing_else() {
    let ingress = Ingress::new("a/rpc", "rpc.test", &["/"]).tls().with("backend-protocol", "GRPC");
    let done =
        verify(&[ingress], "", "").exits(0).complains("GET https://rpc.test/: Service a/rpc, and now 404");
    assert!(!done.stderr.contains("application/grpc)"), "{}", done.stderr);
}

#[test]
fn another_controllers_annotation_makes_no_difference() {
    let ingress =
        Ingress::new("a/web", "shop.test", &["/"]).with("ingress.kubernetes.io/ssl-redirect", "true");
    verify(&[ingress], "", "").exits(0).complains("another controller").judges("a/web", "exact");
}

#[test]
fn a_disguise_of_a_closed_path_reaches_no_backend() {
    let closed = Ingress::new("a/admin", "shop.test", &["/admin"]).with("enable-modsecurity", "true");
    let done = verify(&[Ingress::new("a/web", "shop.test", &["/"]), closed], "", "").exits(1);
    let done = done.complains("GET http://shop.test/admin%2Fx: 503, and now 400");
    assert!(!done.stderr.contains("gets what was refused"), "{}", done.stderr);
}

#[test]
fn no_request_leaves_the_part_of_a_backend_that_is_published() {
    let done =
        verify(&[Ingress::new("a/web", "shop.test", &["/public"])], "", "").exits(0).judges("a/web", "exact");
    assert_eq!(done.get("HTTPRoute a/web")["spec"]["rules"][0]["name"], "escaped-dot-segments");
}

#[test]
fn the_backend_is_told_the_user_as_before() {
    let logs = |path: &str| {
        [Ingress::new("a/logs", "logs.test", &[path])
            .with("auth-type", "basic")
            .with("auth-secret", "users")
            .with("auth-realm", "Logs")
            .with("configuration-snippet", "proxy_set_header X-Tenant $remote_user;")]
    };
    let done = verify(&logs("/"), &config_map(SNIPPETS), "").exits(0).judges("a/logs", "exact");
    assert_eq!(done.get("SecurityPolicy a/logs")["spec"]["basicAuth"]["forwardUsernameHeader"], "x-tenant");
    let done = migrate(&logs("/.well-known/acme-challenge"), &config_map(SNIPPETS), "").exits(0);
    let solver = &done.get("HTTPRoute a/logs")["spec"]["rules"][1];
    assert_eq!(solver["filters"][0]["requestHeaderModifier"]["remove"][0], "x-tenant");
}

#[test]
fn an_upload_that_the_ingress_takes_is_redirected() {
    let ingress = Ingress::new("a/registry", "registry.test", &["/"]).tls().with("proxy-body-size", "0");
    let done = verify(&[ingress], "", "").exits(0).passes_check("");
    assert!(!done.stderr.contains("and now 413"), "{}", done.stderr);
}
