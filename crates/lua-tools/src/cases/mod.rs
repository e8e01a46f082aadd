//! A team's cases: `format` is how they are written and `headers` a part of that, `exchange` what the script meets
//! in one, and `expectation` what must come of it.

mod exchange;
mod expectation;
mod format;
mod headers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use portico_api::{Diagnostic, Str, TextPosition};
use portico_lua::{Exchange, Outcome, Rehearsal};
use portico_manifest::{Problem, ReadError};
use portico_model::{LuaRules, ScriptCheck};
use serde_saphyr::{Location, MessageFormatter, UserMessageFormatter};

use self::expectation::Expectation;
pub use self::expectation::Mismatch;
pub(crate) use self::expectation::header;
use self::format::CaseFile;
use crate::file::{TextFile, files_below, folder_of, identity, is_lua};
use crate::program::{LocalProgram, MAIN};
use crate::search::{folders_above, programs_of};

const SUFFIXES: [&str; 2] = [".test.yaml", ".test.yml"];

/// The cases of one file, and the program that they are for.
pub struct Suite {
    pub file: Arc<str>,
    pub program: LocalProgram,
    pub cases: Vec<Case>,
}

/// Each has an instance of the script to itself, so that none depends on another or on Envoy's choice of worker.
pub struct Case {
    pub name: String,
    pub line: u32,
    pub check: ScriptCheck,
    pub(crate) fail_open: bool,
    pub(crate) exchange: Exchange,
    expectation: Expectation,
}

pub fn is_case_file(path: &Path) -> bool {
    stem(path).is_some()
}

fn stem(case_file: &Path) -> Option<&str> {
    SUFFIXES.iter().find_map(|suffix| case_file.file_name()?.to_str()?.strip_suffix(suffix))
}

/// Those that are named, those below a folder, and those of a script or of a module's program.
pub fn case_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, ReadError> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(files_below(path, is_case_file)?);
        } else if is_lua(path) {
            for LocalProgram { entry, .. } in programs_of(TextFile::read(path)?)? {
                if entry.path.ends_with(MAIN) {
                    files.extend(files_below(folder_of(&entry.path), is_case_file)?);
                } else {
                    let beside = SUFFIXES.map(|suffix| entry.path.with_extension(&suffix[1..]));
                    files.extend(beside.into_iter().filter(|path| path.exists()));
                }
            }
        } else {
            files.push(path.clone());
        }
    }
    Ok(files.into_iter().unique_by(|path| identity(path)).collect())
}

impl Suite {
    /// The inner error is a mistake in the file. `backends` may be called beside those that its cases name.
    pub fn read(
        path: &Path,
        rules: &Arc<LuaRules>,
        backends: &[Str],
    ) -> Result<Result<Self, Box<Problem>>, ReadError> {
        let file = TextFile::read(path)?;
        let mistake = |message: &str, help: &str, at: Option<Location>| {
            let at = at.map(|at| TextPosition { line: at.line() as u32, column: Some(at.column() as u32) });
            Ok(Err(file.problem(Diagnostic::error("invalid-case", message, help), at).into()))
        };
        let CaseFile { script, context, fail_open, cases } = match CaseFile::parse(&file.text) {
            Ok(written) => written,
            Err(error) => {
                let message = UserMessageFormatter.format_message(error.original_error());
                return mistake(&message, "`portico lua test --help` shows the format", error.location());
            }
        };
        if cases.is_empty() {
            return mistake("the file has no cases", "add one under `cases`, or remove the file", None);
        }
        for case in &cases {
            if let Some((message, help)) = case.value.flaw() {
                return mistake(&message, help, Some(case.referenced));
            }
        }

        let program = match script {
            Some(script) if folder_of(path).join(&script.value).exists() => {
                LocalProgram::read(&folder_of(path).join(script.value))?
            }
            Some(script) => {
                let message = format!("there is no {}", folder_of(path).join(script.value).display());
                return mistake(&message, "give a path from this file's folder", Some(script.referenced));
            }
            None => match implied_program(path)? {
                Some(program) => program,
                None => {
                    let help = "name it under `script`, or put NAME.test.yaml beside NAME.lua or main.lua";
                    return mistake("no script goes with these cases", help, None);
                }
            },
        };

        let named = cases.iter().flat_map(|case| case.value.backends.keys());
        let backends: BTreeSet<Str> = named.chain(backends).cloned().collect();
        let cases = cases.into_iter().map(|case| {
            let (line, case) = (case.referenced.line() as u32, case.value);
            let mut context = context.clone();
            context.extend(case.context.clone());
            let check = ScriptCheck {
                program: program.program(),
                context: context.into(),
                rules: rules.clone(),
                backends: Some(backends.clone()),
            };
            let (exchange, fail_open) = (case.exchange(&backends), case.fail_open.unwrap_or(fail_open));
            Case { name: case.name, line, check, fail_open, exchange, expectation: case.expect }
        });
        Ok(Ok(Self { file: file.name(), cases: cases.collect(), program }))
    }

    /// Where `outcome` is not what `case` expects.
    pub fn judge(&self, case: &Case, outcome: &Outcome) -> Vec<Mismatch> {
        let errors = outcome.errors.iter().map(|error| self.program.describe(error)).collect_vec();
        case.expectation.judge(outcome, &errors)
    }
}

/// For `NAME.test.yaml`: `NAME.lua`, the folder `NAME`, or the folder with a `main.lua` that the file lies in.
fn implied_program(case_file: &Path) -> Result<Option<LocalProgram>, ReadError> {
    let (folder, name) = (folder_of(case_file), stem(case_file).unwrap_or_default());
    let script = folder.join(format!("{name}.lua"));
    if script.is_file() {
        return Ok(programs_of(TextFile::read(&script)?)?.into_iter().next());
    }
    // A program's cases may be in a folder of their own, just below it.
    let above = folders_above(case_file).enumerate().filter(|(height, above)| above.is_near || *height == 1);
    let mut folders = std::iter::once(folder.join(name)).chain(above.map(|(_, above)| above.folder));
    folders
        .find(|folder| folder.join(MAIN).is_file())
        .map(|folder| LocalProgram::of_folder(&folder))
        .transpose()
}

impl Case {
    pub fn rehearsal(&self) -> Rehearsal {
        Rehearsal {
            check: self.check.clone(),
            fail_open: self.fail_open,
            exchanges: vec![self.exchange.clone()],
        }
    }
}
