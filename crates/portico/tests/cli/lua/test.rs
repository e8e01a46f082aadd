//! `portico lua test`.

use std::fs;

use serde_json::{Value, json};

use super::{BANNED, HANDLER, diagnostics, folder, in_repository};
use crate::harness::{ENVOY, Finished, finish};

const FIXTURE: &str = "crates/portico/tests/cli/lua/fixture";
const PASSES: &str = "cases: [{name: passes, expect: {status: 200}}]";

fn in_fixture(arguments: &str) -> Finished {
    finish(folder(&[]).command(&format!("lua test {arguments}")).current_dir(in_repository(FIXTURE)), "")
}

/// The JSON report, which must be the same from the sandbox and from Envoy but for the logs.
fn both_ways(file: &str, code: i32) -> Value {
    let [sandbox, envoy] = [String::new(), format!("--envoy {}", ENVOY.display())].map(|options| {
        let mut report = in_fixture(&format!("{file} --format json {options}")).exits(code).json();
        report["cases"].as_array_mut().unwrap().iter_mut().for_each(|case| case["logs"] = Value::Null);
        report
    });
    assert_eq!(sandbox, envoy);
    sandbox
}

#[test]
fn right_expectations_pass_both_ways() {
    let report = both_ways("main.test.yaml", 0);
    assert_eq!(report["cases"].as_array().unwrap().len(), 13);
    let [module, _, main] = report["coverage"]["files"].as_array().unwrap().as_slice() else {
        panic!("{report}")
    };
    assert_eq!((&module["file"], &module["missed"]), (&json!("lib/actions.lua"), &json!([54, 55])));
    assert_eq!((&main["file"], &main["missed"]), (&json!("main.lua"), &json!([])));
}

#[test]
fn each_kind_of_expectation_can_fail_both_ways() {
    let report = both_ways("wrong.test.yaml", 1);
    let failures =
        report["cases"].as_array().unwrap().iter().flat_map(|case| case["failures"].as_array().unwrap());
    let fields: Vec<_> = failures.map(|failure| failure["field"].as_str().unwrap()).collect();
    assert_eq!(
        fields.join(" "),
        "status headers.x-a headers.x-b absentHeaders.x-a body bodyContains forwarded \
         upstream.method upstream.host upstream.path upstream.headers.x-a upstream.absentHeaders.x-a upstream.body \
         upstream.bodyContains calls.audit calls.authz[0].path calls.billing error forwarded error"
    );
}

#[test]
fn a_failure_shows_expected_beside_actual() {
    in_fixture("wrong.test.yaml")
        .exits(1)
        .prints("FAIL  the upstream (wrong.test.yaml:6)")
        .prints("status: expected 403, got 200")
        .prints(r#"headers.x-b: expected "1", got none"#)
        .prints("error: expected none, got lib/actions.lua:49: ")
        .prints("log: about to throw")
        .prints("Ran 5 cases in the sandbox: 0 passed, 5 failed.");
    in_fixture("wrong.test.yaml --format junit")
        .exits(1)
        .prints(r#"tests="5" failures="5" errors="0""#)
        .prints(r#"name="the response &amp; &lt;more&gt;" classname="wrong.test.yaml""#);
}

#[test]
fn coverage_is_written_and_can_be_required() {
    let script =
        "function envoy_on_request(h)\n  if h:headers():get('x') then\n    h:logInfo('x')\n  end\nend\n";
    let folder = folder(&[("a.lua", script), ("a.test.yaml", PASSES)]);
    folder.portico("lua test . --min-coverage 50 --lcov out").exits(0).prints("missed 3\n");
    let lcov = fs::read_to_string(folder.path().join("out")).unwrap();
    assert!(lcov.starts_with("SF:a.lua\n") && lcov.contains("DA:2,1\nDA:3,0\n"), "{lcov}");
    folder.portico("lua test . --min-coverage 100").exits(1).prints("error[low-coverage]");
    folder.portico("lua test . --min-coverage 101").exits(2);
    folder.portico("lua test . --lcov absent/out").exits(2).complains("cannot write absent/out");
}

#[test]
fn cases_find_their_script() {
    let folder = folder(&[
        ("a.lua", HANDLER),
        ("a.test.yml", PASSES),
        ("b/main.lua", HANDLER),
        ("b/lib.lua", "return {}"),
        ("b/tests/x.test.yaml", PASSES),
        ("b.test.yaml", PASSES),
        ("c/c.test.yaml", &format!("script: ../a.lua\n{PASSES}")),
    ]);
    folder.portico("lua test . b").exits(0).prints("Ran 4 cases");
    folder.portico("lua test a.lua").exits(0).prints("Ran 1 case ");
    folder.portico("lua test b/lib.lua").exits(0).prints("b/tests/x.test.yaml");
    folder.write("c/lost.test.yaml", PASSES);
    folder.portico("lua test c").exits(1).prints("no script goes with these cases");
    folder.portico("lua test absent").exits(2).complains("cannot read absent");
}

#[test]
fn nothing_passes_without_having_run() {
    let folder = folder(&[("a.lua", BANNED)]);
    folder.portico("lua test .").exits(1).prints("error[nothing-tested]");
    folder.write("a.test.yaml", PASSES);
    let refused = folder.portico("lua test . --format json").exits(1).complains("0 passed, 1 failed");
    assert_eq!(diagnostics(&refused), ["./a.lua:2 lua-banned-global"]);
    folder.portico("lua test . --envoy absent").exits(2).complains("cannot run absent");
    folder.portico("lua test --envoy").exits(2).complains("name the cases");
}

#[test]
fn a_mistake_in_a_case_is_named_and_placed() {
    let folder = folder(&[("a.lua", HANDLER)]);
    for (line, complaint, place) in [
        ("expect: {statos: 200}", "unknown field `statos`", "3:12"),
        ("expect: {status: ok}", "`ok` is not a status", "3:"),
        ("expect: {headers: {x-a: }}", "a header's value", "3:"),
        ("expect: {headers: {x-a: 1.10}}", "a header's value in quotes", "3:"),
        ("expect: {headers: {':status': 200}}", "not written as a header", "3:"),
        ("expect: {headers: {}}", "expects nothing", "2:3"),
        ("request: {}", "expects nothing", "2:3"),
        ("request: {path: /a/../b}\n  expect: {status: 200}", "not a path as a script sees it", "2:3"),
        ("request: {headers: {x-envoy-a: b}}\n  expect: {status: 200}", "Envoy sets or removes", "2:3"),
        ("upstream: {status: 204, body: a}\n  expect: {status: 200}", "status 204 has no body", "2:3"),
    ] {
        folder.write("a.test.yaml", &format!("cases:\n- name: a\n  {line}\n"));
        folder.portico("lua test a.lua").exits(1).prints(complaint).prints(&format!("a.test.yaml:{place}"));
    }
    folder.write("a.test.yaml", "");
    folder.portico("lua test a.lua").exits(1).prints("error[invalid-case]");
}
