//! `portico lua check`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use clap::{Args, ValueEnum, ValueHint};
use portico_api::{Diagnostic, Severity};
use portico_manifest::{Excerpt, Location, Problem};
use portico_model::{Finding, ScriptCheck, ValidationMode};
use serde_json::Value;

use crate::diagnostics::{self, Format};
use crate::host;
use crate::output::count;

#[derive(Args)]
pub(crate) struct LuaCheckArgs {
    /// Lua scripts; `-` is standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// As `lua.validationType` of an EnvoyProxy
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    mode: Mode,
    /// The object that `filterContext()` returns
    #[arg(long, value_name = "JSON", value_parser = parse_context)]
    context: Option<portico_model::Context>,
    /// How diagnostics are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
#[value(rename_all = "PascalCase")]
enum Mode {
    /// Run the script in a sandbox, and refuse all that reaches outside it
    #[default]
    Strict,
    /// Only compile it
    InsecureSyntax,
    /// Check nothing
    Disabled,
}

impl From<Mode> for ValidationMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Strict => Self::Strict,
            Mode::InsecureSyntax => Self::InsecureSyntax,
            Mode::Disabled => Self::Disabled,
        }
    }
}

fn parse_context(text: &str) -> anyhow::Result<portico_model::Context> {
    let Value::Object(values) = serde_json::from_str(text)? else {
        anyhow::bail!(r#"it must be a JSON object, such as {{"key": "value"}}"#);
    };
    Ok(values.into())
}

pub(crate) fn check(args: &LuaCheckArgs) -> anyhow::Result<ExitCode> {
    let scripts: Vec<_> = args.files.iter().map(|path| Script::read(path)).collect::<Result<_, _>>()?;
    let checks = scripts.iter().map(|script| ScriptCheck {
        program: script.source.as_ref().into(),
        context: args.context.clone().unwrap_or_default(),
        rules: Arc::new(ValidationMode::from(args.mode).into()),
        backends: None,
    });
    let verdicts = portico_lua::check_all(host::sandbox_command()?, checks.collect());

    let mut problems = Vec::new();
    for (script, verdict) in scripts.iter().zip(verdicts) {
        problems.extend(verdict.errors.into_iter().map(|found| script.problem(found, Severity::Error)));
        problems.extend(verdict.warnings.into_iter().map(|found| script.problem(found, Severity::Warning)));
    }
    diagnostics::arrange(&mut problems);
    let (scripts, mode) = (count(scripts.len(), "script"), ValidationMode::from(args.mode));
    let summary = format!("Checked {scripts} in mode {mode:?}: {}.", diagnostics::tally(&problems));
    diagnostics::report(&problems, &summary, args.format)
}

struct Script {
    file: Arc<str>,
    source: Arc<str>,
}

impl Script {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let (file, bytes) = if path == "-" {
            let mut bytes = Vec::new();
            ("<stdin>".into(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.to_string_lossy(), std::fs::read(path))
        };
        let unreadable = || format!("cannot read {file}");
        let text = portico_manifest::decode_text(bytes.with_context(unreadable)?).with_context(unreadable)?;
        Ok(Self { file: file.into(), source: text.into() })
    }

    fn problem(&self, finding: Finding, severity: Severity) -> Problem {
        // A fault of the whole script is shown at its start, so that it still names the file.
        let line = finding.line.unwrap_or(1).max(1);
        let text = self.source.lines().nth(line as usize - 1).unwrap_or_default();
        let span = marked(text, finding.column);
        let column = text[..span.start].chars().count() as u32 + 1;
        let excerpt = Excerpt { text: text.to_owned(), first_line: line, span };
        Problem {
            diagnostic: Diagnostic {
                severity,
                ..Diagnostic::error(finding.code, finding.message, finding.help)
            },
            location: Some(Location { file: self.file.clone(), line, column, excerpt }),
        }
    }
}

/// The word at `column`, or without one all the code on the line.
fn marked(line: &str, column: Option<u32>) -> std::ops::Range<usize> {
    match column.and_then(|column| line.char_indices().nth(column.saturating_sub(1) as usize)) {
        Some((start, first)) => {
            let rest = line[start..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            start..(line.len() - rest.len()).max(start + first.len_utf8())
        }
        None => {
            let start = line.len() - line.trim_start().len();
            start..start + line.trim().len()
        }
    }
}
