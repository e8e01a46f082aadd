//! A protection that cannot be carried over leaves no way to the backend.

use super::{Ingress, SNIPPETS, config_map, migrate, object};

#[track_caller]
fn closes(annotations: &[(&str, &str)], rest: &str, options: &str, reason: &str) {
    let plain = Ingress::new("shop/web", "shop.test", &["/admin/(.*)"]).tls().with("use-regex", "true");
    let guarded = annotations.iter().fold(plain, |it, (key, value)| it.with(key, value));
    let done = migrate(&[guarded, Ingress::new("other/open", "open.test", &["/"])], rest, options);
    let done = done.exits(1).complains(reason).judges("shop/web", "needs a person").passes_check("");
    let routes = done.documents().into_iter().filter(|it| it["metadata"]["namespace"] == "shop");
    assert!(routes.map(|it| it.to_string()).all(|it| !it.contains("backendRefs")), "{}", done.stdout);
    assert_eq!(done.get("HTTPRouteFilter shop/web-closed")["spec"]["directResponse"]["statusCode"], 503);
}

#[test]
fn what_closes_the_ingress_closes_the_route() {
    closes(&[("allowlist-source-range", "office")], "", "", "allowlist-source-range");
    closes(&[("enable-modsecurity", "true")], "", "", "modsecurity");
    closes(&[("configuration-snippet", "deny all;")], "", "", "allows no snippets");
    closes(&[("custom-headers", "absent")], "", "", "shop/absent is missing");
}

#[test]
fn so_does_what_only_an_ingress_can_say() {
    closes(&[("auth-tls-secret", "ca")], "", "", "on a whole port");
    closes(
        &[("auth-type", "basic"), ("auth-secret", "users"), ("auth-secret-type", "auth-map")],
        "",
        "",
        "a key for each user",
    );
    closes(&[("auth-url", "https://$host/admin/check")], "", "", "no other Ingress");
    let snippets =
        [("configuration-snippet", "rewrite ^/admin/a /b;"), ("server-snippet", "location /b { deny all; }")];
    closes(&snippets, &config_map(SNIPPETS), "", "the guards of another path");
    closes(&[("rewrite-target", "/index.php?page=$1")], "", "", "no query");
    closes(&[("server-snippet", "location ~ /a(?!b) { deny all; }")], &config_map(SNIPPETS), "", "not RE2");
}

#[test]
fn and_what_the_class_loses() {
    closes(&[], &config_map("block-user-agents: '~*bot'"), "", "block-user-agents");
    closes(
        &[],
        &config_map("use-proxy-protocol: 'true'"),
        "--gateway infra/edge",
        "take the balancer for the client",
    );
    closes(
        &[],
        &config_map("enable-real-ip: 'true', forwarded-for-header: X-Client, proxy-real-ip-cidr: 10.0.0.0/8"),
        "",
        "from any peer",
    );
    let parameters = object(
        "gateway.portico.dev/v1alpha1 IngressClassParameters infra/nginx",
        "spec: {configMap: {name: gone}}",
    );
    closes(&[], &parameters, "", "infra/gone is missing");
}

#[test]
fn a_lookahead_closes_all_that_it_may_have_been_meant_for() {
    let done = migrate(
        &[Ingress::new("shop/web", "shop.test", &["/app/((?!admin).*)"]).with("use-regex", "true")],
        "",
        "",
    )
    .exits(1);
    let rule = &done.get("HTTPRoute shop/web")["spec"]["rules"][0];
    assert_eq!(
        (&rule["matches"][0]["path"]["value"], rule["backendRefs"].is_null()),
        (&"(?i)/app/.*".into(), true)
    );
}

#[test]
fn a_backend_that_spoke_unchecked_tls_never_gets_plain_text() {
    let done =
        migrate(&[Ingress::new("shop/web", "shop.test", &["/"]).with("backend-protocol", "HTTPS")], "", "")
            .exits(1);
    assert_eq!(
        done.get("BackendTLSPolicy shop/web")["spec"]["validation"]["caCertificateRefs"][0]["name"],
        "web-ca"
    );
}

#[test]
fn a_header_that_cannot_be_set_is_not_left_to_the_client() {
    let ingress = Ingress::new("shop/web", "shop.test", &["/"])
        .with("configuration-snippet", "proxy_set_header X-Tenant $cookie_tenant;");
    let done = migrate(&[ingress], &config_map(SNIPPETS), "").exits(1);
    assert_eq!(
        done.get("HTTPRoute shop/web")["spec"]["rules"][0]["filters"][0]["requestHeaderModifier"]["remove"]
            [0],
        "x-tenant"
    );
}

#[test]
fn any_origin_gets_no_credentials() {
    let done = migrate(&[Ingress::new("shop/web", "shop.test", &["/"]).with("enable-cors", "true")], "", "")
        .exits(0);
    let cors = &done.get("SecurityPolicy shop/web")["spec"]["cors"];
    assert!(cors["allowOrigins"][0] == "*" && cors["allowCredentials"].is_null(), "{cors}");
}

fn guard(name: &str, target: &str, rest: &str) -> String {
    let spec = format!(
        "spec: {{targetRefs: [{{group: gateway.networking.k8s.io, kind: Gateway, {target}}}], authorization: {{}}, {rest}}}"
    );
    object(&format!("gateway.portico.dev/v1alpha1 SecurityPolicy {name}"), &spec)
}

#[test]
fn a_route_slips_past_no_guard_that_held_for_the_ingress() {
    closes(
        &[],
        &guard("portico-system/all", "name: ingress-nginx", ""),
        "",
        "guards only the class's own proxies",
    );

    let ingresses =
        [Ingress::new("shop/web", "shop.test", &["/"]).tls().with("denylist-source-range", "10.0.0.0/8")];
    let on_edge =
        |policy: String| migrate(&ingresses, &(super::layout::edge() + &policy), "--gateway infra/edge");
    let done = on_edge(guard("infra/staff", "name: edge, sectionName: secure", "")).exits(1);
    assert_eq!(done.get("HTTPRoute shop/web")["spec"]["parentRefs"][0]["sectionName"], "secure");
    let done = on_edge(guard("infra/staff", "name: edge", "overridable: true")).exits(0);
    assert_eq!(done.get("SecurityPolicy shop/web")["spec"]["mergeType"], "StrategicMerge");
}

#[test]
fn a_guarded_path_is_applied_before_the_wider_one_of_its_host() {
    let admin =
        Ingress::new("shop/web-admin", "shop.test", &["/admin"]).with("allowlist-source-range", "10.0.0.0/8");
    let names = migrate(&[Ingress::new("shop/web", "shop.test", &["/"]), admin], "", "").exits(0).names();
    assert_eq!(names[names.len() - 2..], ["HTTPRoute shop/web-admin", "HTTPRoute shop/web"]);
}
