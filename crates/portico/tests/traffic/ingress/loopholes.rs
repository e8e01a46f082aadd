//! No request goes round a guard, and no Ingress takes what is another's.

use super::play;

#[tokio::test]
async fn on_a_classs_own_proxies() {
    let scene = play("loopholes").await;
    let asked = |backend: usize, path| scene.backends[backend].seen(path);
    assert!(!asked(1, "/oauth2/auth").is_empty() && asked(2, "/oauth2/auth").is_empty());
    assert!(asked(2, "/both")[0].headers.contains_key("authorization"));
    scene.expect_report("Ingress default/restarting", "end it with `break`").await;
    scene.expect_report("Ingress other/grabbing", "another namespace has guards").await;
}

#[tokio::test]
async fn on_a_shared_gateway() {
    play("shared-limits").await;
}
