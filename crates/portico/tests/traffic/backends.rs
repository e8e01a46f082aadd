//! Weights, mirrors, retries and the protocols of backends.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use anyhow::ensure;
use futures::channel::mpsc;
use futures::{SinkExt, StreamExt};
use portico_testkit::{Certificate, Note, Seen, eventually};
use tokio::net::TcpSocket;

use crate::scene::{SAMPLE, Scene, Stage, is_about_a_quarter};

#[tokio::test]
async fn http_backends() {
    // Bound, so that nothing else takes the port, but not listening.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let port = closed.local_addr().unwrap().port().to_string();
    let scene =
        Stage::new().await.play(&include_str!("manifests/backends.yaml").replace("${closed}", &port)).await;

    scene.expect_split("http://weights.test/split", "v1", "v2").await;
    scene.expect_split("http://weights.test/part-invalid", "v1", "500").await;
    scene.expect_split("http://weights.test/part-empty", "v1", "503").await;
    only_unsent_requests_are_retried(&scene).await;
    mirrors_get_their_shares(&scene).await;
    websockets_carry_messages(&scene).await;
    endpoints_follow_their_slices(&scene).await;
}

async fn endpoints_follow_their_slices(scene: &Scene) {
    scene.folder.write("services.yaml", &scene.backends[2].service("default", "v1"));
    scene.client.wait_for("http://failures.test/ => v3").await;
}

async fn only_unsent_requests_are_retried(scene: &Scene) {
    let [v1, v2, _] = &scene.backends;
    let tally = scene.client.tally("POST http://failures.test/flaky | body once", 40).await;
    assert_eq!(tally, BTreeMap::from([("v2".to_owned(), 40)]));
    assert_eq!(v2.seen("/flaky").iter().map(|seen| seen.body.as_str()).collect::<Vec<_>>(), ["once"; 40]);
    assert_eq!(v1.seen("/sent").len(), 1);
}

async fn mirrors_get_their_shares(scene: &Scene) {
    let [_, v2, v3] = &scene.backends;
    let tally = scene.client.tally("http://mirrors.test/some", SAMPLE).await;
    assert_eq!(tally, BTreeMap::from([("v1".to_owned(), SAMPLE)]));
    // Nobody waits for a mirror, so its copies may come late.
    eventually(async || {
        for mirror in [v2, v3] {
            let copies = mirror.seen("/all");
            ensure!(
                matches!(&copies[..], [copy] if copy.body == "hello" && copy.host == "mirrors.test"),
                "{copies:?}"
            );
        }
        let (quarter, rest) = (v2.seen("/some").len(), v3.seen("/some").len());
        ensure!(
            is_about_a_quarter(quarter) && is_about_a_quarter(SAMPLE - rest),
            "{quarter} and {rest} copies"
        );
        Ok(())
    })
    .await;
}

async fn websockets_carry_messages(scene: &Scene) {
    for (url, service) in [("http://protocols.test/ws", "v3"), ("http://protocols.test/unnamed", "v1")] {
        let mut socket = scene.client.websocket(url).await.unwrap();
        for text in ["one", "two"] {
            socket.send(text.into()).await.unwrap();
            let seen: Seen =
                serde_json::from_slice(&socket.next().await.unwrap().unwrap().into_data()).unwrap();
            assert_eq!((seen.service.as_str(), seen.body.as_str()), (service, text));
        }
    }
}

#[tokio::test]
async fn grpc_backends() {
    let stage =
        Stage::new().await.with("secret.yaml", &Certificate::new("grpc", "grpc.test").secret("default"));
    let scene = stage.play(include_str!("manifests/grpc.yaml")).await;

    scene.expect_split("GRPC http://backends.test/a.Split/Call", "v1", "v2").await;
    scene.expect_split("GRPC http://backends.test/a.PartInvalid/Call", "v1", "grpc-14").await;
    scene.expect_split("GRPC http://backends.test/any.Thing/PartInvalid", "v1", "grpc-14").await;
    streams_flow_both_ways_and_end_in_trailers(&scene).await;
}

async fn streams_flow_both_ways_and_end_in_trailers(scene: &Scene) {
    let (mut notes, outgoing) = mpsc::unbounded();
    let mut call = tonic::Request::new(outgoing);
    call.metadata_mut().insert("x-want-grpc-status", (tonic::Code::Aborted as i32).into());
    let mut client = scene.client.grpc("http://grpc.test/").await.unwrap();
    let mut replies = client.call("/shop.Orders/Watch", call).await.unwrap();

    // Each reply comes while the request is still open.
    for text in ["one", "two"] {
        notes.send(Note { text: text.into() }).await.unwrap();
        let seen: Seen = serde_json::from_str(&replies.message().await.unwrap().unwrap().text).unwrap();
        assert_eq!((seen.service.as_str(), seen.body.as_str()), ("v1", text));
    }
    drop(notes);
    let status = replies.message().await.unwrap_err();
    assert_eq!((status.code(), status.message()), (tonic::Code::Aborted, "as wanted"));
}
