//! What became of each test, by Go's verbose output.

use std::collections::BTreeMap;
use std::fmt;

use super::GO_TEST;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Passed,
    Failed,
    Skipped,
    NotRun,
}

/// A test that is due counts as failed unless Go says that it passed.
pub(super) struct Tally(BTreeMap<String, Outcome>);

impl Tally {
    pub(super) fn new(due: &[String]) -> Self {
        Self(due.iter().map(|test| (test.clone(), Outcome::NotRun)).collect())
    }

    pub(super) fn read(&mut self, line: &str) {
        if let Some((test, outcome)) = parse(line)
            && let Some(known) = self.0.get_mut(test)
        {
            *known = outcome;
        }
    }

    /// Each test that did not pass, and what it did.
    pub(super) fn failures(&self) -> impl Iterator<Item = (&str, &'static str)> {
        self.0.iter().filter_map(|(test, outcome)| match outcome {
            Outcome::Passed => None,
            Outcome::Failed => Some((&**test, "failed")),
            Outcome::Skipped => Some((&**test, "was skipped")),
            Outcome::NotRun => Some((&**test, "has no result")),
        })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (test, what) in self.failures() {
            writeln!(f, "{test} {what}")?;
        }
        let failed = self.failures().count();
        write!(f, "{} passed, {failed} failed", self.0.len() - failed)
    }
}

/// Reads a line such as `--- PASS: TestConformance/Name (0.52s)`.
fn parse(line: &str) -> Option<(&str, Outcome)> {
    let (word, rest) = line.trim_start().strip_prefix("--- ")?.split_once(": ")?;
    let (test, _duration) = rest.strip_prefix(GO_TEST)?.strip_prefix('/')?.split_once(' ')?;
    match word {
        "PASS" => Some((test, Outcome::Passed)),
        "FAIL" => Some((test, Outcome::Failed)),
        "SKIP" => Some((test, Outcome::Skipped)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Tally;

    const OUTPUT: &str = "\
=== RUN   TestConformance/Unfinished
--- FAIL: TestConformance (9.00s)
    --- PASS: TestConformance/Good (1.00s)
        --- PASS: TestConformance/Good/case (0.50s)
    --- FAIL: TestConformance/Bad (1.00s)
        --- PASS: TestConformance/Bad/case (0.50s)
    --- SKIP: TestConformance/Unclaimed (0.00s)
    --- SKIP: TestConformance/Mesh (0.00s)";

    fn summary(due: &[&str]) -> String {
        let mut tally = Tally::new(&due.iter().map(|&test| test.to_owned()).collect::<Vec<_>>());
        OUTPUT.lines().for_each(|line| tally.read(line));
        tally.to_string()
    }

    #[test]
    fn only_tests_that_are_due_count() {
        assert_eq!(summary(&["Good"]), "1 passed, 0 failed");
    }

    #[test]
    fn a_skipped_or_missing_test_is_a_failure() {
        assert_eq!(
            summary(&["Good", "Bad", "Unclaimed", "Unfinished"]),
            "Bad failed\nUnclaimed was skipped\nUnfinished has no result\n1 passed, 3 failed"
        );
    }
}
