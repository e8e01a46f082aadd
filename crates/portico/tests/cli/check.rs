//! `portico check`.

use serde_json::json;

use crate::harness::{Folder, finish};
use crate::manifests::{FOREIGN, MISSPELT, gateway, policy, route, service};

#[test]
fn sound_manifests_pass_with_a_summary() {
    let folder = Folder::new(&[&gateway(80), &route("a"), &service("a"), &route("b"), &service("b")]);
    let summary = "Checked 1 Gateway, 2 HTTPRoutes, 2 Services: 0 errors";
    folder.portico("check .").exits(0).prints(summary);
}

#[test]
fn a_mistake_is_drawn_with_its_place_and_coloured_only_on_request() {
    let folder = Folder::new(&[MISSPELT]);
    let plain = folder.portico("check app.yaml").exits(1).prints("error[unknown-field]: ");
    let plain = plain
        .prints("--> app.yaml:5:3")
        .prints("5 |   hostname: [shop.test]\n  |   ^^^^^^^^")
        .prints("= help: ");
    assert!(!plain.stdout.contains('\x1b'));
    finish(folder.command("check app.yaml").env("CLICOLOR_FORCE", "1"), "").prints("\x1b[");
}

#[test]
fn json_has_the_documented_keys() {
    let checked = Folder::new(&[MISSPELT]).portico("check --format json app.yaml").exits(1);
    let mut found = checked.complains("Checked 1 HTTPRoute: 1 error").json()["diagnostics"][0].take();
    assert!(found["message"].take().as_str().unwrap().contains("hostname"));
    assert!(found["help"].take().as_str().unwrap().contains("hostnames"));
    let expected = json!({
        "code": "unknown-field", "severity": "error", "message": null, "help": null,
        "object": {"kind": "HTTPRoute", "namespace": "default", "name": "typo"},
        "field": "spec.hostname", "file": "app.yaml", "line": 5, "column": 3,
    });
    assert_eq!(found, expected);
}

#[test]
fn code_hosts_get_paths_from_the_root_in_their_own_escaping() {
    let folder = Folder::new(&[]);
    folder.write("a, b.yaml", MISSPELT);
    let github = folder.portico("check --format github .").exits(1);
    let github =
        github.prints("::error file=a%2C b.yaml,line=5,col=3,title=unknown-field::").prints("%0Ahelp: ");
    assert_eq!(github.stdout.lines().count(), 1);

    let sarif = folder.portico("check --format sarif .").exits(1).json();
    let (run, place) = (&sarif["runs"][0], json!({"startLine": 5, "startColumn": 3}));
    assert_eq!(sarif["version"], "2.1.0");
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], run["results"][0]["ruleId"]);
    let expected = json!({"artifactLocation": {"uri": "a%2C%20b.yaml"}, "region": place});
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"], expected);
}

#[test]
fn a_dash_is_standard_input() {
    finish(&mut Folder::new(&[]).command("check -"), MISSPELT).exits(1).prints(":5:3");
}

#[test]
fn a_script_is_marked_on_its_line_in_the_manifest() {
    let folder = Folder::new(&[&policy("a", "setfenv(1, {})"), &gateway(80), &route("a"), &service("a")]);
    folder.portico("check app.yaml").exits(1).prints("setfenv").prints("--> app.yaml:9:9");
}

#[test]
fn references_outside_the_input_are_counted_but_pass() {
    let checked = Folder::new(&[&gateway(80), &route("a"), &route("b")]).portico("check .").exits(0);
    checked.prints("warning[outside-input]").prints("Could not follow 2 references outside the input.");
}

#[test]
fn a_refused_object_is_not_said_to_be_outside_the_input() {
    let folder = Folder::new(&[&gateway(80), &route("a"), &service("a").replace("ports", "prots")]);
    let checked = folder.portico("check . --format json").exits(1).prints("unknown-field");
    assert!(!checked.stdout.contains("outside-input"), "{}", checked.stdout);
}

#[test]
fn what_is_passed_over_is_counted_aloud() {
    let folder = Folder::new(&[FOREIGN, &route("a"), &service("a")]);
    let checked = folder.portico("check .").exits(0).prints("warning[nothing-checked]");
    checked.prints("1 Gateway, 1 HTTPRoute of another class.").prints("unrelated kinds: 1 Deployment.");

    let claimed = folder.portico("check . --controller-name example.com/other").exits(0);
    claimed.prints("Checked 1 GatewayClass, 1 Gateway, 1 HTTPRoute, 1 Service: 0 errors");
}

#[test]
fn class_narrows_the_gateways() {
    let folder = Folder::new(&[&gateway(80), &route("a")]);
    folder.portico("check . --class internal").exits(0).prints("Passed over 1 Gateway, 1 HTTPRoute");
}

#[test]
fn empty_input_fails() {
    finish(&mut Folder::new(&[]).command("check -"), "").exits(1).prints("error[nothing-checked]");
}
