//! `portico run` while its files change.

use crate::harness::{Folder, free_port, status};
use crate::manifests::{DENY, MISSPELT, gateway, policy, route};

const UNREADABLE_POLICY: &str = "kind: EnvoyExtensionPolicy\nspec: {targetRefs: [\n";

#[test]
fn a_new_route_is_served_and_only_its_line_is_printed() {
    let folder = Folder::new(&[&gateway(free_port()), &route("old")]);
    let running = folder.serve("--echo");
    folder.write("new.yaml", &route("new"));
    assert!(running.curl_line("default/new").ends_with(&running.url("/new")));
    running.until_status(&running.url("/new"), 200);
    assert_eq!(running.lines_with("# HTTPRoute default/old").len(), 1);

    std::fs::remove_file(folder.path().join("new.yaml")).unwrap();
    running.until_status(&running.url("/new"), 404);
}

#[test]
fn a_mistake_is_told_once_and_so_is_its_end() {
    let folder = Folder::new(&[&gateway(free_port())]);
    let running = folder.serve("--echo");
    folder.write("typo.yaml", MISSPELT);
    running.says("typo.yaml:5:3");
    folder.write("other.yaml", &route("other"));
    running.curl_line("default/other");
    folder.write("typo.yaml", &route("typo"));
    running.says("Cleared: unknown-field in HTTPRoute default/typo");
    assert_eq!(running.lines_with("error[unknown-field]").len(), 1);
}

#[test]
fn a_half_written_file_keeps_its_last_good_objects() {
    let whole = [gateway(free_port()), route("shop")].concat();
    let folder = Folder::new(&[&whole]);
    let running = folder.serve("--echo");
    folder.write("app.yaml", &whole[..whole.find("protocol").unwrap()]);
    running.says("app.yaml:");
    folder.write("other.yaml", &route("other"));
    running.until_status(&running.url("/other"), 200);
    assert_eq!(status(&running.url("/shop")), 200);
}

#[test]
fn it_does_not_start_while_a_guard_may_be_hidden() {
    let folder = Folder::new(&[&gateway(free_port()), &route("shop")]);
    folder.write("guard.yaml", UNREADABLE_POLICY);
    folder.portico("run . --echo").exits(1).complains("guard.yaml:").complains("not starting");
}

#[test]
fn edits_wait_while_a_guard_may_be_hidden() {
    let folder = Folder::new(&[&gateway(free_port()), &route("shop")]);
    let running = folder.serve("--echo");
    folder.write("guard.yaml", UNREADABLE_POLICY);
    running.says("holding the last config");
    folder.write("vault.yaml", &(route("vault") + MISSPELT));
    running.says("error[unknown-field]");
    assert_eq!((status(&running.url("/shop")), status(&running.url("/vault"))), (200, 404));

    folder.write("guard.yaml", &policy("vault", DENY));
    running.until("the guard", || {
        let answer = status(&running.url("/vault"));
        assert_ne!(answer, 200);
        (answer == 403).then_some(())
    });
}

#[test]
fn what_envoy_rejects_is_reported_where_it_was_written() {
    let unchecked = "\
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec:
  controllerName: portico.dev/gateway-controller
  parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, name: trusting, namespace: default}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: trusting}
spec: {lua: {validationType: Disabled}}
---
";
    let folder = Folder::new(&[unchecked, &gateway(free_port()), &route("shop"), &route("vault")]);
    folder.write("guard.yaml", &policy("vault", "local = 1"));
    let running = folder.serve("--echo");
    running.says("error[rejected-by-envoy]");
    running.says("guard.yaml:");
    assert_eq!((status(&running.url("/shop")), status(&running.url("/vault"))), (200, 500));

    folder.write("guard.yaml", &policy("vault", DENY));
    running.until_status(&running.url("/vault"), 403);
    running.says("Cleared: rejected-by-envoy");
}
