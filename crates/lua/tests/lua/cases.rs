//! Reads the `.cases` files, whose format `cases/README.md` describes.

use std::fs;
use std::sync::Arc;

use portico_lua::check_all;
use portico_model::{Edition, ScriptCheck, Str, Verdict};

use crate::sandbox;

pub(crate) struct Case {
    pub name: String,
    pub check: ScriptCheck,
    /// The module, line and code of each finding.
    marks: Vec<(Option<Str>, Option<u32>, Str)>,
}

pub(crate) fn read(name: &str) -> String {
    fs::read_to_string(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))).expect(name)
}

pub(crate) fn load(file: &str) -> Vec<Case> {
    let text = format!("\n{}", read(file));
    let cases: Vec<_> = text.split("\n=== ").skip(1).map(parse).collect();
    assert!(!cases.is_empty(), "{file}");
    cases
}

fn parse(text: &str) -> Case {
    let mut case = Case { name: String::new(), check: ScriptCheck::default(), marks: Vec::new() };
    for (position, file) in text.split("\n--- module ").enumerate() {
        let (name, source) = file.split_once('\n').expect("a name, and then the text");
        let module = (position > 0).then(|| Str::from(name));
        for (line, number) in source.lines().zip(1..) {
            case.marks
                .extend(line.split_once("--> ").map(|(_, code)| (module.clone(), Some(number), code.into())));
            if let Some((setting, words)) = line.strip_prefix("--- ").and_then(|line| line.split_once(':')) {
                set(&mut case.check, setting, words);
            }
        }
        match module {
            Some(module) => drop(case.check.program.modules.insert(module, source.into())),
            None => (case.name, case.check.program.main) = (name.into(), source.into()),
        }
    }
    case.marks.sort();
    case
}

fn set(check: &mut ScriptCheck, setting: &str, text: &str) {
    let words = text.split_whitespace().map(Str::from);
    let rules = Arc::make_mut(&mut check.rules);
    match setting {
        "backends" => check.backends = Some(words.collect()),
        "paths" => rules.allowed_paths = words.collect(),
        "variables" => rules.allowed_env_vars = words.collect(),
        "edition" => rules.edition = Edition(text.trim().parse().expect("an edition")),
        _ => panic!("unknown setting `{setting}`"),
    }
}

pub(crate) fn verdicts(cases: &[Case]) -> impl Iterator<Item = (&Case, Verdict)> {
    cases.iter().zip(check_all(sandbox(), cases.iter().map(|case| case.check.clone()).collect()))
}

/// Each script must have exactly the findings that its `-->` comments name, on their lines.
pub(crate) fn check(file: &str, accepted: bool) {
    let mut wrong = String::new();
    for (case, verdict) in verdicts(&load(file)) {
        let findings = verdict.errors.iter().chain(&verdict.warnings);
        let mut found: Vec<_> = findings.map(|it| (it.module.clone(), it.line, it.code.clone())).collect();
        found.sort();
        if verdict.is_accepted() != accepted || found != case.marks {
            wrong += &format!("{}: {verdict:?}\n", case.name);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
