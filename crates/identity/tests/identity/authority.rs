//! The Secret, and what proxies make of the certificates.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use portico_identity::{Authority, Lifetimes};
use portico_testkit::{DEADLINE, eventually};
use portico_xds::Update;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::cluster::{Cluster, Token};
use crate::pod::Spec;
use crate::replica::{EDGE, Replica, authority};

const VERIFY_ERRORS: &str = "cluster.portico-xds.ssl.fail_verify_error";

async fn follower(cluster: &Arc<Cluster>) -> Authority {
    authority(cluster, "localhost", Lifetimes::default(), false).await
}

fn bundle(authority: &Authority) -> Arc<str> {
    authority.trust_bundle().borrow().clone()
}

fn data(cluster: &Cluster) -> Option<Value> {
    cluster.secret.borrow().as_ref().map(|secret| secret["data"].clone())
}

#[tokio::test]
async fn replicas_agree_on_one_authority_and_restore_it_when_it_is_lost() {
    let cluster = Arc::<Cluster>::default();
    let (first, second) = tokio::join!(follower(&cluster), follower(&cluster));
    assert_eq!(bundle(&first), bundle(&second));
    let original = data(&cluster);

    let damages: [fn(&mut Option<Value>); 2] = [
        |secret| *secret = None,
        |secret| secret.as_mut().unwrap()["data"] = json!({"authorities.json": "anVuaw=="}),
    ];
    for damage in damages {
        cluster.secret.send_modify(damage);
        eventually(async || {
            ensure!(data(&cluster) == original);
            Ok(())
        })
        .await;
    }
    assert_eq!(bundle(&follower(&cluster).await), bundle(&first));
    assert_eq!(cluster.writes(), 3);
}

#[tokio::test]
async fn a_replica_follows_a_secret_that_another_has_replaced() {
    let (cluster, elsewhere) = (Arc::<Cluster>::default(), Arc::<Cluster>::default());
    let (replica, other) = (follower(&cluster).await, follower(&elsewhere).await);
    cluster.secret.send_replace(elsewhere.secret.borrow().clone());
    timeout(DEADLINE, replica.trust_bundle().wait_for(|it| *it == bundle(&other))).await.unwrap().unwrap();
    assert_eq!(data(&cluster), data(&elsewhere));
}

#[tokio::test]
async fn a_running_proxy_trusts_a_rotated_authority_once_its_bundle_is_updated() {
    let seconds = Duration::from_secs;
    let lifetimes = Lifetimes { term: seconds(3), overlap: seconds(1), serving: seconds(2) };
    let mut replica = Replica::start_with("127.0.0.1", lifetimes).await;
    replica.server.publish(EDGE, Update::default());
    let spec = Spec::new(&replica, Token::EDGE);
    let retired = replica.trust_bundle.wait_for(|bundle| !bundle.contains(&spec.trust_bundle));
    timeout(DEADLINE, retired).await.unwrap().unwrap();

    let mut pod = spec.start();
    pod.wait_for_stat(VERIFY_ERRORS, 1).await;
    eventually(async || {
        pod.spec.trust_bundle = replica.trust_bundle.borrow().to_string();
        pod.spec.mount();
        ensure!(replica.server.status(EDGE).current == 1);
        Ok(())
    })
    .await;
}

#[tokio::test]
async fn a_proxy_refuses_a_server_with_another_name() {
    let replica = Replica::start_with("other.example", Lifetimes::default()).await;
    let mut spec = Spec::new(&replica, Token::EDGE);
    spec.bootstrap.xds_host = "localhost".into();
    let pod = spec.start();
    pod.wait_for_stat("cluster.portico-xds.ssl.fail_verify_san", 1).await;
    assert_eq!(replica.server.status(EDGE).connected, 0);
}
