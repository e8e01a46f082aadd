//! The chart, through upgrades and an uninstall.

use serde_json::json;

use crate::ingress;
use crate::support::manifest::{condition, gateway};
use crate::support::{Controller, Kind, Namespace, RELEASE, SYSTEM, Shop, env, helm, holds, kubectl};

const POLICY_CRD: &str = "envoyextensionpolicies.gateway.portico.dev";

pub(crate) async fn it_renders_the_same_every_time(_: &Shop) {
    let chart = env("PORTICO_CHART");
    let offline = helm(&["template", RELEASE, &chart]).await;
    assert_eq!(helm(&["template", RELEASE, &chart]).await, offline);
    // With a cluster to look things up in.
    assert_eq!(helm(&["template", RELEASE, &chart, "--dry-run=server"]).await, offline);
    assert!(offline.contains("kind: Deployment") && !offline.contains("helm.sh/hook"));
}

pub(crate) async fn an_upgrade_restores_a_changed_crd(_: &Shop) {
    let crd = Kind::CRD.object(None, POLICY_CRD);
    let before = crd.get().await["spec"].take();
    assert_ne!(crd.patch(json!({"spec": {"names": {"categories": null}}})).await["spec"], before);
    Controller::upgrade(&[]).await;
    assert_eq!(crd.get().await["spec"], before);
}

pub(crate) async fn the_controller_can_be_limited_to_namespaces(shop: &Shop) {
    ingress::turn_on().await;
    let outside = Namespace::create("outside").await;
    let mut traffic = shop.steady_traffic().await;
    watch_only(&[&shop.namespace.name]).await;
    let account = format!("--as=system:serviceaccount:{SYSTEM}:{RELEASE}");
    let rights = kubectl(&["auth", "can-i", "--list", &account, "--namespace", &outside.name]).await;
    assert!(rights.contains("gatewayclasses") && !rights.contains("secrets"), "{rights}");

    // A controller that saw both would have acted on the earlier one by the time the later one is ready.
    outside.apply(&gateway("edge", "portico", None)).await;
    shop.namespace.apply(&gateway("inside", "portico", None)).await;
    let inside = shop.namespace.gateway("inside");
    inside.client().await;
    inside.object.delete().await;
    shop.expect_a_new_route_to_work("limited").await;
    ingress::expect_one_to_work(shop, "limited-ingress").await;
    let untouched = json!({"status": {"conditions": [condition("Accepted", "Unknown")]}});
    holds(&outside.gateway("edge").object.get().await, &untouched).unwrap();
    assert_eq!(Kind::DEPLOYMENT.list(Some(&outside.name), "").await.unwrap().len(), 0);

    outside.delete().await;
    watch_only(&[]).await;
    traffic.confirm().await;
}

pub(crate) async fn uninstalling_keeps_crds_and_users_resources(shop: &Shop) {
    let values = helm(&["get", "values", RELEASE, "--output", "json"]).await;
    let kinds = "crds,gateways,httproutes,grpcroutes,envoyextensionpolicies,deployments,services,secrets";
    let identities =
        "--output=custom-columns=NAME:.metadata.name,UID:.metadata.uid,END:.metadata.deletionTimestamp";
    let inventory = async || kubectl(&["get", kinds, "--namespace", &shop.namespace.name, identities]).await;
    let before = inventory().await;
    assert!(before.contains(POLICY_CRD) && before.contains("staff-only"), "{before}");
    let mut traffic = shop.steady_traffic().await;

    helm(&["uninstall", RELEASE]).await;
    Controller::stopped().await;
    assert_eq!(inventory().await, before);
    shop.expect_its_cases().await;

    helm(&["install", RELEASE, &env("PORTICO_CHART"), "--set-json", values.trim()]).await;
    Controller::settled().await;
    shop.expect_a_new_route_to_work("reinstalled").await;
    traffic.confirm().await;
}

/// None stands for all.
async fn watch_only(namespaces: &[&str]) {
    Controller::upgrade(&["--set-json", &format!("watchNamespaces={}", json!(namespaces))]).await;
}
