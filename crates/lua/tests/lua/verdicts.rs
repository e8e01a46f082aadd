//! Which scripts are accepted, and what is said of the others. The expected verdicts are model-labelled.

use portico_lua::check_all;
use portico_model::{Finding, ScriptCheck, ValidationMode, Verdict};

use crate::cases::{self, read};
use crate::{GOOD, codes, in_mode, sandbox, strict};

fn verdict(check: ScriptCheck) -> Verdict {
    check_all(sandbox(), vec![check]).remove(0)
}

fn error(source: &str) -> Finding {
    verdict(strict(source)).errors.into_iter().next().expect("a refusal")
}

fn with_context(source: &str, context: &str) -> Verdict {
    let values: serde_json::Map<_, _> = serde_json::from_str(context).expect("a JSON object");
    verdict(ScriptCheck { context: values.into(), ..strict(source) })
}

#[test]
fn each_script_file_gets_its_verdict_and_line_in_both_modes() {
    let table = read("verdicts.tsv");
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 49);
    for (mode, column) in [(ValidationMode::Strict, 1), (ValidationMode::InsecureSyntax, 2)] {
        let checks = rows.iter().map(|row| in_mode(mode, &read(row[0]))).collect();
        for (row, verdict) in rows.iter().zip(check_all(sandbox(), checks)) {
            let lines: Vec<_> = verdict.errors.iter().take(1).map(|finding| finding.line).collect();
            let expected = if row[column] == "accept" { vec![] } else { vec![row[4].parse().ok()] };
            assert_eq!(lines, expected, "{} in {mode:?}: {verdict:#?}", row[0]);
            assert!(!codes(&verdict).contains(&"lua-sandbox-failed"), "{}: {verdict:#?}", row[0]);
            assert!(!verdict.is_accepted() || verdict.warnings.is_empty(), "{}: {verdict:#?}", row[0]);
        }
    }
}

#[test]
fn ordinary_lua_is_accepted() {
    cases::check("accepted.cases", true);
}

#[test]
fn faults_are_found_on_their_lines() {
    cases::check("refused.cases", false);
}

#[test]
fn the_simulated_api_answers_as_envoy_does() {
    let context = r#"{"a": null, "l": [1, null, "x"], "t": {"n": null, "b": false}, "e": ""}"#;
    assert_eq!(with_context(&read("api.lua"), context), Verdict::default());
}

#[test]
fn the_filter_context_is_the_real_one() {
    let source = "function envoy_on_request(h) h:logInfo(h:filterContext():get('limits').burst + 1) end";
    assert!(with_context(source, r#"{"limits": {"burst": 1}}"#).is_accepted());
    assert_eq!(codes(&with_context(source, r#"{"limits": {}}"#)), ["lua-runtime-error"]);

    let source = "function envoy_on_request(h)
        if h:headers():get('x-role') == h:filterContext():get('role') then error('reached') end end";
    assert!(with_context(source, r#"{"role": "ops"}"#).errors[0].message.contains("`x-role: ops`"));
}

#[test]
fn a_refusal_names_the_request_and_the_fix() {
    let finding = error(&read("reject/missing_header_is_nil.lua"));
    assert_eq!(
        finding.message,
        "`envoy_on_request` fails: attempt to concatenate local 'user' (a nil value), on `GET /` with no `x-user`"
    );
    assert_eq!(error(&read("reject/misspelt_handle_method.lua")).help, "did you mean `respond`?");
    assert_eq!(
        error("pairs(nil)").message,
        "the script fails as it loads: bad argument #1 to 'pairs' (table expected, got nil)"
    );
    for name in ["getfenv", "setfenv", "newproxy", "module"] {
        let finding = error(&format!("local é = 1; {name}()"));
        assert_eq!((&*finding.code, finding.column), ("lua-banned-global", Some(14)));
        assert!(finding.help.contains(name) && finding.help.contains("becomes"), "{finding:?}");
    }
}

#[test]
fn text_is_read_as_envoy_reads_it() {
    for start in ["\u{feff}", "#!/usr/bin/env luajit\n", "\u{feff}#!lua\r\n", "\x0c"] {
        assert_eq!(verdict(strict(&format!("{start}{GOOD}"))), Verdict::default(), "{start:?}");
    }
    let hidden = error(&format!("{GOOD}\r\n-- comment\rfunction never() io.open('x') end"));
    assert_eq!((&*hidden.code, hidden.line), ("lua-forbidden", Some(3)));

    let nested = format!("\nlocal a = {}1{}", "(".repeat(5000), ")".repeat(5000));
    let refused = [
        (format!("{GOOD}\n--\0"), "lua-nul-byte", Some(2)),
        ("\x1bLJ\x02\0".into(), "lua-bytecode", Some(1)),
        (nested, "lua-syntax", Some(2)),
        (" ".repeat((1 << 20) + 1), "lua-too-large", None),
    ];
    for (source, code, line) in refused {
        for mode in [ValidationMode::Strict, ValidationMode::InsecureSyntax] {
            let verdict = verdict(in_mode(mode, &source));
            assert_eq!((codes(&verdict), verdict.errors[0].line), (vec![code], line));
        }
    }
}

#[test]
fn the_deepest_trees_that_luajit_compiles_are_read() {
    let nested = format!("local a = {}1{}", "{(".repeat(95), ")}".repeat(95));
    let long = format!("local b = 1; b = b{}", "+b".repeat(30_000));
    assert_eq!(verdict(strict(&format!("{nested}\n{long}\n{GOOD}"))), Verdict::default());
}

#[test]
fn verdicts_do_not_depend_on_the_process() {
    let source = "function envoy_on_request(h)
        for key in pairs({ a = 1, b = 2, c = 3, d = 4, e = 5 }) do
          error(key .. math.random(1e6) .. os.clock() .. tostring({}))
        end end";
    let first = error(source);
    assert!((0..5).all(|_| error(source) == first));
}
