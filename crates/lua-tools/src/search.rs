//! Which programs and manifests some paths stand for.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use itertools::Itertools;
use portico_manifest::ReadError;

use crate::cases::is_case_file;
use crate::file::{TextFile, files_below, folder_of, identity, is_lua, openable};
use crate::program::{LocalProgram, MAIN};
use crate::scan::{is_for_editors, names_a_handler};

#[derive(Default)]
pub struct Found {
    /// Each once, however many of its files were named.
    pub programs: Vec<LocalProgram>,
    /// Files of manifests, and folders that hold some.
    pub manifest_paths: Vec<PathBuf>,
    /// Manifests that had to be read to be told from a script, as on standard input.
    pub manifest_texts: Vec<TextFile>,
    /// Whether there was any file of Lua, YAML or JSON.
    pub has_files: bool,
    entries: BTreeSet<PathBuf>,
}

impl Found {
    pub fn search(paths: &[PathBuf]) -> Result<Self, ReadError> {
        let mut found = Self::default();
        for path in paths {
            if path.is_dir() { found.folder(path) } else { found.file(path) }?;
        }
        Ok(found)
    }

    fn folder(&mut self, folder: &Path) -> Result<(), ReadError> {
        let files = files_below(folder, |path| is_lua(path) || is_manifest(path))?;
        self.has_files |= !files.is_empty();
        if files.iter().any(|path| is_manifest(path) && !is_case_file(path)) {
            self.manifest_paths.push(folder.to_owned());
        }
        let roots: BTreeSet<_> =
            files.iter().filter(|path| path.ends_with(MAIN)).map(|main| folder_of(main)).collect();
        for path in files.iter().filter(|path| is_lua(path)) {
            match path.ancestors().filter(|folder| roots.contains(folder)).last() {
                Some(root) if *path == root.join(MAIN) => self.add(LocalProgram::of_folder(root)?),
                Some(_) => {}
                None => self.file(path)?,
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<(), ReadError> {
        self.has_files = true;
        if is_manifest(path) {
            fs::metadata(path).map_err(|source| ReadError { path: path.to_owned(), source })?;
            self.manifest_paths.extend((!is_case_file(path)).then(|| path.to_owned()));
            return Ok(());
        }
        let file = TextFile::read(path)?;
        if is_for_editors(&file.text) {
            return Ok(());
        }
        if is_lua(path) {
            programs_of(file)?.into_iter().for_each(|program| self.add(program));
        } else if reads_as_manifests(&file.text) {
            self.manifest_texts.push(file);
        } else {
            self.add(LocalProgram::of_script(file)?);
        }
        Ok(())
    }

    fn add(&mut self, program: LocalProgram) {
        if self.entries.insert(identity(&program.entry.path)) {
            self.programs.push(program);
        }
    }
}

/// The programs that a Lua file is a module of, or else the one that it is the entry point of.
pub(crate) fn programs_of(file: TextFile) -> Result<Vec<LocalProgram>, ReadError> {
    if file.path.ends_with(MAIN) {
        return Ok(vec![LocalProgram::read(&file.path)?]);
    }
    let could_stand_alone = names_a_handler(&file.text);
    for Above { folder, is_near } in folders_above(&file.path) {
        let may_own_it = is_near && !could_stand_alone;
        let main = folder.join(MAIN);
        if main.is_file() && (may_own_it || requiring(&main, &file.path).is_some()) {
            let program = LocalProgram::of_folder(&folder)?;
            // It does not, if the file lies in a hidden folder.
            if program.has_module_at(&file.path) {
                return Ok(vec![program]);
            }
        } else if may_own_it {
            let entries = fs::read_dir(openable(&folder)).into_iter().flatten().flatten();
            let scripts = entries.map(|entry| folder.join(entry.file_name())).filter(|path| is_lua(path));
            let users = scripts.sorted().filter_map(|script| requiring(&script, &file.path));
            let users = users.filter(|user| names_a_handler(&user.entry.text)).collect_vec();
            if !users.is_empty() {
                return Ok(users);
            }
        }
    }
    Ok(vec![LocalProgram::of_script(file)?])
}

/// The program of `script`, if it requires `module`. A script that cannot be read was not asked about.
fn requiring(script: &Path, module: &Path) -> Option<LocalProgram> {
    let entry = script.is_file().then(|| TextFile::read(script).ok())??;
    LocalProgram::of_script(entry).ok().filter(|program| program.has_module_at(module))
}

pub(crate) struct Above {
    pub(crate) folder: PathBuf,
    /// It is the file's own folder, or within the current one. A `main.lua` further up may be a stranger.
    pub(crate) is_near: bool,
}

/// The nearest first, and as far as they go in the spelling of `file`.
pub(crate) fn folders_above(file: &Path) -> impl Iterator<Item = Above> {
    let current = env::current_dir().unwrap_or_default();
    let written = folder_of(file)
        .ancestors()
        .take_while_inclusive(|folder| matches!(folder.components().next_back(), Some(Component::Normal(_))));
    let written = written.map(Path::to_owned).collect_vec();
    let last = written.last().map(|folder| identity(folder)).unwrap_or_default();
    let further = last.ancestors().skip(1).map(Path::to_owned).collect_vec();
    written.into_iter().chain(further).enumerate().map(move |(height, folder)| Above {
        is_near: height == 0 || identity(&folder).starts_with(&current),
        folder,
    })
}

fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// No Lua starts with a brace.
fn reads_as_manifests(text: &str) -> bool {
    text.trim_start().starts_with('{') || text.lines().any(|line| line.starts_with("apiVersion: "))
}
