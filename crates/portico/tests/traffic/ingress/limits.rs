//! Sizes, rates, timeouts and retries.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::ensure;
use futures::future::join_all;
use futures::{SinkExt, StreamExt};
use portico_testkit::{DEADLINE, eventually};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::play;
use crate::scene::Scene;

#[tokio::test]
async fn bodies_and_rates() {
    let scene = play("limits").await;
    for exempt in ["http://minute.test/a | from 127.0.1.1", "http://minute.test/c | from 127.0.2.1"] {
        assert_eq!(scene.outcomes(exempt).await.len(), 1, "{exempt}");
    }

    // The burst is five times the rate.
    let started = Instant::now();
    let tally = scene.client.tally("http://second.test/", 25).await;
    let refilled = (started.elapsed().as_secs_f64() * 2.0) as usize;
    assert!((11..=11 + refilled).contains(&tally["v1"]), "{tally:?}");
    assert_eq!(tally.get("503").unwrap_or(&0) + tally["v1"], 25);
    scene.client.wait_for("http://second.test/ => v1").await;

    // More clients than Envoy remembers by default refill nobody's bucket.
    for host in 1..=50 {
        scene.client.expect(&format!("http://minute.test/a | from 127.0.3.{host} => v1")).await;
    }
    scene.client.expect("http://minute.test/a => 503").await;

    // A WebSocket needs no annotation, and its messages are no body.
    let mut socket = scene.client.websocket("http://small.test/").await.unwrap();
    for _ in 0..3 {
        socket.send("x".repeat(1000).into()).await.unwrap();
        assert!(socket.next().await.unwrap().unwrap().is_text());
    }

    no_circuit_breaks(&scene).await;
}

/// Envoy's own limit is 1,024 requests at once.
async fn no_circuit_breaks(scene: &Scene) {
    const AT_ONCE: usize = 1100;
    let requests = join_all(
        (0..AT_ONCE).map(|_| scene.client.expect("http://usual.test/held | x-want-hold: yes => v1")),
    );
    let release = eventually(async || {
        ensure!(scene.attempts("/held")[0] == AT_ONCE, "{:?} are held", scene.attempts("/held"));
        scene.backends[0].release();
        Ok(())
    });
    tokio::join!(requests, release);
}

#[tokio::test]
async fn timeouts_and_retries() {
    let scene = play("failures").await;
    let total = |path| scene.attempts(path).iter().sum::<usize>();
    assert_eq!(["/answered", "/thrice", "/posted", "/twice"].map(total), [1, 3, 1, 2]);
    // What was never sent may be sent again, whatever its method.
    assert_eq!(scene.outcomes("POST http://usual.test/flaky | body once").await, ["v1"]);
    let tally = scene.client.tally("http://never.test/", 20).await;
    assert_eq!(tally, BTreeMap::from([("502".to_owned(), 10), ("v1".to_owned(), 10)]));

    let unanswered = ["GET", "PUT", "POST", "PATCH", "LOCK"]
        .map(|method| format!("{method} http://read.test/{method} | x-want-hold: yes => 504"));
    tokio::join!(
        join_all(unanswered.iter().map(|case| expect_soon(&scene, case))),
        expect_soon(&scene, "http://connect.test/ => 504"),
        scene.client.expect("http://slow-sender.test/ | x-want-delay: 1500 => v1"),
        a_timeout_is_a_silence(&scene),
        a_stalled_upload_is_given_up(&scene, "send.test"),
    );
    assert_eq!(["/GET", "/PUT", "/POST", "/PATCH", "/LOCK"].map(total), [2, 2, 1, 1, 1]);
}

/// Sooner than the shortest default, which is the five seconds for connecting.
pub(super) async fn expect_soon(scene: &Scene, case: &str) {
    timeout(Duration::from_millis(4900), scene.client.expect(case)).await.expect(case);
}

/// A WebSocket outlives the limit while it is in use, and no longer.
async fn a_timeout_is_a_silence(scene: &Scene) {
    let mut socket = scene.client.websocket("http://read.test/").await.unwrap();
    for _ in 0..20 {
        sleep(Duration::from_millis(100)).await;
        socket.send("more".into()).await.unwrap();
        assert!(socket.next().await.unwrap().unwrap().is_text());
    }
    assert!(!matches!(timeout(DEADLINE / 5, socket.next()).await.unwrap(), Some(Ok(_))));
}

/// To a backend that reads nothing.
async fn a_stalled_upload_is_given_up(scene: &Scene, host: &str) {
    let mut stream = TcpStream::connect(scene.client.address(80)).await.unwrap();
    let head = format!("POST / HTTP/1.1\r\nhost: {host}\r\ncontent-length: 9000000000\r\n\r\n");
    stream.write_all(head.as_bytes()).await.unwrap();
    let upload = async { while stream.write_all(&[0; 65536]).await.is_ok() {} };
    timeout(DEADLINE / 5, upload).await.expect("the upload is still open");
}
