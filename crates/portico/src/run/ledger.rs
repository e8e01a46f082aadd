//! Which diagnostics stand, so that each is told once when it arises and once when it clears.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use portico_api::{Diagnostic, ObjectId};
use portico_manifest::{Manifests, Problem};

use super::console::Console;
use crate::diagnostics;
use crate::output::count;

const MOST_CLEARED_LISTED: usize = 10;

/// With its file where it names no object, since two files can have the same syntax error.
type Entry = (Diagnostic, Option<Arc<str>>);

#[derive(Default)]
pub(super) struct Ledger {
    of_reader: BTreeSet<Entry>,
    of_compiler: BTreeMap<ObjectId, BTreeSet<Diagnostic>>,
}

impl Ledger {
    pub(super) fn update_from_reader(&mut self, manifests: &Manifests, console: Console) {
        let arisen = manifests.problems().filter(|problem| !self.of_reader.contains(&entry(problem)));
        let arisen = arisen.cloned().collect();
        let before = std::mem::replace(&mut self.of_reader, manifests.problems().map(entry).collect());
        tell_cleared(&before.difference(&self.of_reader).cloned().collect(), console);
        console.problems(arisen);
    }

    /// Takes all that the compiler now says of each of some objects.
    pub(super) fn update_from_compiler(
        &mut self,
        reports: impl Iterator<Item = (ObjectId, BTreeSet<Diagnostic>)>,
        manifests: &Manifests,
        console: Console,
    ) {
        let (mut arisen, mut cleared) = (Vec::new(), BTreeSet::new());
        for (id, mut now) in reports {
            // The compiler repeats why the reader refused a guard.
            now.retain(|diagnostic| !self.of_reader.contains(&(diagnostic.clone(), None)));
            let before = self.of_compiler.remove(&id).unwrap_or_default();
            arisen.extend(now.difference(&before).cloned());
            cleared.extend(before.difference(&now).map(|diagnostic| (diagnostic.clone(), None)));
            if !now.is_empty() {
                self.of_compiler.insert(id, now);
            }
        }
        tell_cleared(&cleared, console);
        console.problems(diagnostics::of_compiler(manifests, arisen));
    }
}

fn entry(Problem { diagnostic, location }: &Problem) -> Entry {
    let file = location.as_ref().filter(|_| diagnostic.object.is_none()).map(|at| at.file.clone());
    (diagnostic.clone(), file)
}

fn tell_cleared(cleared: &BTreeSet<Entry>, console: Console) {
    if cleared.len() > MOST_CLEARED_LISTED {
        return console.say(&format!("Cleared: {}", count(cleared.len(), "diagnostic")));
    }
    for (Diagnostic { code, object, .. }, file) in cleared {
        let subject = object.as_ref().map(ToString::to_string).or(file.as_deref().map(Into::into));
        console.say(&format!("Cleared: {code} in {}", subject.as_deref().unwrap_or("the input")));
    }
}
