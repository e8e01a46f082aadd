//! Which Ingress a request meets, and what Envoy answers by itself.

use super::{CONFIG_MAP, play};

#[tokio::test]
async fn classes_conflicts_and_mistakes() {
    let scene = play("ownership").await;
    for (ingress, word) in [
        ("default/no-secret", "missing"),
        ("default/bad-list", "allowlist-source-range"),
        ("default/bad-url", "auth-url"),
        ("default/bad-limit", "limit-rps"),
        ("default/bad-regex", "unclosed"),
        ("default/harmless", "no-such-thing"),
        ("default/harmless", "proxy-read-timeout"),
        ("default/borrowed-secret", "auth-secret"),
        ("other/newer", "oldest"),
    ] {
        scene.expect_report(&format!("Ingress {ingress}"), word).await;
    }
}

#[tokio::test]
async fn what_cannot_be_done_is_reported_and_opens_nothing() {
    let scene = play("unsupported").await;
    for (ingress, word) in [
        ("snippet", "annotations-risk-level"),
        ("firewall", "enable-modsecurity"),
        ("connections", "limit-connections"),
        ("inc-harmless", "nginx.org/proxy-read-timeout"),
        ("inc-token", "nginx.com/jwt-key"),
        ("tolerated", "enable-owasp-core-rules"),
        ("external", "ExternalName"),
        ("passthrough", "sslPassthrough"),
    ] {
        scene.expect_report(&format!("Ingress default/{ingress}"), word).await;
    }
    scene.expect_report(CONFIG_MAP, "no-such-key").await;
}

#[tokio::test]
async fn hosts_and_their_implicit_paths() {
    play("hosts").await;
}

#[tokio::test]
async fn paths_and_regexes() {
    play("paths").await.expect_report("Ingress default/pcre", "twice").await;
}

#[tokio::test]
async fn rewrites() {
    play("rewrites").await;
}

#[tokio::test]
async fn redirects() {
    play("redirects").await;
}

#[tokio::test]
async fn headers() {
    let scene = play("headers").await;
    let made_id = async || {
        scene.client.send("http://plain.test/").await.unwrap().seen.unwrap().headers["x-request-id"].clone()
    };
    let (first, second) = (made_id().await, made_id().await);
    assert!(first != second && first.split('-').map(str::len).eq([8, 4, 4, 4, 12]), "{first} {second}");
}

#[tokio::test]
async fn cors() {
    play("cors").await;
}

#[tokio::test]
async fn error_pages_and_default_backends() {
    play("errors").await;
}

#[tokio::test]
async fn snippets() {
    let scene = play("snippets").await;
    scene.expect_report("Ingress default/unknown", "access_by_lua_block").await;
    scene.expect_report("Ingress default/harmless", "proxy_buffering").await;
}

#[tokio::test]
async fn a_class_shares_a_gateway() {
    play("shared").await;
}
