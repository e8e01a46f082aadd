//! Which tokens get a Gateway's config, and what the others cost.

use std::sync::Arc;
use std::time::Instant;

use futures::future::join_all;
use portico_identity::TokenIdentifier;
use portico_testkit::{Backend, DEADLINE, eventually};
use portico_xds::{Event, Identify, Identity, Update};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tonic::{Code, Request};

use crate::cluster::{Cluster, Token};
use crate::pod::Spec;
use crate::replica::{EDGE, Replica, identifier};

async fn present(identifier: &TokenIdentifier, token: &str) -> Result<Identity, Code> {
    let mut call = Request::new(());
    call.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    identifier.authenticate(call).await.map_err(|status| status.code())
}

#[tokio::test]
async fn a_token_that_cannot_be_right_is_refused_without_a_review() {
    let cluster = Arc::<Cluster>::default();
    let identifier = identifier(&cluster);
    assert_eq!(identifier.authenticate(Request::new(())).await.unwrap_err().code(), Code::Unauthenticated);
    for (token, code) in [
        ("junk".into(), Code::Unauthenticated),
        (Token { audience: "https://kubernetes.default.svc", ..Token::EDGE }.text(), Code::Unauthenticated),
        (Token { seconds: -1, ..Token::EDGE }.text(), Code::Unauthenticated),
        (Token { account: "stranger", ..Token::EDGE }.text(), Code::PermissionDenied),
    ] {
        assert_eq!(present(&identifier, &token).await, Err(code), "{token}");
    }
    assert_eq!(cluster.reviews(), 0);
}

#[tokio::test]
async fn a_storm_of_one_token_costs_one_review() {
    let cluster = Arc::<Cluster>::default();
    let (identifier, token) = (identifier(&cluster), Token { node: "hidden", ..Token::EDGE }.text());
    let identities = join_all((0..100).map(|_| present(&identifier, &token))).await;
    assert!(identities.into_iter().all(|identity| identity.unwrap().group == EDGE));
    assert_eq!(cluster.reviews(), 1);
}

#[tokio::test]
async fn forgeries_get_one_review_a_second_and_delay_no_other_gateway() {
    let (cluster, started) = (Arc::<Cluster>::default(), Instant::now());
    let identifier = identifier(&cluster);
    let forged = Token { signature: "forged", ..Token::EDGE }.text();
    assert_eq!(present(&identifier, &forged).await, Err(Code::Unauthenticated));

    let other = Token { account: "other", ..Token::EDGE }.text();
    tokio::select! {
        biased;
        _ = join_all((0..100).map(|_| present(&identifier, &forged))) => panic!("every forgery was reviewed"),
        identity = present(&identifier, &other) => assert_eq!(identity.unwrap().group, "default/other"),
    }
    assert!(cluster.reviews() as u64 <= 2 + started.elapsed().as_secs());
}

#[tokio::test]
async fn a_proxy_gets_the_gateway_of_its_token_whichever_it_claims() {
    let mut replica = Replica::start().await;
    replica.publish(&Backend::start("web").await.service("default", "web"));
    replica.server.publish("default/other", Update::default());
    let other = Spec::new(&replica, Token { account: "other", ..Token::EDGE }).start();
    let stranger = Spec::new(&replica, Token { account: "stranger", ..Token::EDGE }).start();

    other.probes().wait_for("http://pod:19001/ready => 200").await;
    let connected = Event::Connected { group: "default/other".into(), node: "edge-0".into() };
    assert_eq!(replica.events.recv().await, Some(connected));
    assert_eq!(other.stat("cluster_manager.active_clusters").await.unwrap(), 2, "only its static ones");
    stranger.wait_for_stat("cluster.portico-xds.upstream_rq_total", 2).await;
    stranger.probes().expect("http://pod:19001/ready => no reply").await;
    assert_eq!(replica.server.status(EDGE).connected, 0);
}

#[tokio::test]
async fn silent_connections_keep_no_proxy_out() {
    let replica = Replica::start().await;
    replica.server.publish(EDGE, Update::default());
    let mut silent = Vec::new();
    for _ in 0..200 {
        silent.push(TcpStream::connect(replica.address).await.unwrap());
    }
    let pod = Spec::new(&replica, Token::EDGE).start();
    pod.probes().wait_for("http://pod:19001/ready => 200").await;
    silent[0].readable().await.unwrap();
    assert_eq!(silent[0].try_read(&mut [0]).unwrap(), 0, "the oldest has been closed");
}

#[tokio::test]
async fn a_stream_ends_with_its_token_and_the_next_has_the_renewed_one() {
    let mut replica = Replica::start().await;
    replica.server.publish(EDGE, Update::default());
    let mut pod = Spec::new(&replica, Token { seconds: -1, ..Token::EDGE }).start();
    // However slowly Envoy runs, one of these brief tokens is used in time.
    eventually(async || {
        pod.spec.token = Token { seconds: 2, ..Token::EDGE }.text();
        pod.spec.mount();
        Ok(replica.events.try_recv()?)
    })
    .await;
    pod.spec.token = Token::EDGE.text();
    pod.spec.mount();
    let reconnection =
        async { while !matches!(replica.events.recv().await.unwrap(), Event::Connected { .. }) {} };
    timeout(DEADLINE, reconnection).await.unwrap();
}
