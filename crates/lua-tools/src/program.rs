//! A program whose entry point and modules are files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use portico_api::{Diagnostic, Severity, Str, TextPosition};
use portico_manifest::{Problem, ReadError};
use portico_model::{Finding, Program, Verdict};

use crate::file::{TextFile, files_below, folder_of, identity, is_lua};
use crate::scan::{is_for_editors, required_modules};

pub(crate) const MAIN: &str = "main.lua";

#[derive(Clone)]
pub struct LocalProgram {
    pub entry: TextFile,
    pub(crate) modules: BTreeMap<Str, TextFile>,
    /// Files that are left out, because another has their module's name.
    pub clashes: Vec<Problem>,
}

impl LocalProgram {
    /// A folder or its `main.lua` with all Lua below it, or any other script with the neighbours that it requires.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        if path.is_dir() {
            Self::of_folder(path)
        } else if path.ends_with(MAIN) {
            Self::of_folder(folder_of(path))
        } else {
            Self::of_script(TextFile::read(path)?)
        }
    }

    pub(crate) fn of_folder(folder: &Path) -> Result<Self, ReadError> {
        let mut program = Self::alone(TextFile::read(&folder.join(MAIN))?);
        for path in files_below(folder, is_lua)? {
            let inner = path.strip_prefix(folder).unwrap_or(&path).with_extension("");
            let file = TextFile::read(&path)?;
            if inner != Path::new("main") && !is_for_editors(&file.text) {
                let name = inner.iter().map(|part| part.to_string_lossy()).join(".");
                program.add(name.into(), file);
            }
        }
        Ok(program)
    }

    pub(crate) fn of_script(entry: TextFile) -> Result<Self, ReadError> {
        let mut wanted = required_modules(&entry.text);
        let mut program = Self::alone(entry);
        while let Some(required) = wanted.pop() {
            if let Some((name, path)) = program.neighbour(&required)
                && !program.modules.contains_key(&name)
            {
                let file = TextFile::read(&path)?;
                wanted.extend(required_modules(&file.text));
                program.add(name, file);
            }
        }
        Ok(program)
    }

    pub fn alone(entry: TextFile) -> Self {
        Self { entry, modules: BTreeMap::new(), clashes: Vec::new() }
    }

    /// The module that `require` would find beside the entry point, and its file.
    fn neighbour(&self, required: &str) -> Option<(Str, PathBuf)> {
        // Or a name could lead out of the folder.
        if required == "main" || required.split('.').any(str::is_empty) {
            return None;
        }
        let init = format!("{required}.init");
        let places = [
            (required, required.replace('.', "/")),
            (required, required.to_owned()),
            (&init, init.replace('.', "/")),
        ];
        places
            .into_iter()
            .map(|(name, stem)| (name.into(), folder_of(&self.entry.path).join(stem + ".lua")))
            .find(|(_, path)| path.is_file() && *path != self.entry.path)
    }

    fn add(&mut self, name: Str, file: TextFile) {
        if let Some(first) = self.modules.get(&name) {
            let message = format!("{} and {} are both the module `{name}`", first.name(), file.name());
            let clash = Diagnostic::error("duplicate-module", message, "rename or remove one of them");
            self.clashes.push(file.problem(clash, None));
        } else {
            self.modules.insert(name, file);
        }
    }

    pub fn program(&self) -> Program {
        let modules = self.modules.iter().map(|(name, file)| (name.clone(), file.text.clone()));
        Program { main: self.entry.text.clone(), modules: modules.collect() }
    }

    /// The entry point comes first.
    pub fn files(&self) -> impl Iterator<Item = &TextFile> {
        std::iter::once(&self.entry).chain(self.modules.values())
    }

    pub(crate) fn has_module_at(&self, path: &Path) -> bool {
        let wanted = identity(path);
        self.modules.values().any(|file| identity(&file.path) == wanted)
    }

    /// `None` for a module that is not the team's, such as one under `allowedPaths`.
    pub(crate) fn file(&self, module: Option<&Str>) -> Option<&TextFile> {
        module.map_or(Some(&self.entry), |name| self.modules.get(name))
    }

    /// All that keeps it from being served, and the warnings, each at its file and line.
    pub fn problems(&self, verdict: &Verdict) -> Vec<Problem> {
        let found = findings(verdict).map(|(finding, diagnostic)| match self.file(finding.module.as_ref()) {
            Some(file) => file.problem(diagnostic, position(finding)),
            None => self.entry.problem(Diagnostic { message: self.describe(finding), ..diagnostic }, None),
        });
        found.chain(self.clashes.iter().cloned()).collect()
    }

    /// `policy/x.lua:3: message`.
    pub(crate) fn describe(&self, finding: &Finding) -> String {
        let file = self.file(finding.module.as_ref()).map(TextFile::name);
        let file = file.as_deref().or(finding.module.as_deref()).unwrap_or_default();
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{file}{line}: {}", finding.message)
    }
}

/// Each with a diagnostic that has no place yet.
pub(crate) fn findings(verdict: &Verdict) -> impl Iterator<Item = (&Finding, Diagnostic)> {
    let errors = verdict.errors.iter().map(|finding| (finding, Severity::Error));
    let warnings = verdict.warnings.iter().map(|finding| (finding, Severity::Warning));
    errors.chain(warnings).map(|(finding, severity)| {
        let error = Diagnostic::error(finding.code.clone(), &finding.message, &finding.help);
        (finding, Diagnostic { severity, ..error })
    })
}

pub(crate) fn position(finding: &Finding) -> Option<TextPosition> {
    finding.line.map(|line| TextPosition { line, column: finding.column })
}
