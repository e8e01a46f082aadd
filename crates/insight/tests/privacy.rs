//! A caller with rights in one namespace gets the same answers whatever another namespace holds.

#![allow(clippy::unwrap_used, reason = "the helpers of tests fail by panicking too")]

use portico_admin::Explanation;
use portico_compiler::{Compiler, Focus, Picture, Settings};
use portico_insight::{Request, Sandbox, Viewer};
use portico_manifest::Manifests;
use serde_json::{Value, json};

const PLATFORM: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: infra, name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: secret-listener, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {namespace: infra, name: secret-guard}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  authorization: {defaultAction: Allow, rules: [{action: Deny, principal: {clientCIDRs: [10.66.0.0/16]}}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: BackendTrafficPolicy
metadata: {namespace: infra, name: secret-tuning}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  timeout: {http: {requestTimeout: 1066ms}}
  maxRequestBodySize: '106600'
";

fn route(namespace: &str, name: &str, hostname: &str, path: Value) -> String {
    let rule = json!({"matches": [{"path": path}], "backendRefs": [{"name": name, "port": 80}]});
    let spec = json!({"parentRefs": [{"namespace": "infra", "name": "edge"}], "hostnames": [hostname], "rules": [rule]});
    let metadata = json!({"namespace": namespace, "name": name});
    let route = json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": metadata, "spec": spec});
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": 80}]}});
    format!("---\n{route}\n---\n{service}\n")
}

fn own() -> String {
    route("shop", "web", "shop.test", json!({"value": "/web"}))
}

fn others() -> String {
    route("secret-bank", "secret-vault", "secret.test", json!({"value": "/"}))
        + &route("secret-bank", "secret-thief", "shop.test", json!({"value": "/web/secret"}))
        + &route("secret-bank", "secret-lodger", "shop.test", json!({"value": "/secret"}))
}

fn picture(routes: &str) -> Picture {
    let (manifests, mut compiler) =
        (Manifests::from_text("all.yaml", &format!("{PLATFORM}{routes}")), Compiler::new(Settings::files()));
    assert_eq!(manifests.problems().count(), 0);
    manifests.objects().for_each(|object| compiler.put(object.clone()));
    compiler.compile();
    compiler.picture(&Focus::Everything)
}

fn shop() -> Viewer {
    Viewer::Namespaces(["shop".into()].into())
}

fn explain(picture: &Picture, url: &str, viewer: &Viewer) -> Explanation {
    let request = Request::new(&portico_admin::Request {
        url: url.into(),
        client: "10.66.0.1".into(),
        ..Default::default()
    });
    let sandbox = Sandbox { rehearse: &|_| unreachable!(), may_use_secrets: false };
    portico_insight::explain(picture, &request.unwrap(), "", viewer, &sandbox).unwrap()
}

#[track_caller]
fn assert_discreet(answer: &impl std::fmt::Debug) {
    let text = format!("{answer:#?}");
    assert!(!["secret", "10.66", "1.066", "1066"].iter().any(|word| text.contains(word)), "{text}");
}

#[test]
fn an_explanation_does_not_depend_on_other_namespaces_routes() {
    let (alone, among) = (picture(&own()), picture(&(own() + &others())));
    for url in
        ["http://secret.test/", "http://shop.test/secret", "http://shop.test/web", "http://shop.test:81/"]
    {
        assert_eq!(explain(&alone, url, &shop()), explain(&among, url, &shop()), "{url}");
    }
    assert_eq!(
        explain(&among, "http://secret.test/", &Viewer::Everything).route.unwrap().name,
        "secret-vault"
    );
}

#[test]
fn another_namespaces_guard_is_neither_named_nor_tried() {
    let picture = picture(&own());
    assert_eq!(explain(&picture, "http://shop.test/web", &Viewer::Everything).status, Some(403));
    let limited = explain(&picture, "http://shop.test/web", &shop());
    assert_eq!((limited.status, limited.certain, limited.backends.len()), (None, false, 1));
    assert_discreet(&limited);
}

#[test]
fn losing_to_another_namespace_is_told_without_a_name() {
    let among = picture(&(own() + &others()));
    let lost = explain(&among, "http://shop.test/web/secret", &shop());
    assert_eq!((&lost.route, lost.near_misses[0].reason.as_str()), (&None, "shadowed"));
    assert_discreet(&lost);

    let status = portico_insight::status(&among, &[], &shop(), "");
    assert_eq!(
        (status.routes.len(), status.problems[0].code.as_str(), status.gateways[0].hidden),
        (1, "rule-shadowed", true)
    );
    assert_discreet(&status);
}

#[test]
fn a_diff_does_not_depend_on_the_matches_of_other_namespaces() {
    let tried = |theirs: &str| {
        let theirs =
            own() + &others() + &route("secret-bank", "secret-door", "shop.test", json!({"value": theirs}));
        let guess =
            route("shop", "guess", "shop.test", json!({"type": "RegularExpression", "value": "/s3.*"}));
        let wide = route("shop", "wide", "*.test", json!({"value": "/"}));
        portico_insight::diff(&picture(&theirs), &picture(&(theirs.clone() + &guess + &wide)), &shop())
    };
    let diff = tried("/s3cret");
    assert_eq!(diff, tried("/other"));
    assert!(
        diff.changes.iter().all(|change| change.kind == "served" && change.example.is_some()),
        "{diff:#?}"
    );
    assert!(diff.uncertain[0].starts_with("`shop.test` on port 80 also has rules that you may not read"));
    assert_discreet(&diff);
}

#[test]
fn the_headers_of_a_class_are_not_shown() {
    let class = "---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx}
spec:
  controller: portico.dev/ingress-controller
  parameters: {apiGroup: gateway.portico.dev, kind: IngressClassParameters, name: nginx, namespace: infra, scope: Namespace}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata: {namespace: infra, name: nginx}
spec: {profile: IngressNginx, configMap: {name: nginx}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: infra, name: nginx}, data: {proxy-set-headers: infra/headers}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: infra, name: headers}, data: {x-edge: secret-token}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: old}
spec:
  ingressClassName: nginx
  rules: [{host: old.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
";
    let picture = picture(&(own() + class));
    assert!(
        format!("{:?}", explain(&picture, "http://old.test/", &Viewer::Everything)).contains("secret-token")
    );
    let limited = explain(&picture, "http://old.test/", &shop());
    assert!(!limited.backends.is_empty() && !format!("{limited:?}").contains("secret"), "{limited:#?}");
}

#[test]
fn an_example_gives_away_no_limit_of_another_namespace() {
    let limit = "---
apiVersion: gateway.portico.dev/v1alpha1
kind: BackendTrafficPolicy
metadata: {namespace: shop, name: uploads}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: web}]
  maxRequestBodySize: 1Gi
";
    let [before, after] = [own(), own() + limit].map(|it| picture(&it));
    let example = |viewer| portico_insight::diff(&before, &after, &viewer).changes.remove(0).example.unwrap();
    assert_eq!(example(Viewer::Everything).headers[0].value, "106601");
    assert_eq!(example(shop()).headers, []);
}
