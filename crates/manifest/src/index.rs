//! The objects of all files together, with one version of each.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use portico_api::{Diagnostic, Object, ObjectId};
use rustc_hash::FxHashMap;

use crate::document::for_each_manifest;
use crate::file::File;
use crate::locate::Scope;
use crate::location::Problem;
use crate::reading::Entry;

#[derive(Default)]
pub(crate) struct Index {
    /// In the order in which they were written.
    served: Vec<Arc<Entry>>,
    by_id: FxHashMap<ObjectId, Arc<Entry>>,
    pub duplicates: Vec<Problem>,
    pub passed_over: BTreeMap<String, usize>,
}

/// How the objects changed.
#[derive(Debug, Default)]
pub struct Reload {
    pub put: Vec<Object>,
    pub removed: Vec<ObjectId>,
}

impl Index {
    /// As with `kubectl apply`, the last object of a name wins.
    pub(crate) fn of(files: &[File]) -> Self {
        let mut index = Self::default();
        index.by_id.reserve(files.iter().map(|file| file.accepted.entries.len()).sum());
        let mut overridden = Vec::new();
        // A file in doubt may just have been renamed, or have given an object to another, so it yields in
        // silence.
        for file in files.iter().rev().sorted_by_key(|file| file.doubted_until().is_some()) {
            for entry in file.accepted.entries.iter().rev() {
                let winner = index.by_id.entry(entry.object.id().clone()).or_insert_with(|| entry.clone());
                if Arc::ptr_eq(winner, entry) {
                    index.served.push(entry.clone());
                } else if file.doubted_until().is_none() {
                    overridden.push((entry.as_ref(), duplicate(entry, winner)));
                }
            }
            for (kind, count) in &file.accepted.passed_over {
                *index.passed_over.entry(kind.clone()).or_default() += count;
            }
        }
        index.served.reverse();
        locate_in_bulk(overridden.iter_mut().map(|(entry, problem)| (*entry, problem)));
        index.duplicates = overridden.into_iter().rev().map(|(_, problem)| problem).collect();
        index
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = &Object> {
        self.served.iter().map(|entry| &entry.object)
    }

    pub(crate) fn contains(&self, id: &ObjectId) -> bool {
        self.by_id.contains_key(id)
    }

    pub(crate) fn locate(&self, problems: &mut [Problem]) {
        locate_in_bulk(problems.iter_mut().filter_map(|problem| {
            Some((self.by_id.get(problem.diagnostic.object.as_ref()?)?.as_ref(), problem))
        }));
    }

    pub(crate) fn changes_since(&self, before: &Self) -> Reload {
        let is_news = |entry: &&Arc<Entry>| {
            let old = before.by_id.get(entry.object.id());
            old.is_none_or(|old| !Arc::ptr_eq(old, entry) && old.object != entry.object)
        };
        Reload {
            put: self.served.iter().filter(is_news).map(|entry| entry.object.clone()).collect(),
            removed: before.objects().map(Object::id).filter(|id| !self.contains(id)).cloned().collect(),
        }
    }
}

fn duplicate(entry: &Entry, winner: &Entry) -> Problem {
    let id = entry.object.id();
    let (line, ..) = winner.source.position(winner.start);
    let message = format!("{id} is written again at {}:{line}", winner.source.name);
    let help = if winner.object == entry.object {
        "remove one of the two"
    } else {
        "remove or rename one of the two; only the later one is used"
    };
    let warning = Diagnostic::warning("duplicate-object", message, help);
    Problem { diagnostic: Diagnostic { object: Some(id.clone()), ..warning }, location: None }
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
