//! `portico migrate`, from Envoy Gateway.

use std::process::Command;

use portico_testkit::Folder;

use crate::scene::{PORTICO, Stage};

const ORIGINAL: &str = include_str!("../manifests/envoy-gateway.yaml");

/// The exit status, the manifests and the report.
fn migrate(input: &str, options: &[&str]) -> (Option<i32>, String, String) {
    let folder = Folder::default();
    folder.write("old.yaml", input);
    let output = Command::new(PORTICO).arg("migrate").args(options).arg(folder.path()).output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[tokio::test]
async fn each_route_keeps_its_policy_and_what_is_lost_is_named() {
    let (status, migrated, report) = migrate(ORIGINAL, &[]);
    assert_eq!(status, Some(0), "{report}");
    assert!(
        report.contains("`spec.dns` is left out") && !migrated.contains("envoyproxy.io"),
        "{report}{migrated}"
    );
    let scene = Stage::new().await.with("migrated.yaml", &migrated).start("delta").await;
    scene.client.expect_cases_of(ORIGINAL).await;
}

#[test]
fn beside_envoy_gateway_none_of_its_objects_is_printed() {
    let (_, migrated, _) = migrate(ORIGINAL, &["--beside"]);
    let kinds = Vec::from_iter(migrated.lines().filter_map(|line| line.strip_prefix("kind: ")));
    assert_eq!(
        kinds,
        ["GatewayClass", "SecurityPolicy", "BackendTrafficPolicy", "SecurityPolicy", "BackendTrafficPolicy"]
    );
    assert!(migrated.contains("name: eg-portico"), "{migrated}");
}

#[test]
fn text_that_cannot_be_read_stops_it() {
    let (status, migrated, report) =
        migrate(&ORIGINAL.replace("defaultAction: Deny}", "defaultAction: Deny"), &[]);
    assert_eq!((status, &*migrated), (Some(1), ""), "{report}");
}

#[test]
fn a_guard_that_would_lose_a_part_is_an_error() {
    let (status, _, report) =
        migrate(&ORIGINAL.replace("authorization: {defaultAction: Deny}", "csrf: {}"), &[]);
    assert!(status == Some(1) && report.contains("`spec.csrf`"), "{report}");
}

#[test]
fn a_tcp_listener_that_would_open_and_a_gateway_that_would_stay_are_errors() {
    let input = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: eg, listeners: [{name: db, protocol: TCP, port: 5432}]}
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: SecurityPolicy
metadata: {name: office}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  authorization: {defaultAction: Deny}
";
    let (status, _, report) = migrate(input, &[]);
    assert_eq!(status, Some(1));
    assert!(report.contains("open to all") && report.contains("class is not in the input"), "{report}");
}
