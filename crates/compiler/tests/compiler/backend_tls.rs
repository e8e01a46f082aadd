//! What the summaries of BackendTLSPolicies cannot show: the work of an edit, rejections, and the limit on ancestors.

use portico_api::Kind;
use portico_api::status::Status;
use portico_model::{Fingerprint, Rejection};

use crate::world::World;

fn gateway(name: &str) -> String {
    format!(
        "---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {{name: {name}}}
spec: {{gatewayClassName: portico, listeners: [{{name: http, port: 80, protocol: HTTP}}]}}
"
    )
}

fn route(gateway: &str, service: &str) -> String {
    format!(
        "---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{name: {gateway}-{service}}}
spec:
  parentRefs: [{{name: {gateway}}}]
  hostnames: [{service}.example]
  rules: [{{backendRefs: [{{name: {service}, port: 443}}]}}]
"
    )
}

fn secured_service(name: &str, hostname: &str) -> String {
    format!(
        "---
apiVersion: v1
kind: Service
metadata: {{name: {name}}}
spec: {{ports: [{{port: 443}}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {{name: {name}}}
spec:
  targetRefs: [{{group: '', kind: Service, name: {name}}}]
  validation: {{hostname: {hostname}, wellKnownCACertificates: System}}
"
    )
}

#[test]
fn an_edit_reruns_only_the_routes_to_its_service() {
    let mut world = World::files();
    world.put(&gateway("edge"));
    for name in ["a", "b", "c"] {
        world.put(&(route("edge", name) + &secured_service(name, "old.internal")));
    }
    let cluster = |world: &World| world.host("a.example").rules[0].action.clusters().next().unwrap().name();
    let before = cluster(&world);

    let steps = world.put(&secured_service("a", "new.internal"));
    assert_eq!((steps["placement"], steps["host"], steps.get("route rules")), (1, 1, None));
    assert_ne!(cluster(&world), before);
}

#[test]
fn status_lists_sixteen_gateways_and_the_policy_holds_on_all() {
    let mut world = World::files();
    world.put(&secured_service("api", "api.internal"));
    for name in (0..17).map(|number| format!("edge-{number}")) {
        world.put(&(gateway(&name) + &route(&name, "api")));
    }
    let (_, report) = world.compiler.reports().find(|(id, _)| id.kind == Kind::BackendTlsPolicy).unwrap();
    assert!(matches!(&report.status, Some(Status::Policy { ancestors }) if ancestors.len() == 16));
    assert_eq!(crate::summary::of(&world).matches("TLS as api.internal").count(), 17);
}

#[test]
fn a_rule_that_envoy_rejects_with_its_tls_settings_is_closed_and_reported() {
    let mut world = World::files();
    world.put(&[gateway("edge"), route("edge", "api"), secured_service("api", "api.internal")].concat());
    let rule = world.host("api.example").rules[0].clone();
    let piece = Fingerprint::of(&rule.action);
    world.compiler.reject(Rejection { origin: rule.origin.clone(), piece, message: "no".into() });
    world.compile();

    let summary = crate::summary::of(&world);
    for expected in ["edge-api[0] / -> 500", "PartiallyInvalid=True", "rejected-by-envoy at spec.rules[0]"] {
        assert!(summary.contains(expected), "{summary}");
    }
}
