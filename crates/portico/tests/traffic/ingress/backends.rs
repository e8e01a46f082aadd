//! Which endpoint a request reaches.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use portico_testkit::eventually;

use super::{connections, play};
use crate::scene::Scene;

#[tokio::test]
async fn ports_balancing_and_mirrors() {
    let scene = play("backends").await;
    let [v1, v2, v3] = &scene.backends;
    assert_eq!(Vec::from_iter(scene.client.tally("http://in-turn.test/", 20).await.into_values()), [10, 10]);
    expect_hashing(&scene, |key| format!("http://by-header.test/ | x-user: {key}")).await;
    assert_eq!(scene.outcomes("http://beside-by-header.test/ | x-user: ann").await, ["v1", "v2"]);
    expect_hashing(&scene, |key| format!("http://by-text.test/?{key}")).await;
    expect_a_busy_endpoint_to_be_spared(&scene, "http://quickest.test").await;

    scene.client.tally("http://closing.test/closed", 5).await;
    scene.client.tally("http://ports.test/number/kept", 5).await;
    assert_eq!(["/closed", "/number/kept"].map(|path| connections(v1, path)), [5, 1]);

    // Nobody waits for a mirror, so its copies may come late.
    eventually(async || {
        let copy = v2.seen("/copied?x=1").pop().context("no copy")?;
        ensure!([&copy.body, &copy.host] == ["hello", "v2.default.svc.cluster.local"], "{copy:?}");
        let copy = v3.seen("/copied").pop().context("no copy")?;
        ensure!(copy.host == "copy.test", "{copy:?}");
        Ok(())
    })
    .await;
}

/// Each key has one endpoint, and not all the same.
async fn expect_hashing(scene: &Scene, request: fn(usize) -> String) {
    let mut homes = BTreeSet::new();
    for key in 0..32 {
        let home = scene.client.tally(&request(key), 4).await;
        assert_eq!(home.len(), 1, "{}", request(key));
        homes.extend(home.into_keys());
    }
    assert_eq!(Vec::from_iter(homes), ["v1", "v2"]);
}

/// Of the endpoints `v1` and `v2`. Envoy takes the less busy of two draws.
pub(super) async fn expect_a_busy_endpoint_to_be_spared(scene: &Scene, url: &str) {
    let (client, held) = (scene.client.clone(), format!("{url}/held | x-want-hold: yes"));
    tokio::spawn(async move { client.send(&held).await });
    let is_busy = |index: &usize| {
        scene.backends[*index].seen("/").iter().any(|it| it.headers.contains_key("x-want-hold"))
    };
    let busy = eventually(async || (0..2).find(is_busy).context("no request is held")).await;
    scene
        .expect_split(&format!("{url}/"), scene.backends[1 - busy].name(), scene.backends[busy].name())
        .await;
}
