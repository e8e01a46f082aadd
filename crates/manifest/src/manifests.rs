//! The objects of some paths.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::{io, mem};

use itertools::Itertools;
use portico_api::{Diagnostic, Object, ObjectId};
use rustc_hash::FxHashMap;

use crate::file::{File, QUIET, State};
use crate::listing::{Listed, Listing, ReadError, Role};
use crate::locate::Scope;
use crate::location::{Location, Problem};
use crate::reading::{Entry, for_each_manifest};
use crate::watch::{Activity, Watcher};

/// The objects of some paths, and where each was written.
#[derive(Default)]
pub struct Manifests {
    paths: Vec<PathBuf>,
    files: Vec<File>,
    /// Of objects with one name, the one that is served.
    index: FxHashMap<ObjectId, Arc<Entry>>,
    duplicates: Vec<Problem>,
    passed_over: BTreeMap<String, usize>,
    activity: Option<Activity>,
}

/// How the objects changed.
#[derive(Debug, Default)]
pub struct Reload {
    pub put: Vec<Object>,
    pub removed: Vec<ObjectId>,
}

impl Manifests {
    /// Reads files and folders; `-` is standard input. What is wrong inside a file is a [`Problem`], not an error.
    pub fn read(paths: &[PathBuf]) -> Result<Self, ReadError> {
        let Listing { files, errors, .. } = Listing::of(paths);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        let mut manifests = Self { paths: paths.to_vec(), ..Self::default() };
        for Listed { path, real, role } in files {
            let mut file = File::new(path.clone(), role);
            file.read(&real).map_err(|source| ReadError { path, source })?;
            manifests.files.push(file);
        }
        manifests.reindex();
        Ok(manifests)
    }

    pub fn from_text(file_name: &str, text: &str) -> Self {
        let mut file = File::new(file_name.into(), Role::Stream);
        file.offer(text.to_owned());
        let mut manifests = Self { files: vec![file], ..Self::default() };
        manifests.reindex();
        manifests
    }

    /// In the order in which they were written.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.served().map(|entry| &entry.object)
    }

    /// What was wrong with the input itself: syntax, schemas, duplicates, and kinds that are not implemented.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.files.iter().flat_map(File::problems).chain(&self.duplicates)
    }

    /// How many objects there were of each kind that has nothing to do with Portico.
    pub fn passed_over(&self) -> &BTreeMap<String, usize> {
        &self.passed_over
    }

    /// Whether a guard may be missing from the objects, with no last good version and no stand-in to close its
    /// routes: it is in text that cannot be read, or its targets cannot be made out.
    pub fn hides_guard(&self) -> bool {
        self.files.iter().any(File::hides_guard)
    }

    /// Parses the object's document again. For many diagnostics, use [`Self::locate_all`].
    pub fn locate(&self, diagnostic: &Diagnostic) -> Option<Location> {
        self.locate_all([diagnostic.clone()]).pop()?.location
    }

    /// Keeps the order, and parses each document once.
    pub fn locate_all(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Problem> {
        let mut problems: Vec<_> =
            diagnostics.into_iter().map(|diagnostic| Problem { diagnostic, location: None }).collect();
        let placed = problems.iter_mut().filter_map(|problem| {
            Some((self.index.get(problem.diagnostic.object.as_ref()?)?.as_ref(), problem))
        });
        locate_in_bulk(placed);
        problems
    }

    /// Lets [`Self::reload`] leave a file alone while `watcher` knows it to be open for writing, and ask it for
    /// another call when a loss is due to be confirmed.
    pub fn follow(&mut self, watcher: &Watcher) {
        self.activity = Some(watcher.activity());
    }

    /// Reads what changed on disk. A file that is half-written or does not parse keeps its last good objects, and
    /// so does an object that is refused. Objects are removed by a later call, once they have stayed away a moment.
    pub fn reload(&mut self) -> Reload {
        let listing = Listing::of(&self.paths);
        let mut known: BTreeMap<_, _> = self.files.drain(..).map(|file| (file.path.clone(), file)).collect();
        let mut changed = false;
        let mut listed_files = Vec::new();
        for Listed { path, real, role } in listing.files {
            let mut file = known.remove(&path).unwrap_or_else(|| File::new(path, role));
            let is_open = || self.activity.as_ref().is_some_and(|activity| activity.is_being_written(&real));
            if file.role != Role::Stream && role != Role::Stream && !file.is_unchanged(&real) && !is_open() {
                changed |= match file.read(&real) {
                    Ok(changed) => changed,
                    Err(error) if error.kind() == io::ErrorKind::NotFound => file.missing(),
                    Err(error) => file.unreadable(&error),
                };
            }
            listed_files.push(file);
        }
        // These go first, so that an object that moved is served from its new file.
        for mut file in known.into_values() {
            let unlisted = listing.errors.iter().find(|error| file.path.starts_with(&error.path));
            changed |= match unlisted.filter(|error| error.source.kind() != io::ErrorKind::NotFound) {
                _ if file.role == Role::Stream => false,
                Some(error) => file.unreadable(&error.source),
                None => file.missing(),
            };
            self.files.push(file);
        }
        self.files.extend(listed_files);
        self.files.retain(|file| !matches!(file.state, State::Deleted));

        for file in &self.files {
            if let (State::Doubted { since, .. }, Some(activity)) = (&file.state, &self.activity) {
                activity.remind(*since + QUIET);
            }
        }
        if changed { self.changes() } else { Reload::default() }
    }

    fn changes(&mut self) -> Reload {
        let mut before = self.reindex();
        let is_news = |entry: &&Arc<Entry>| {
            before
                .remove(entry.object.id())
                .is_none_or(|old| !Arc::ptr_eq(&old, entry) && old.object != entry.object)
        };
        let put = self.served().filter(is_news).map(|entry| entry.object.clone()).collect();
        Reload { put, removed: before.into_keys().sorted().collect() }
    }

    fn served(&self) -> impl Iterator<Item = &Arc<Entry>> {
        let entries = self.files.iter().flat_map(|file| &file.accepted.entries);
        entries.filter(|entry| {
            self.index.get(entry.object.id()).is_some_and(|served| Arc::ptr_eq(served, entry))
        })
    }

    /// Returns the index as it was.
    fn reindex(&mut self) -> FxHashMap<ObjectId, Arc<Entry>> {
        let before = mem::take(&mut self.index);
        self.index.reserve(self.files.iter().map(|file| file.accepted.entries.len()).sum());
        self.passed_over.clear();
        let mut overridden = Vec::new();
        // A file in doubt may just have been renamed, or given an object to another.
        let (leaving, staying): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|file| matches!(file.state, State::Doubted { .. }));
        for file in &staying {
            for entry in &file.accepted.entries {
                overridden.extend(self.index.insert(entry.object.id().clone(), entry.clone()));
            }
        }
        for entry in leaving.iter().flat_map(|file| file.accepted.entries.iter().rev()) {
            self.index.entry(entry.object.id().clone()).or_insert_with(|| entry.clone());
        }
        for (kind, count) in self.files.iter().flat_map(|file| &file.accepted.passed_over) {
            *self.passed_over.entry(kind.clone()).or_default() += count;
        }
        self.duplicates = self.report_duplicates(&overridden);
        before
    }

    /// As with `kubectl apply`, the last one wins.
    fn report_duplicates(&self, overridden: &[Arc<Entry>]) -> Vec<Problem> {
        let report = |entry: &Arc<Entry>| {
            let id = entry.object.id();
            let winner = &self.index[id];
            let place = winner.source.conceal(winner.start, "");
            let message = format!("{id} is written again at {}:{}", place.file, place.line);
            let help = if winner.object == entry.object {
                "remove one of the two"
            } else {
                "remove or rename one of the two; only the later one is used"
            };
            let warning = Diagnostic::warning("duplicate-object", message, help);
            Problem { diagnostic: Diagnostic { object: Some(id.clone()), ..warning }, location: None }
        };
        let mut problems: Vec<_> = overridden.iter().map(report).collect();
        locate_in_bulk(overridden.iter().map(Arc::as_ref).zip(&mut problems));
        problems
    }
}

fn locate_in_bulk<'a>(problems: impl Iterator<Item = (&'a Entry, &'a mut Problem)>) {
    let by_document =
        problems.into_group_map_by(|(entry, _)| (Arc::as_ptr(&entry.source), entry.document.start));
    for problems in by_document.into_values() {
        let Entry { source, document, .. } = problems[0].0;
        let mut by_manifest = problems.into_iter().into_group_map_by(|(entry, _)| entry.start);
        // It parsed before, so it parses again.
        let _ = for_each_manifest(source, document.clone(), |manifest, _| {
            for (entry, problem) in by_manifest.remove(&manifest.span.start).into_iter().flatten() {
                let scope = Scope::new(source, &manifest.span, Some(entry.object.id().kind));
                problem.location = Some(scope.locate(manifest, &problem.diagnostic));
            }
        });
    }
}
