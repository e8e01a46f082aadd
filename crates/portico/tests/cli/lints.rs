//! What `portico check` warns of in manifests that are valid.

use std::time::Duration;

use portico_testkit::Certificate;

use crate::harness::Folder;
use crate::manifests::*;

/// Each as its code, object and field.
fn warnings(manifests: &[&str]) -> Vec<String> {
    let found =
        Folder::new(&[&manifests.concat(), &service("a")]).portico("check --format json .").exits(0).json();
    let each = found["diagnostics"].as_array().unwrap().iter();
    each.map(|it| {
        [&it["code"], &it["object"]["name"], &it["field"]]
            .map(|it| it.as_str().unwrap_or_default())
            .join(" ")
            .trim()
            .to_owned()
    })
    .collect()
}

fn matching(matches: &[&str]) -> String {
    let rules = Vec::from_iter(
        matches.iter().map(|it| format!("{{matches: [{it}], backendRefs: [{{name: a, port: 80}}]}}")),
    );
    shop_route("shop", &rules.join(", "))
}

#[test]
fn a_rule_that_can_never_match() {
    let regex = |pattern: &str| format!("{{path: {{type: RegularExpression, value: '{pattern}'}}}}");
    let of = |matches: &[&str]| warnings(&[&gateway(80), &matching(matches)]);
    let (prefix, second) = ("{path: {value: /a}}", ["rule-unreachable shop spec.rules[1]"]);
    assert_eq!(of(&[prefix, prefix]), second);
    assert_eq!(of(&[&regex("/a.*"), prefix]), second);
    assert_eq!(of(&[prefix, &regex("api/.*")]), second);
    assert_eq!(
        of(&[&format!("{}, {}", regex("/a/.*"), regex("/a")), prefix]),
        second,
        "only together do they take it all"
    );
    assert_eq!(of(&[&regex("/a/.*"), prefix]), [""; 0]);
    assert_eq!(
        of(&[
            prefix,
            "{path: {value: /a}, method: PUT}",
            "{path: {value: /a}, queryParams: [{name: q, value: v}]}"
        ]),
        [""; 0]
    );
    assert_eq!(of(&[prefix, &format!("{prefix}, {{path: {{value: /b}}}}")]), [""; 0], "one match is enough");
}

#[test]
fn a_certificate_that_expires_soon_or_is_for_another_host() {
    let of = |certificate: Certificate| {
        warnings(&[&secure_gateway(), &matching(&["{}"]), &certificate.secret("default"), "---\n"])
    };
    let days = |days: u64| Duration::from_hours(24 * days);
    assert_eq!(of(Certificate::new("shop", "*.test").expiring_in(days(60))), [""; 0]);
    assert_eq!(
        of(Certificate::new("shop", "shop.test").expiring_in(days(10))),
        ["certificate-expiring shop"]
    );
    assert_eq!(of(Certificate::new("shop", "*.shop.test")), ["certificate-mismatch shop spec.hostnames"]);
}

#[test]
fn a_policy_with_no_effect() {
    let route = shop_route("shop", "{name: only, backendRefs: [{name: a, port: 80}]}");
    let timeout = |name: &str| {
        policy_with("BackendTrafficPolicy", name, "shop", "timeout: {http: {requestTimeout: 1s}}")
    };
    let on_rule = timeout("narrow").replace("name: shop}", "name: shop, sectionName: only}");
    let of = |policies: &str| warnings(&[&gateway(80), &route, policies]);
    assert_eq!(of(&timeout("wide")), [""; 0]);
    assert_eq!(of(&(timeout("wide") + &on_rule)), ["no-effect wide spec"]);
    let empty = policy_with("SecurityPolicy", "empty", "shop", "");
    assert_eq!(of(&empty), ["no-effect empty spec"]);
    let overridable = allowing("edge", "10.0.0.0/8")
        .replace("HTTPRoute", "Gateway")
        .replace("authorization", "overridable: true, authorization");
    assert_eq!(of(&(overridable + &empty)), [""; 0], "it makes the route public");
}
