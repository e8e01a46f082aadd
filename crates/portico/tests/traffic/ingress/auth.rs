//! Passwords, address lists, and servers that are asked.

use std::time::Duration;

use portico_testkit::Seen;

use super::{connections, play};

#[tokio::test]
async fn passwords_and_address_lists() {
    play("access").await;
}

#[tokio::test]
async fn a_server_is_asked() {
    let scene = play("external-auth").await;
    let [v1, v2, v3] = &scene.backends;
    assert_eq!(v1.seen("/refused").len(), 0);

    let asked = &v2.seen("/check")[0];
    assert_eq!([&asked.method, &asked.path, &asked.body], ["GET", "/check?realm=a", ""]);
    assert_eq!(asked.host, "v2.default.svc.cluster.local");
    expect_headers(
        asked,
        &[
            ("cookie", "s=1"),
            ("x-original-url", "http://asking.test/a?x=1"),
            ("x-original-method", "POST"),
            ("x-auth-request-redirect", "/a?x=1"),
            ("x-real-ip", "127.0.0.9"),
            ("x-forwarded-for", "127.0.0.9"),
            ("x-request-id", "mine"),
            ("x-sent-from", "nginx-ingress-controller"),
        ],
    );
    let asked = &v2.seen("/tailored")[0];
    assert_eq!([&asked.method, &asked.path], ["POST", "/tailored/a?x=1"]);
    expect_headers(
        asked,
        &[("x-auth-request-redirect", "/after"), ("x-tenant", "acme"), ("x-original-uri", "/a?x=1")],
    );
    assert_eq!(v2.seen("/oauth2/auth")[0].host, "own-host.test");

    scene.client.tally("http://unpooled.test/", 5).await;
    assert_eq!(connections(v3, "/unpooled"), 5);

    // A connection to the server carries three requests, and is closed when it has been idle for a second.
    let request = "http://pooled.test/".parse().unwrap();
    let mut connection = scene.client.connect(&request).await.unwrap();
    for _ in 0..7 {
        connection.send(&request).await.unwrap();
    }
    let before = connections(v3, "/pooled");
    assert!((3..7).contains(&before), "{before}");
    tokio::time::sleep(Duration::from_secs(2)).await;
    connection.send(&request).await.unwrap();
    assert_eq!(connections(v3, "/pooled"), before + 1);
}

fn expect_headers(seen: &Seen, headers: &[(&str, &str)]) {
    for (name, value) in headers {
        assert_eq!(seen.headers.get(*name).map(String::as_str), Some(*value), "{name}");
    }
}
