//! The results of `lua test`, for people and for programs.

use std::io::{self, Write};
use std::sync::Arc;

use clap::ValueEnum;
use itertools::Itertools;
use portico_lua_tools::{Case, LineCoverage, Mismatch, Suite};
use portico_manifest::Problem;
use serde::Serialize;
use serde_json::json;

use crate::diagnostics;
use crate::output::{self, count};

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Format {
    /// A line for each case, and a table of the coverage
    #[default]
    Text,
    /// One object with the cases, the coverage and the diagnostics
    Json,
    /// JUnit XML, for CI systems
    Junit,
}

#[derive(Default)]
pub(super) struct Report {
    pub(super) in_envoy: bool,
    pub(super) cases: Vec<CaseResult>,
    pub(super) coverage: LineCoverage,
    pub(super) problems: Vec<Problem>,
}

#[derive(Serialize)]
pub(super) struct CaseResult {
    name: String,
    file: Arc<str>,
    line: u32,
    passed: bool,
    failures: Vec<Mismatch>,
    logs: Vec<String>,
}

impl CaseResult {
    pub(super) fn new(suite: &Suite, case: &Case, failures: Vec<Mismatch>, logs: Vec<String>) -> Self {
        let (name, file) = (case.name.clone(), suite.file.clone());
        Self { name, file, line: case.line, passed: failures.is_empty(), failures, logs }
    }

    pub(super) fn refused(suite: &Suite, case: &Case) -> Self {
        let (field, expected, actual) = ("script".into(), "accepted".into(), "refused".into());
        Self::new(suite, case, vec![Mismatch { field, expected, actual }], Vec::new())
    }

    /// A line for each failure, and then what the script logged.
    fn details(&self) -> impl Iterator<Item = String> {
        let failures = self.failures.iter();
        let failures =
            failures.map(|it| format!("{}: expected {}, got {}", it.field, it.expected, it.actual));
        failures.chain(self.logs.iter().map(|line| format!("log: {line}"))).map(|line| printable(&line))
    }
}

impl Report {
    pub(super) fn failed(&self) -> usize {
        self.cases.iter().filter(|case| !case.passed).count()
    }

    /// If a program reads the output, the summary goes to standard error.
    pub(super) fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        let summarise = |out: &mut dyn Write| writeln!(out, "{}", self.summary());
        match format {
            Format::Text => return self.text(out).and_then(|()| summarise(out)),
            Format::Json => self.json(out)?,
            Format::Junit => self.junit(out)?,
        }
        output::eprint(summarise);
        Ok(())
    }

    fn summary(&self) -> String {
        let (all, failed) = (self.cases.len(), self.failed());
        let place = if self.in_envoy { "Envoy" } else { "the sandbox" };
        let tally = (!self.problems.is_empty()).then(|| format!("; {}", diagnostics::tally(&self.problems)));
        let (cases, tally) = (count(all, "case"), tally.unwrap_or_default());
        format!("Ran {cases} in {place}: {} passed, {failed} failed{tally}.", all - failed)
    }

    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for cases in self.cases.chunk_by(|a, b| a.file == b.file) {
            writeln!(out, "{}", cases[0].file)?;
            for case in cases.iter().sorted_by_key(|case| case.line) {
                if case.passed {
                    writeln!(out, "  ok    {}", printable(&case.name))?;
                } else {
                    writeln!(out, "  FAIL  {} ({}:{})", printable(&case.name), case.file, case.line)?;
                    case.details().try_for_each(|line| writeln!(out, "          {line}"))?;
                }
            }
            writeln!(out)?;
        }
        if let Some(width) = self.coverage.files().map(|file| file.file.chars().count()).max() {
            writeln!(out, "Line coverage: {:.1}%", self.coverage.percent())?;
            for file in self.coverage.files() {
                let share = format!("{}/{}", file.reached(), file.lines());
                let missed = file.missed().next().map(|_| format!("  missed {}", file.missed_ranges()));
                let (name, percent, missed) = (&file.file, file.percent(), missed.unwrap_or_default());
                writeln!(out, "  {name:width$}  {percent:5.1}%  {share:>7}{missed}")?;
            }
            writeln!(out)?;
        }
        diagnostics::draw(out, &self.problems, output::wants_colour(&io::stdout()))
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let files = self.coverage.files().map(|file| {
            let missed = file.missed().collect_vec();
            json!({"file": file.file, "lines": file.lines(), "reached": file.reached(), "missed": missed})
        });
        let coverage = json!({"percent": self.coverage.percent(), "files": files.collect_vec()});
        let diagnostics = diagnostics::json_entries(&self.problems);
        output::json(out, &json!({"cases": self.cases, "coverage": coverage, "diagnostics": diagnostics}))
    }

    /// Each error among the diagnostics is a test too, or a broken file of cases would look like success.
    fn junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let errors = self.problems.iter().filter(|problem| problem.diagnostic.is_error()).collect_vec();
        let (tests, failures) = (self.cases.len() + errors.len(), self.failed());
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            out,
            r#"<testsuite name="lua" tests="{tests}" failures="{failures}" errors="{}">"#,
            errors.len()
        )?;
        let mut test = |name: &str, file: &str, line: u32, inside: &str| {
            let (name, file) = (xml(name), xml(file));
            writeln!(
                out,
                r#"  <testcase name="{name}" classname="{file}" file="{file}" line="{line}">{inside}</testcase>"#
            )
        };
        for case in &self.cases {
            let failure = (!case.passed)
                .then(|| format!("<failure>{}</failure>", case.details().map(|it| xml(&it)).join("\n")));
            test(&case.name, &case.file, case.line, &failure.unwrap_or_default())?;
        }
        for Problem { diagnostic, location } in errors {
            let (file, line) = location.as_ref().map_or(("", 0), |at| (&at.file, at.line));
            test(&diagnostic.code, file, line, &format!("<error>{}</error>", xml(&diagnostic.message)))?;
        }
        writeln!(out, "</testsuite>")
    }
}

/// A script's text must not steer the terminal, and XML cannot hold these at all.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

fn xml(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
