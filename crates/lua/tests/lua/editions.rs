//! An upgrade refuses no script that its edition has accepted.

use std::sync::Arc;

use portico_lua::check_all;
use portico_model::{Edition, Finding, LuaRules, ScriptCheck};

use crate::{cases, codes, sandbox, strict};

/// If this fails, move the check that refuses the script to a new edition. Never change the script.
#[test]
fn what_an_edition_has_accepted_stays_accepted_in_every_release() {
    for edition in Edition::FIRST.0..=Edition::LATEST.0 {
        // The earlier editions are no stricter.
        let mut frozen: Vec<_> = (edition..=Edition::LATEST.0)
            .flat_map(|of| cases::load(&format!("editions/{of}.cases")))
            .collect();
        frozen.iter_mut().for_each(|case| Arc::make_mut(&mut case.check.rules).edition = Edition(edition));
        let refused: Vec<_> = cases::verdicts(&frozen)
            .filter(|(_, verdict)| !verdict.is_accepted())
            .map(|(case, verdict)| format!("{}: {:?}", case.name, verdict.errors))
            .collect();
        assert!(refused.is_empty(), "edition {edition} refuses\n{}", refused.join("\n"));
    }
}

fn in_both_editions(source: &str) -> [portico_model::Verdict; 2] {
    let check = |edition| ScriptCheck {
        rules: Arc::new(LuaRules { edition, ..LuaRules::default() }),
        ..strict(source)
    };
    check_all(sandbox(), vec![check(Edition::FIRST), check(Edition(2))]).try_into().expect("two verdicts")
}

#[test]
fn a_later_check_warns_until_its_edition_is_chosen() {
    let [first, second] =
        in_both_editions("function envoy_on_request(h)\n  user = h:headers():get('x-user')\nend");
    assert_eq!(codes(&second), ["lua-leaked-global"]);
    let help = format!("{}. From edition 2, this refuses the script", second.errors[0].help);
    assert_eq!((first.errors, first.warnings), (vec![], vec![Finding { help, ..second.errors[0].clone() }]));
}

#[test]
fn a_later_check_hides_no_earlier_one() {
    let leaks = (0..30).map(|n| format!("leak{n} = 1\n")).collect::<String>();
    for (fault, code) in [("h:respnd()", "lua-unknown-method"), ("error('no')", "lua-runtime-error")] {
        let [first, _] = in_both_editions(&format!("function envoy_on_request(h)\n{leaks}{fault} end"));
        assert_eq!(codes(&first), [code]);
    }
}
