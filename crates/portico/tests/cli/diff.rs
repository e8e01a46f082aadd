//! `portico diff` on files. The traffic tests hold its answers against Envoy.

use serde_json::Value;

use crate::harness::{Finished, Folder};
use crate::manifests::*;

fn diff(old: &[&str], new: &[&str], options: &str) -> Finished {
    let folder = Folder::new(old);
    folder.write("new.yaml", &new.concat());
    folder.portico(&format!("diff app.yaml new.yaml {options}"))
}

fn kinds(old: &[&str], new: &[&str]) -> Vec<String> {
    let found = diff(old, new, "--format json").json();
    assert_eq!(found["uncertain"], Value::Array(Vec::new()));
    found["changes"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap().to_owned()).collect()
}

fn rule(path: &str, service: &str) -> String {
    format!("{{matches: [{{path: {{value: {path}}}}}], backendRefs: [{{name: {service}, port: 80}}]}}")
}

fn regex(pattern: &str) -> String {
    shop_route(
        "shop",
        &format!(
            "{{matches: [{{path: {{type: RegularExpression, value: '{pattern}'}}}}], backendRefs: [{{name: a, port: 80}}]}}"
        ),
    )
}

#[test]
fn the_dangerous_changes_come_first() {
    let (gateway, admin) = (open_gateway(80), shop_route("admin", &rule("/admin", "admin")));
    let shop = |rules: &[String]| shop_route("shop", &rules.join(", "));
    let before = shop(&[rule("/a", "a"), rule("/gone", "a"), rule("/cart", "a")]);
    let after = shop(&[rule("/a", "b"), rule("/new", "a"), rule("/cart", "a")]);
    let thief = in_namespace("bank", &(shop_route("thief", &rule("/cart/pay", "vault")) + &service("vault")));
    let (old, new) =
        ([&*gateway, &admin, &before, &allowing("admin", "10.0.0.0/8")], [&*gateway, &admin, &after, &thief]);
    assert_eq!(kinds(&old, &new), ["guard-removed", "takeover", "unserved", "moved", "served"]);
    let text = diff(&old, &new, "").exits(1).prints("example  http://shop.test/admin --from 203.0.113.1");
    text.prints("before   Service default/a:80, by HTTPRoute default/shop rule 2")
        .prints("after    Service bank/vault:80")
        .prints("5 changes");
}

#[test]
fn a_wider_list_of_addresses_is_weaker_and_an_equal_one_is_the_same() {
    let route = shop_route("shop", &rule("/", "a"));
    let of = |old: &str, new: &str| {
        kinds(
            &[&gateway(80), &route, &allowing("shop", old)],
            &[&gateway(80), &route, &allowing("shop", new)],
        )
    };
    assert_eq!(of("10.1.0.0/16", "10.0.0.0/8"), ["guard-weakened"]);
    assert_eq!(of("10.0.0.0/8", "10.1.0.0/16"), ["changed"]);
    assert_eq!(of("10.0.0.0/8", "10.128.0.0/9, 10.0.0.0/9"), [""; 0]);
}

#[test]
fn names_order_and_scaled_weights_are_no_difference() {
    let split = |a: u32, b: u32| {
        [format!("{{name: a, port: 80, weight: {a}}}"), format!("{{name: b, port: 80, weight: {b}}}")]
    };
    let route = |name, backends: [String; 2]| {
        shop_route(name, &format!("{{backendRefs: [{}]}}", backends.join(", ")))
    };
    let [a, b] = split(30, 10);
    let renamed =
        (gateway(80) + &route("store", [b, a])).replace("edge", "front").replace("name: http", "name: plain");
    diff(&[&gateway(80), &route("shop", split(3, 1))], &[&renamed], "")
        .exits(0)
        .prints("No request is affected.")
        .prints("gets another address");
    diff(&[&route("shop", split(3, 1))], &[&route("shop", split(1, 1))], "")
        .exits(1)
        .prints("a:80 (75%)")
        .prints("a:80 (50%)");
}

#[test]
fn regexes_are_compared_by_what_they_match() {
    diff(&[&regex(r"/v\d+")], &[&regex("/v[0-9][0-9]*")], "").exits(0);
    diff(&[&regex(r"/v\d+")], &[&regex(r"/v\d{1,7}")], "")
        .exits(1)
        .prints("example  http://shop.test/v11111111 ");
    let hard = diff(&[&regex("/[ab]*a[ab]{24}")], &[&regex("/[ab]*b[ab]{24}")], "").exits(1);
    hard.prints("uncertain: `shop.test` on port 80").prints("there may be some");
}

#[test]
fn what_the_input_hides_is_not_called_unchanged() {
    let keys = policy_with(
        "SecurityPolicy",
        "keys",
        "shop",
        "apiKeyAuth: {credentialRefs: [{name: keys}], extractFrom: [{headers: [x-key]}]}",
    );
    let (old, new) = (shop_route("shop", &rule("/", "a")), shop_route("shop", &rule("/", "b")));
    diff(&[&old, &keys], &[&new, &keys], "")
        .exits(1)
        .prints("uncertain: SecurityPolicy default/keys cannot be followed");
    diff(&[&old, &keys], &[&old, &keys], "").exits(0);
    diff(&[&old], &[&old, MISSPELT], "").exits(1).prints("new.yaml has 1 error").complains("unknown-field");
    // With the certificate and the Services elsewhere, the edit still shows.
    assert_eq!(kinds(&[&secure_gateway(), &old], &[&secure_gateway(), &new]), ["moved"]);
}

#[test]
fn settings_are_compared_with_a_request_that_shows_them() {
    let route = shop_route("shop", &rule("/", "a"));
    let with = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|it| policy_with("BackendTrafficPolicy", "tuning", "shop", it));
        diff(&[&route, &old], &[&route, &new], "").exits(1)
    };
    with("maxRequestBodySize: 1Ki", "maxRequestBodySize: 2Ki")
        .prints("-H 'content-length: 1025'")
        .prints("max body bytes: 1024 → 2048");
    with("timeout: {http: {requestTimeout: 1s}}", "timeout: {http: {requestTimeout: 2s}}")
        .prints("request timeout: 1s → 2s");
    with("rateLimit: {local: {rules: [{limit: {requests: 5, unit: Second}}]}}", "retry: {numRetries: 1}")
        .prints("guard-removed");
}

#[test]
fn markdown_keeps_users_text_as_text() {
    let marked = "{filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: x-a, value: '<img src=x>|`@all'}]}}], backendRefs: [{name: a, port: 80}]}";
    let page =
        diff(&[&shop_route("shop", &rule("/", "a"))], &[&shop_route("shop", marked)], "--format markdown")
            .exits(1);
    page.prints("### Portico: 1 change")
        .prints(r"| response headers | `none` | `` sets x-a: <img src=x>\|`@all `` |");
}

#[test]
fn wrong_sides_are_wrong_usage() {
    let folder = Folder::new(&[]);
    folder.portico("diff cluster: cluster:").exits(2).complains("only one side");
    folder.portico("diff - -").exits(2).complains("only one side");
    folder.portico("diff app.yaml missing").exits(2).complains("missing");
}

fn on_the_gateway(policy: &str) -> String {
    policy.replace("kind: HTTPRoute", "kind: Gateway")
}

#[test]
fn a_folder_without_routes_shows_what_their_guards_lose() {
    let (edge, office) = (open_gateway(80), on_the_gateway(&allowing("edge", "10.0.0.0/8")));
    assert_eq!(kinds(&[&edge, &office], &[&edge]), ["guard-removed"]);
    diff(&[&edge, &office], &[&edge], "").prints("any-on-edge").prints("stands for those outside the input");
    diff(&[&edge, &office], &[&edge, &office.replace("name: office", "name: staff")], "").exits(0);
    let route = shop_route("shop", &rule("/", "a"));
    assert_eq!(kinds(&[&edge, &office, &route], &[&edge, &route]), ["guard-removed"]);

    let yielding = office.replace("authorization:", "overridable: true, authorization:");
    diff(&[&edge, &office], &[&edge, &yielding], "").exits(1).prints("changes whether it can be overridden");
    diff(&[&edge], &[&gateway(80)], "").exits(1).prints("uncertain: Gateway default/edge admits otherwise");
}

#[test]
fn comparing_nothing_is_not_a_success() {
    diff(&[FOREIGN], &[FOREIGN], "").exits(1).prints("nothing was compared");
}

#[test]
fn other_pods_behind_a_service_are_a_move() {
    let route = shop_route("shop", &rule("/", "a"));
    let of = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|spec| {
            format!("{{apiVersion: v1, kind: Service, metadata: {{name: a}}, spec: {{{spec}}}}}\n---\n")
        });
        kinds(&[&route, &old], &[&route, &new])
    };
    let blue = "selector: {app: a, colour: blue}, ports: [{port: 80}]";
    assert_eq!(of(blue, &blue.replace("blue", "green")), ["moved"]);
    assert_eq!(of(blue, &blue.replace("80", "80, targetPort: 8080")), ["moved"]);
    assert_eq!(of(blue, "selector: {colour: blue, app: a}, ports: [{port: 80, targetPort: 80}]"), [""; 0]);
}

#[test]
fn weights_count_between_two_uses_of_one_service() {
    let split = |stable: u32, beta: u32| {
        let marked = |word, weight| {
            let filter = format!(
                "{{type: RequestHeaderModifier, requestHeaderModifier: {{set: [{{name: x-v, value: {word}}}]}}}}"
            );
            format!("{{name: a, port: 80, weight: {weight}, filters: [{filter}]}}")
        };
        shop_route(
            "shop",
            &format!("{{backendRefs: [{}, {}]}}", marked("stable", stable), marked("beta", beta)),
        )
    };
    assert_eq!(kinds(&[&split(9, 1)], &[&split(1, 9)]), ["moved"]);
    assert_eq!(kinds(&[&split(9, 1)], &[&split(90, 10)]), [""; 0]);
}

#[test]
fn a_guard_before_an_answer_counts_and_a_lower_rate_is_not_weaker() {
    let redirect =
        shop_route("shop", "{filters: [{type: RequestRedirect, requestRedirect: {hostname: inner.test}}]}");
    assert_eq!(kinds(&[&redirect, &allowing("shop", "10.0.0.0/8")], &[&redirect]), ["guard-removed"]);

    let limited = |requests: u32| {
        let limit =
            format!("rateLimit: {{local: {{rules: [{{limit: {{requests: {requests}, unit: Minute}}}}]}}}}");
        shop_route("shop", &rule("/", "a")) + &policy_with("BackendTrafficPolicy", "rate", "shop", &limit)
    };
    assert_eq!(kinds(&[&limited(50)], &[&limited(5)]), ["changed"]);
    assert_eq!(kinds(&[&limited(5)], &[&limited(50)]), ["guard-weakened"]);
}

#[test]
fn an_ingress_that_stops_demanding_a_certificate_loses_a_guard() {
    let authority = serde_json::json!(portico_testkit::Authority::new("clients").pem());
    let ingress = |demand: &str| {
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: ca}}, stringData: {{ca.crt: {authority}}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations: {{nginx.ingress.kubernetes.io/auth-tls-secret: ca, nginx.ingress.kubernetes.io/auth-tls-verify-client: '{demand}'}}
spec:
  tls: [{{hosts: [shop.test]}}]
  rules: [{{host: shop.test, http: {{paths: [{{path: /, pathType: Prefix, backend: {{service: {{name: a, port: {{number: 80}}}}}}}}]}}}}]
"
        )
    };
    assert_eq!(kinds(&[&ingress("on")], &[&ingress("optional")])[0], "guard-removed");
}

#[test]
fn many_guarded_paths_do_not_hide_a_move() {
    let guarded = String::from_iter((0..24).map(|number| {
        let name = format!("team-{number}");
        shop_route(&name, &rule(&format!("/{name}"), "a"))
            + &allowing(&name, "10.0.0.0/8").replace("office", &name)
    }));
    let [old, new] = ["a", "b"].map(|service| shop_route("shop", &rule("/", service)));
    assert_eq!(kinds(&[&guarded, &old], &[&guarded, &new]), ["moved"]);
}
