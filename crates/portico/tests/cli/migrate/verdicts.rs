//! Only an Ingress that is served as before is called exact.

use super::{Ingress, SNIPPETS, config_map, migrate, object};

fn web() -> Ingress {
    Ingress::new("a/web", "shop.test", &["/"])
}

fn checked(ingress: Ingress, name: &str) -> Ingress {
    ingress
        .with("backend-protocol", "HTTPS")
        .with("proxy-ssl-secret", "ca")
        .with("proxy-ssl-verify", "on")
        .with("proxy-ssl-name", name)
}

#[test]
fn not_one_that_is_redirected_to_no_listener() {
    let forced = [web().with("force-ssl-redirect", "true")];
    migrate(&forced, "", "").exits(1).complains("has no listener there").judges("a/web", "needs a person");
    migrate(&forced, &config_map("use-forwarded-headers: 'true'"), "").exits(0).judges("a/web", "exact");
}

#[test]
fn nor_one_that_another_closes() {
    let blocking = web().with("server-snippet", "location ~ /a(?!b) { deny all; }");
    migrate(&[blocking, Ingress::new("a/api", "shop.test", &["/api"])], &config_map(SNIPPETS), "")
        .judges("a/api", "needs a person");
    let canary =
        Ingress::new("a/next", "shop.test", &["/"]).with("canary", "true").with("canary-weight", "5");
    migrate(&[web().with("enable-modsecurity", "true"), canary], "", "").judges("a/next", "needs a person");
}

#[test]
fn nor_one_whose_backend_is_checked_as_another_says() {
    let mut second = checked(Ingress::new("a/web", "other.test", &["/"]), "other.internal");
    second.0["metadata"]["name"] = "second".into();
    migrate(&[checked(web(), "web.internal"), second], "", "").exits(1).complains("in another way");
}

#[test]
fn what_no_policy_can_say_is_reported() {
    let cases = [
        ("proxy-ssl-protocols", "TLSv1.3", "Envoy's versions"),
        ("proxy-ssl-ciphers", "ECDHE-RSA-AES256-GCM-SHA384", "Envoy's ciphers"),
        ("backend-protocol", "AUTO_HTTP", "over TLS too"),
        ("ssl-prefer-server-ciphers", "false", "order of ciphers"),
        ("opentelemetry-operation-name", "shop", "Envoy's name"),
    ];
    for (key, value, reason) in cases {
        migrate(&[checked(web(), "web.internal").with(key, value)], "", "").complains(reason);
    }
    let parameters = object(
        "gateway.portico.dev/v1alpha1 IngressClassParameters infra/nginx",
        "spec: {defaultCertificate: {name: default}}",
    );
    let rest = parameters + &config_map("ssl-reject-handshake: 'true', allow-backend-server-header: 'true'");
    migrate(&[web()], &rest, "")
        .complains("`ssl-reject-handshake` refused")
        .complains("a backend's `Server`");
}
