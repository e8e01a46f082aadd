//! Listeners that other objects add to a Gateway.

use portico_testkit::{Certificate, Folder};

use crate::scene::Stage;
use crate::streams::echoing;

const MANIFEST: &str = include_str!("manifests/listener-sets.yaml");

#[tokio::test]
async fn a_set_has_its_own_routes_certificates_and_policies() {
    let secret = Certificate::new("team", "team.test").secret("default");
    Stage::new().await.with("secret.yaml", &secret).play(MANIFEST).await;
}

#[tokio::test]
async fn a_set_alone_is_given_a_gateway() {
    let (_gateway, rest) = MANIFEST.split_once("---\n").unwrap();
    let sets_own = rest.split("---\n").filter(|document| document.contains("ListenerSet"));
    let folder = Folder::default();
    folder.write("set.yaml", &sets_own.collect::<Vec<_>>().join("---\n"));
    let (_run, client) = echoing(&folder).await;
    client.expect("http://team.test/ => v2").await;
}
