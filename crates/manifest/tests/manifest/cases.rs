//! Each file in `cases/` says what must be reported of it: `#~ CODE: WORDS` on the line of the problem, where
//! the words are part of its message or help, and `#~ warning CODE: WORDS` for a warning. Nothing else may be
//! reported.

use std::fs;
use std::path::Path;

use portico_manifest::Problem;

use crate::read;

#[test]
fn every_case_reports_what_it_says() {
    let mut failures = Vec::new();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/manifest/cases")).unwrap() {
        let path = file.unwrap().path();
        let manifests = read(&path);
        let mut problems: Vec<_> = manifests.problems().collect();
        for (line, text) in (1..).zip(fs::read_to_string(&path).unwrap().lines()) {
            for expected in text.split("#~ ").skip(1) {
                match problems.iter().position(|problem| is_described(problem, line, expected.trim())) {
                    Some(index) => drop(problems.remove(index)),
                    None => failures.push(format!("{}:{line}: not reported: {expected}", path.display())),
                }
            }
        }
        failures.extend(problems.iter().map(|Problem { diagnostic, location }| {
            let line = location.as_ref().map(|location| location.line);
            format!("{}:{line:?}: not expected: {diagnostic:?}", path.display())
        }));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn is_described(Problem { diagnostic, location }: &Problem, line: u32, expected: &str) -> bool {
    let (code, words) = expected.split_once(": ").unwrap_or((expected, ""));
    let warning_code = code.strip_prefix("warning ");
    location.as_ref().is_some_and(|location| location.line == line)
        && diagnostic.is_error() == warning_code.is_none()
        && diagnostic.code == warning_code.unwrap_or(code)
        && (diagnostic.message.contains(words) || diagnostic.help.contains(words))
}
