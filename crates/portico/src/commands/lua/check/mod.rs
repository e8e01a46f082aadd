//! `portico lua check`.

mod manifests;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueHint};
use portico_api::{Diagnostic, Severity, Str};
use portico_lua_tools::Found;
use portico_manifest::{Manifests, Problem};
use portico_model::{Context, Program, ScriptCheck, ValidationMode, Verdict};
use serde_json::Value;

use super::{RuleArgs, syntax_problems};
use crate::diagnostics::{self, Format};
use crate::host;
use crate::output::count;

#[derive(Args)]
pub(crate) struct LuaCheckArgs {
    /// Scripts, folders and manifests; `-` is standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    rules: RuleArgs,
    /// The object that `filterContext()` returns, for scripts without a policy
    #[arg(long, value_name = "JSON", value_parser = parse_context)]
    context: Option<Context>,
    /// A name that `httpCall` may use, for scripts without a policy; may be repeated [default: any]
    #[arg(long = "backend", value_name = "NAME")]
    backends: Vec<Str>,
    /// How diagnostics are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn parse_context(text: &str) -> anyhow::Result<Context> {
    let Value::Object(values) = serde_json::from_str(text)? else {
        anyhow::bail!(r#"it must be a JSON object, such as {{"key": "value"}}"#);
    };
    Ok(values.into())
}

#[derive(Default)]
struct Checked {
    problems: Vec<Problem>,
    /// Checked by the options alone.
    loose_scripts: usize,
    scripts_of_policies: usize,
    /// Under Gateways that are not Portico's.
    scripts_passed_over: usize,
}

pub(crate) fn run(args: &LuaCheckArgs) -> anyhow::Result<ExitCode> {
    let found = Found::search(&args.paths)?;
    let mut checked = Checked { loose_scripts: found.programs.len(), ..Checked::default() };
    let verdicts = args.verdicts(found.programs.iter().map(|program| program.program()))?;
    for (program, verdict) in found.programs.iter().zip(&verdicts) {
        checked.problems.extend(program.problems(verdict));
    }
    if args.rules.rules().mode != ValidationMode::Disabled {
        let accepted = found.programs.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_accepted());
        let unused = syntax_problems(accepted.flat_map(|(program, _)| program.files().skip(1)))?;
        checked.problems.extend(unused.into_iter().map(as_warning));
    }
    if !found.manifest_paths.is_empty() {
        checked.add_manifests(&Manifests::read(&found.manifest_paths)?, None, args)?;
    }
    for file in &found.manifest_texts {
        checked.add_manifests(&Manifests::from_text(&file.name(), &file.text), Some(&file.text), args)?;
    }

    if checked.problems.is_empty() && checked.loose_scripts + checked.scripts_of_policies == 0 {
        checked.problems.push(Problem { diagnostic: nothing_checked(found.has_files), location: None });
    }
    diagnostics::arrange(&mut checked.problems);
    diagnostics::report(&checked.problems, &checked.summary(&args.rules), args.format)
}

impl LuaCheckArgs {
    /// For programs that come without a policy.
    fn verdicts(&self, programs: impl Iterator<Item = Program>) -> anyhow::Result<Vec<Verdict>> {
        let checks = programs.map(|program| ScriptCheck {
            program,
            context: self.context.clone().unwrap_or_default(),
            rules: self.rules.rules().into(),
            backends: (!self.backends.is_empty()).then(|| self.backends.iter().cloned().collect()),
        });
        Ok(portico_lua::check_all(host::sandbox_command()?, checks.collect()))
    }
}

impl Checked {
    fn summary(&self, rules: &RuleArgs) -> String {
        let scripts = count(self.loose_scripts + self.scripts_of_policies, "script");
        let has_one_mode = rules.mode.is_some() || self.scripts_of_policies == 0;
        let mode = if has_one_mode { format!(" in mode {:?}", rules.rules().mode) } else { String::new() };
        let summary = format!("Checked {scripts}{mode}: {}.", diagnostics::tally(&self.problems));
        match self.scripts_passed_over {
            0 => summary,
            others => format!("{summary}\nPassed over {} of another class.", count(others, "script")),
        }
    }
}

/// A cluster accepts a broken module for as long as nothing requires it.
fn as_warning(mut problem: Problem) -> Problem {
    problem.diagnostic.severity = Severity::Warning;
    problem
}

/// A commit may well change only manifests that hold no Lua, but an empty folder is a wrong path.
fn nothing_checked(has_files: bool) -> Diagnostic {
    let (code, help) =
        ("nothing-checked", "name a script, a folder with scripts, or manifests with policies");
    if has_files {
        Diagnostic::warning(code, "nothing was checked: the input holds no script", help)
    } else {
        Diagnostic::error(code, "nothing was checked: the input holds no Lua and no manifests", help)
    }
}
