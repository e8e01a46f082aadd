//! What `allowedPaths` and `allowedEnvVars` grant, as far as this machine has it.
//!
//! The parent reads it, since the sandbox has no files and no environment.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use portico_model::{LuaRules, ScriptCheck, Str, ValidationMode};
use serde::{Deserialize, Serialize};

use crate::limits;

/// It has no `Debug`, so that no log can hold the contents.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Grants {
    /// By the absolute path that a script would use, whose links are not followed.
    pub files: BTreeMap<Str, Arc<str>>,
    pub variables: BTreeMap<Str, Arc<str>>,
}

impl Grants {
    /// Whether more than the check itself can decide its verdict.
    pub(crate) fn matter_to(check: &ScriptCheck) -> bool {
        let rules = &check.rules;
        rules.mode == ValidationMode::Strict
            && !(rules.allowed_paths.is_empty() && rules.allowed_env_vars.is_empty())
    }

    pub(crate) fn read(check: &ScriptCheck) -> Self {
        if !Self::matter_to(check) {
            return Self::default();
        }
        let value = |name: &Str| Some((name.clone(), std::env::var(name.as_str()).ok()?.into()));
        Self {
            files: read_files(&check.rules.allowed_paths),
            variables: check.rules.allowed_env_vars.iter().filter_map(value).collect(),
        }
    }
}

pub(crate) fn is_module(path: &str) -> bool {
    path.ends_with(".lua")
}

fn read_files(roots: &[Str]) -> BTreeMap<Str, Arc<str>> {
    let mut found = list_files(roots);
    // Modules get the room first: a script is refused for want of one, but not for want of data.
    found.sort_by_key(|(path, _)| !is_module(path));
    let mut room = limits::GRANTED_BYTES;
    let texts = found.into_iter().filter_map(|(path, resolved)| {
        let bytes = read_at_most(&resolved, room.min(limits::SOURCE_BYTES))?;
        room -= bytes.len();
        let text = match is_module(&path) {
            true => String::from_utf8_lossy(&bytes).into(),
            false => String::from_utf8(bytes).ok()?.into(),
        };
        Some((path, text))
    });
    texts.collect()
}

/// Each regular file as a script would name it, and with its links followed. The shallowest come first.
fn list_files(roots: &[Str]) -> Vec<(Str, PathBuf)> {
    let granted = resolve_all(roots.iter().map(Str::as_str));
    let protected = resolve_all(LuaRules::PROTECTED_PATHS);
    let lies_in = |path: &Path, roots: &[PathBuf]| roots.iter().any(|root| path.starts_with(root));
    let mut files = Vec::new();
    let mut pending: VecDeque<Str> = roots.iter().cloned().collect();
    for _ in 0..limits::GRANTED_ENTRIES {
        let Some(path) = pending.pop_front() else { break };
        let Ok(resolved) = fs::canonicalize(path.as_str()) else { continue };
        if !lies_in(&resolved, &granted) || lies_in(&resolved, &protected) {
            continue;
        }
        if resolved.is_file() {
            files.push((path, resolved));
        } else if pending.len() < limits::GRANTED_ENTRIES {
            pending.extend(names_in(&resolved).iter().map(|name| format!("{path}/{name}").into()));
        }
    }
    files
}

fn resolve_all<'a>(paths: impl IntoIterator<Item = &'a str>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| fs::canonicalize(path).ok()).collect()
}

/// Without the `..data` and its like, in which Kubernetes keeps a mounted ConfigMap's files a second time.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(limits::GRANTED_ENTRIES);
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with("..")).collect();
    names.sort();
    names
}

fn read_at_most(path: &Path, limit: usize) -> Option<Vec<u8>> {
    // The file may have become a link or a pipe since it was listed.
    let file =
        OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= limit as u64)?;
    let mut bytes = Vec::new();
    file.take(limit as u64).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
