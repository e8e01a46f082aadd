//! The search for a request on which a script fails. The expected verdicts are model-labelled.

use std::sync::Arc;

use portico_lua::check_all;
use portico_model::{Edition, LuaRules, ScriptCheck, Verdict};

use crate::{codes, sandbox, strict};

fn verdicts(text: &str) -> Vec<(&str, &str, Verdict)> {
    let cases: Vec<_> =
        text["=== ".len()..].split("\n=== ").filter_map(|case| case.split_once('\n')).collect();
    let verdicts = check_all(sandbox(), cases.iter().map(|(_, source)| strict(source)).collect());
    cases.into_iter().zip(verdicts).map(|((name, source), verdict)| (name, source, verdict)).collect()
}

/// Each script has a `-->` comment on its faulty line, with a part of the message.
#[test]
fn faults_behind_conditions_are_found_with_their_requests() {
    let mut wrong = verdicts(include_str!("../cases/search/faulty.cases"));
    wrong.retain(|(_, source, verdict)| {
        let marked =
            source.lines().zip(1..).find_map(|(text, line)| Some((line, text.split_once("--> ")?.1)));
        let (line, part) = marked.unwrap();
        !verdict.errors.iter().any(|error| error.line == Some(line) && error.message.contains(part))
    });
    assert!(
        wrong.is_empty(),
        "{:#?}",
        wrong.iter().map(|(name, _, verdict)| (name, verdict)).collect::<Vec<_>>()
    );
}

#[test]
fn sound_scripts_are_accepted() {
    for (name, _, verdict) in verdicts(include_str!("../cases/search/sound.cases")) {
        assert_eq!(verdict, Verdict::default(), "{name}");
    }
}

#[test]
fn an_input_of_a_later_edition_only_warns() {
    for (fault, code) in [
        ("return type(data) == 'table' and data.email and data.email:lower()", "lua-runtime-error"),
        ("return data.name", "lua-runtime-error"),
        ("('x'):rep(type(data) == 'number' and 1e9 or 1)", "lua-memory-limit"),
    ] {
        let source = format!(
            "function envoy_on_request(h)
              local ok, data = pcall(require('json').decode, h:body() and h:body():getBytes(0, h:body():length()))
              if ok then {fault} end
            end"
        );
        let under = |edition| ScriptCheck {
            rules: Arc::new(LuaRules { edition, ..LuaRules::default() }),
            ..strict(&source)
        };
        let verdicts = check_all(sandbox(), vec![under(Edition::FIRST), under(Edition(2))]);
        assert!(
            verdicts[0].is_accepted() && verdicts[0].warnings[0].help.contains("edition 2"),
            "{verdicts:?}"
        );
        assert_eq!(codes(&verdicts[1]), [code]);
    }
}

#[test]
fn help_names_the_fix_for_a_wrong_argument() {
    for (call, fix) in [
        ("h:respond({ status = '410' })", r#"[":status"]"#),
        ("local headers = { status = '410' } h:respond(headers)", r#"[":status"]"#),
        ("local headers = { [':path'] = '/' } h:httpCall('a', headers, '', 1)", r#"[":authority"]"#),
        ("h:headers():add('x-a', true)", "tostring"),
        ("h:headers():add('x-a', h:headers():get('x-b') == nil)", "tostring"),
    ] {
        let source = format!("function envoy_on_request(h) {call} end");
        let help = &check_all(sandbox(), vec![strict(&source)])[0].errors[0].help;
        assert!(help.contains(fix), "{call}: {help}");
    }
}
