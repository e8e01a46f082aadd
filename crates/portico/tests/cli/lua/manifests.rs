//! `portico lua check` of manifests.

use super::{diagnostics, folder};
use crate::harness::finish;

/// The script is refused for line 12.
const INLINE: &str = "\
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: guard}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  lua:
  - type: Inline
    filterContext: {limit: 1}
    inline: |
      function envoy_on_request(handle)
        local _ = handle:filterContext():get('limit') + 1
        setfenv(1, {})
      end
";

/// The module is refused for line 9.
const CONFIG_MAP: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: guard}
data:
  main.lua: require('policy.x')
  policy.x.lua: |
    function envoy_on_request(handle)
      handle:logInfo('hi')
      setfenv(1, {})
    end
";

const NAMING_POLICY: &str = "\
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: stored}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: elsewhere}]
  lua: [{type: ValueRef, valueRef: {group: '', kind: ConfigMap, name: guard}}]
";

const FAULTY_ROUTE: &str = "\
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec: {hostname: misspelt}
";

const LAX_GATEWAY: &str = "\
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  infrastructure: {parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, name: lax}}
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: lax}
spec: {lua: {validationType: Disabled}}
";

fn check(files: &[(&str, &str)], options: &str, code: i32) -> Vec<String> {
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    diagnostics(
        &folder(files).portico(&format!("lua check --format json {options} {}", names.join(" "))).exits(code),
    )
}

#[test]
fn only_lua_is_reported_and_at_its_line_in_the_file() {
    let envoy_gateways = INLINE.replace("gateway.portico.dev", "gateway.envoyproxy.io");
    for policy in [INLINE, &envoy_gateways] {
        assert_eq!(
            check(&[("p.yaml", policy), ("r.yaml", FAULTY_ROUTE)], "", 1),
            ["p.yaml:12 lua-banned-global"]
        );
    }
    finish(&mut folder(&[]).command("lua check -"), INLINE).exits(1).prints("<stdin>:12:9");
    assert_eq!(check(&[("r.yaml", FAULTY_ROUTE)], "", 0), ["null:null nothing-checked"]);
}

#[test]
fn a_config_map_is_checked_with_or_without_its_policy() {
    let (config_map, policy) = (("c.yaml", CONFIG_MAP), ("p.yaml", NAMING_POLICY));
    assert_eq!(check(&[config_map], "", 1), ["c.yaml:9 lua-banned-global"]);
    assert_eq!(check(&[config_map, policy], "", 1), ["c.yaml:9 lua-banned-global"]);
    assert_eq!(check(&[policy], "", 0), ["p.yaml:6 outside-input"]);
    let of_another_program =
        CONFIG_MAP.replace("main.lua", "filter.lua").replace("envoy_on_request", "on_record");
    assert_eq!(check(&[("c.yaml", &of_another_program)], "", 0), ["null:null nothing-checked"]);
}

#[test]
fn the_option_wins_over_the_manifests_mode() {
    let files = [("g.yaml", LAX_GATEWAY), ("p.yaml", INLINE)];
    assert_eq!(check(&files, "", 0), [""; 0]);
    assert_eq!(check(&files, "--mode Strict", 1), ["p.yaml:12 lua-banned-global"]);
    assert_eq!(check(&files[1..], "--mode InsecureSyntax", 0), [""; 0]);
}

#[test]
fn a_script_that_cannot_be_reached_does_not_pass() {
    assert_eq!(
        check(&[("p.yaml", &INLINE.replace("targetRefs", "targetRef5"))], "", 1)[0],
        "p.yaml:5 unknown-field"
    );
    assert_eq!(check(&[("p.yaml", &INLINE.replace("{name: guard}", "{name: guard"))], "", 1).len(), 1);
}
