//! Holds an object back until the Secrets and ConfigMaps that it refers to have been fetched.
//!
//! The compiler would otherwise take them for missing: status would flap, and routes would close.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use portico_api::{Kind, Object, ObjectId, ingress};

use super::decode::Change;

#[derive(Default)]
pub(super) struct Gate {
    /// What the objects that have passed refer to.
    passed: HashMap<ObjectId, BTreeSet<ObjectId>>,
    held: HashMap<ObjectId, (Change, BTreeSet<ObjectId>)>,
    referents: HashMap<ObjectId, Referent>,
    /// Referents to fetch, and those being fetched. One that changes meanwhile is in both.
    due: BTreeSet<ObjectId>,
    fetching: BTreeSet<ObjectId>,
    /// The latest of each object.
    output: BTreeMap<ObjectId, Change>,
}

#[derive(Default)]
struct Referent {
    /// Passed and held ones count apart.
    referrers: usize,
    is_known: bool,
    /// An IngressClass's ConfigMap. Only of such are the references followed, so that no others can make a chain.
    is_settings: bool,
    /// The objects that have been held for it. Some may have been superseded since.
    waiting: BTreeSet<ObjectId>,
}

impl Gate {
    pub(super) fn offer(&mut self, change: Change) {
        let references = change.object.as_ref().map(Object::references).unwrap_or_default();
        self.admit(change, references);
    }

    fn admit(&mut self, change: Change, references: BTreeSet<ObjectId>) {
        let is_class = matches!(change.id().kind, Kind::IngressClass | Kind::IngressClassParameters);
        for id in &references {
            let referent = self.referents.entry(id.clone()).or_insert_with(|| {
                self.due.insert(id.clone());
                Referent::default()
            });
            referent.referrers += 1;
            if is_class && id.kind == Kind::ConfigMap && !std::mem::replace(&mut referent.is_settings, true) {
                self.due.insert(id.clone());
            }
            if !referent.is_known {
                referent.waiting.insert(change.id().clone());
            }
        }
        if let Some((_, superseded)) = self.held.remove(change.id()) {
            self.let_go(superseded);
        }
        if all_known(&self.referents, &references) {
            self.pass(change, references);
        } else {
            self.held.insert(change.id().clone(), (change, references));
        }
    }

    pub(super) fn touch(&mut self, id: ObjectId) {
        if self.referents.contains_key(&id) {
            self.due.insert(id);
        }
    }

    pub(super) fn touch_all(&mut self, kind: Kind) {
        self.due.extend(self.referents.keys().filter(|id| id.kind == kind).cloned());
    }

    /// An object has one fetch at a time, so that answers cannot overtake each other.
    pub(super) fn next_fetch(&mut self) -> Option<ObjectId> {
        let id = self.due.difference(&self.fetching).next()?.clone();
        self.due.remove(&id);
        self.fetching.insert(id.clone());
        Some(id)
    }

    pub(super) fn fetched(&mut self, change: Change) {
        self.fetching.remove(change.id());
        let Some(referent) = self.referents.get(change.id()) else { return };
        let settings = change.object.as_ref().filter(|_| referent.is_settings);
        let mut references = settings.map(Object::references).unwrap_or_default();
        // Those are kept for their own classes, and two of them must not wait for each other.
        references.retain(|id| !self.referents.get(id).is_some_and(|other| other.is_settings));
        self.admit(change, references);
    }

    pub(super) fn fetch_failed(&mut self, id: ObjectId) {
        self.fetching.remove(&id);
        self.touch(id);
    }

    pub(super) fn holds_guard(&self) -> bool {
        self.held.values().any(|(change, _)| is_guard(change))
    }

    /// Lets guards go on without their scripts. They then close their targets, which are open while they wait.
    pub(super) fn pass_guards(&mut self) {
        let guards: Vec<_> = self.held.extract_if(|_, (change, _)| is_guard(change)).collect();
        for (_, (change, references)) in guards {
            self.pass(change, references);
        }
    }

    pub(super) fn holds_nothing(&self) -> bool {
        self.held.is_empty()
    }

    /// A route waits with the guards of its namespace, or it could overtake its own and be served without it.
    /// So does an IngressClass wait for parameters.
    pub(super) fn take_output(&mut self) -> impl ExactSizeIterator<Item = Change> + use<> {
        let guards = self.held.iter().filter(|(_, (change, _))| is_guard(change));
        let waiting: BTreeSet<_> = guards.map(|(id, _)| id.namespace()).collect();
        let holds_parameters = self.held.keys().any(|id| id.kind == Kind::IngressClassParameters);
        let may_go = |id: &ObjectId, _: &mut Change| match id.kind {
            Kind::EndpointSlice => true,
            Kind::IngressClass => !holds_parameters,
            _ => !waiting.contains(id.namespace()),
        };
        self.output.extract_if(.., may_go).map(|(_, change)| change).collect::<Vec<_>>().into_iter()
    }

    fn pass(&mut self, change: Change, references: BTreeSet<ObjectId>) {
        let id = change.id().clone();
        let before = if references.is_empty() {
            self.passed.remove(&id)
        } else {
            self.passed.insert(id.clone(), references)
        };
        self.let_go(before.unwrap_or_default());
        self.output.insert(id.clone(), change);

        let Some(referent) = self.referents.get_mut(&id) else { return };
        referent.is_known = true;
        for id in std::mem::take(&mut referent.waiting) {
            if let Entry::Occupied(held) = self.held.entry(id)
                && all_known(&self.referents, &held.get().1)
            {
                let (change, references) = held.remove();
                self.pass(change, references);
            }
        }
    }

    fn let_go(&mut self, references: BTreeSet<ObjectId>) {
        for id in references {
            let Some(referent) = self.referents.get_mut(&id) else { continue };
            referent.referrers -= 1;
            if referent.referrers == 0 {
                self.referents.remove(&id);
                self.due.remove(&id);
                let held = self.held.remove(&id).map(|(_, references)| references);
                for references in held.into_iter().chain(self.passed.remove(&id)) {
                    self.let_go(references);
                }
                self.output.insert(id.clone(), Change::gone(id));
            }
        }
    }
}

fn is_guard(change: &Change) -> bool {
    match &change.object {
        Some(Object::Ingress(it)) => {
            it.spec.annotations.iter().any(|(key, _)| ingress::looks_protective(key))
        }
        _ => change.id().kind.is_guard(),
    }
}

fn all_known(referents: &HashMap<ObjectId, Referent>, references: &BTreeSet<ObjectId>) -> bool {
    references.iter().all(|id| referents.get(id).is_some_and(|referent| referent.is_known))
}

#[cfg(test)]
mod tests;
