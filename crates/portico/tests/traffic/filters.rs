//! CORS, retries, and the filters of one backend.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use anyhow::ensure;
use portico_testkit::eventually;
use tokio::net::TcpListener;

use crate::scene::play;

#[tokio::test]
async fn cors() {
    let scene = play(include_str!("manifests/cors.yaml")).await;
    assert!(scene.backends[0].seen("/any").is_empty());
}

#[tokio::test]
async fn retries() {
    // It hangs up once it has been sent a request.
    let rude = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let port = rude.local_addr().unwrap().port().to_string();
    tokio::spawn(async move {
        while let Ok((stream, _)) = rude.accept().await {
            stream.readable().await.ok();
        }
    });
    let scene = play(&include_str!("manifests/retries.yaml").replace("${rude}", &port)).await;

    let [v1, v2, _] = &scene.backends;
    let tries = ["/codes/listed", "/codes/other", "/default", "/never"].map(|path| v1.seen(path).len());
    assert_eq!(tries, [4, 1, 2, 1]);
    assert_eq!(v2.seen("/each").len(), 2);
    let tally = scene.client.tally("http://retry.test/reset", 20).await;
    assert_eq!(tally, BTreeMap::from([("v3".to_owned(), 20)]));
}

#[tokio::test]
async fn filters_of_one_backend() {
    let scene = play(include_str!("manifests/backend-filters.yaml")).await;
    scene.expect_split("http://own.test/redirect", "v1", "302").await;
    scene.expect_split("http://own.test/invalid", "v1", "500").await;
    scene.expect_split("http://own.test/split", "v1", "v2").await;

    let [v1, v2, v3] = &scene.backends;
    assert!(v1.seen("/second").is_empty() && v2.seen("/split").is_empty());
    eventually(async || {
        let (copies, originals) = (v3.seen("/").len(), v2.seen("/second").len());
        ensure!(copies == originals, "{copies} copies of {originals} requests");
        Ok(())
    })
    .await;
}
