//! Guards that need no provider, and edits of policies under traffic.

use portico_testkit::SteadyTraffic;
use serde_json::json;

use super::{plain_route, policy_of};
use crate::scene::{GATEWAY, Stage, play};

#[tokio::test]
async fn keys_and_passwords() {
    let scene = play(include_str!("../manifests/credentials.yaml")).await;
    let fault = scene.run.diagnostic("SecurityPolicy default/plain").await;
    assert_eq!(fault["field"], "spec.basicAuth.users");
    let log = json!(scene.run.log()).to_string();
    assert!(!log.contains("not-a-hash") && !log.contains("key-of-ann"), "{log}");
}

#[tokio::test]
async fn a_route_can_be_guarded_and_limited_as_an_ingress_was() {
    play(include_str!("../manifests/nginx-policies.yaml")).await;
}

#[tokio::test]
async fn access_rules_and_external_authorization() {
    let stage = Stage::new().await;
    let pointed = format!("--backend=unwritten={}", stage.backends[2].address());
    let scene = stage.with_option(&pointed).play(include_str!("../manifests/access.yaml")).await;
    assert_eq!(scene.run.diagnostic("SecurityPolicy default/pointed").await["code"], "forgeable-header");
}

#[tokio::test]
async fn a_routes_policies_come_and_go_unnoticed_by_a_route_on_the_same_backend() {
    let routes = plain_route("edited") + &plain_route("steady");
    let scene =
        Stage::new().await.with("gateway.yaml", GATEWAY).with("routes.yaml", &routes).start("delta").await;
    let cases = ["", " | h2"].map(|version| format!("http://steady.test/{version} => v1"));
    let mut traffic = SteadyTraffic::start(&scene.client, cases).await;
    let keys = json!({"uri": format!("http://{}/keys", scene.backends[1].address())});
    let limit = json!({"rules": [{"limit": {"requests": 1, "unit": "Hour"}}]});
    for (kind, spec, outcome) in [
        ("SecurityPolicy", json!({"jwt": {"providers": [{"name": "a", "remoteJWKS": keys}]}}), "401"),
        ("SecurityPolicy", json!({"authorization": {}}), "403"),
        ("BackendTrafficPolicy", json!({"rateLimit": {"local": limit}}), "429"),
        ("BackendTrafficPolicy", json!({"circuitBreaker": {"maxParallelRequests": 0}}), "503"),
        ("BackendTrafficPolicy", json!({"rateLimit": {"global": limit}}), "429"),
        ("BackendTrafficPolicy", json!({}), "v1"),
    ] {
        scene.folder.write("policy.yaml", &policy_of(kind, "edited", spec));
        scene.client.wait_for(&format!("http://edited.test/ => {outcome}")).await;
        traffic.confirm().await;
    }
    for stat in ["listener_modified", "listener_in_place_updated"] {
        assert_eq!(scene.run.envoy_stat(&format!("listener_manager.{stat}")).await, 0, "{stat}");
    }
}
