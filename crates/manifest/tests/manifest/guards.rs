//! No mistake in a guard makes it vanish unnoticed.

use portico_api::Object;
use portico_api::policy::PolicySettings;

use crate::{GUARD, names, parse, route};

#[test]
fn a_refused_guard_still_closes_its_target() {
    for (right, wrong) in [
        ("  lua:", "  wasm: [{}]\n  lua:"),
        ("  lua:", "  lua: []\n  lua:"),
        ("inline: first", "inlined: first"),
        ("targetRefs", "targetReffs"),
        ("spec:", "Spec:"),
        ("ExtensionPolicy", "ExtentionPolicy"),
        ("v1alpha1", "v1"),
        ("gateway.portico.dev", "portico.dev"),
        ("name: guard", "name: guard\n  labels: {a: 1}"),
        ("group: gateway.networking.k8s.io, ", ""),
    ] {
        let manifests = parse(&GUARD.replace(right, wrong));
        let Some(Object::Policy(policy)) = manifests.objects().next() else { panic!("{wrong}: no stand-in") };
        assert!(matches!(policy.spec.settings, PolicySettings::Refused(_)), "{wrong}");
        assert_eq!(policy.spec.targets.target_refs[0].name, "shop", "{wrong}");
        assert!(!manifests.hides_guard(), "{wrong}");
    }
}

#[test]
fn a_guard_whose_targets_cannot_be_made_out_is_hidden() {
    for (right, wrong) in [
        ("first()", "\"first()"),
        ("  name: guard\n", ""),
        ("targetRefs", "appliesTo"),
        ("kind: HTTPRoute", "kind: Route"),
        ("  lua:", "  - {kind: Gateway}\n  lua:"),
        ("  lua:", "  targetRefs: [{kind: Gateway, name: other}]\n  lua:"),
        ("apiVersion: gateway.portico.dev/v1alpha1\n", ""),
        ("kind: EnvoyExtensionPolicy\n", ""),
        ("EnvoyExtensionPolicy", "LuaPolicy"),
    ] {
        assert!(parse(&GUARD.replace(right, wrong)).hides_guard(), "{wrong}");
    }
    assert!(!parse(&route("shop", "\"open")).hides_guard());
}

#[test]
fn a_refused_route_hides_the_guard_among_its_filters() {
    let route = |filter| {
        let spec = format!("{{rules: [{{filters: [{{type: {filter}}}]}}]}}");
        format!(
            "{{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {{name: a}}, spec: {spec}}}"
        )
    };
    assert!(parse(&route("ExternalAuth")).hides_guard());
    assert!(!parse(&route("URLRewrite")).hides_guard());
}

#[test]
fn a_refused_ingress_hides_the_guard_among_its_annotations() {
    for spec in ["{}", "{rules: ["] {
        let ingress = |annotation| {
            let metadata =
                format!("{{name: a, annotations: {{nginx.ingress.kubernetes.io/{annotation}: a}}}}");
            format!("{{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {metadata}, spec: {spec}}}")
        };
        assert!(parse(&ingress("auth-url")).hides_guard(), "{spec}");
        assert!(!parse(&ingress("app-root")).hides_guard(), "{spec}");
    }
}

#[test]
fn envoy_proxy_is_used_in_spite_of_fields_that_portico_lacks() {
    let proxy = "{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: EnvoyProxy, metadata: {name: a}, spec: {logging: {}}}";
    assert_eq!(names(&parse(proxy)), ["a"]);
}

#[test]
fn a_refused_backend_tls_policy_keeps_its_targets_and_trusts_nobody() {
    let manifests = parse(
        "{apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy, metadata: {name: a}, spec: {
          targetRefs: [{kind: Service, name: cart}], validation: {hostname: a, wellKnownCACertificates: System}}}",
    );
    let Some(Object::BackendTlsPolicy(policy)) = manifests.objects().next() else { panic!("no stand-in") };
    assert_eq!(policy.spec.target_refs[0].name, "cart");
    assert_eq!(policy.spec.validation, Default::default());
}
