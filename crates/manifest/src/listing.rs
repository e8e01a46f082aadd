//! Finds the files that some paths stand for.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashSet;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}", path.display())]
pub struct ReadError {
    pub path: PathBuf,
    pub source: io::Error,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Named by the user, and so meant to hold manifests.
    Named,
    /// Found in a folder, where it may be anything.
    Found,
    /// Standard input or a pipe, which can be read only once.
    Stream,
}

pub(crate) struct Listed {
    /// As the user would write it.
    pub path: PathBuf,
    /// With no links in it.
    pub real: PathBuf,
    pub role: Role,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// In the order of the paths, and by name within a folder. A file that is reached twice is listed once.
    pub files: Vec<Listed>,
    /// With no links in them.
    pub folders: Vec<PathBuf>,
    pub errors: Vec<ReadError>,
    seen: FxHashSet<PathBuf>,
}

impl Listing {
    pub(crate) fn of(paths: &[PathBuf]) -> Self {
        let mut listing = Self::default();
        for path in paths {
            match fs::metadata(path) {
                _ if is_stdin(path) => listing.file(path.clone(), path.clone(), Role::Stream),
                Ok(found) if found.is_dir() => listing.folder(path, resolve(path)),
                Ok(found) if !found.is_file() => listing.file(path.clone(), path.clone(), Role::Stream),
                _ => listing.file(path.clone(), resolve(path), Role::Named),
            }
        }
        listing
    }

    fn file(&mut self, path: PathBuf, real: PathBuf, role: Role) {
        if self.seen.insert(real.clone()) {
            self.files.push(Listed { path, real, role });
        }
    }

    fn folder(&mut self, path: &Path, real: PathBuf) {
        if !self.seen.insert(real.clone()) {
            return;
        }
        let mut entries = match fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => entries,
            Err(source) => return self.errors.push(ReadError { path: path.to_owned(), source }),
        };
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !is_hidden(&entry.file_name())) {
            let (path, name) = (entry.path(), entry.file_name());
            let (r#type, real) = match entry.file_type() {
                Ok(r#type) if !r#type.is_symlink() => (Ok(r#type), real.join(&name)),
                _ => (fs::metadata(&path).map(|target| target.file_type()), resolve(&path)),
            };
            match r#type {
                Ok(r#type) if r#type.is_dir() => self.folder(&path, real),
                Ok(r#type) if !r#type.is_file() => {}
                // A link that leads nowhere is listed too, so that it is reported.
                _ if is_manifest_name(&name) => self.file(path, real, Role::Found),
                _ => {}
            }
        }
        self.folders.push(real);
    }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Editors' backups, such as `a.yaml~` and `#a.yaml#`, have other extensions.
pub(crate) fn is_manifest_name(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    !is_hidden(name) && ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// That covers the `..data` of a mounted ConfigMap, whose files are reached through the links beside it.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

pub(crate) fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
