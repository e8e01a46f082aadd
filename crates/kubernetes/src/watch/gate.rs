//! Holds an object back until the Secrets and ConfigMaps that it refers to have been fetched.
//!
//! The compiler would otherwise take them for missing: status would flap, and routes would close.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use portico_api::{Kind, Object, ObjectId};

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
    /// The objects that have been held for it. Some may have been superseded since.
    waiting: BTreeSet<ObjectId>,
}

impl Gate {
    pub(super) fn offer(&mut self, change: Change) {
        let references = change.object.as_ref().map(Object::references).unwrap_or_default();
        for id in &references {
            let referent = self.referents.entry(id.clone()).or_insert_with(|| {
                self.due.insert(id.clone());
                Referent::default()
            });
            referent.referrers += 1;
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
        let Some(referent) = self.referents.get_mut(change.id()) else { return };
        referent.is_known = true;
        self.output.insert(change.id().clone(), change);
        for id in std::mem::take(&mut referent.waiting) {
            if let Entry::Occupied(held) = self.held.entry(id)
                && all_known(&self.referents, &held.get().1)
            {
                let (change, references) = held.remove();
                self.pass(change, references);
            }
        }
    }

    pub(super) fn fetch_failed(&mut self, id: ObjectId) {
        self.fetching.remove(&id);
        self.touch(id);
    }

    pub(super) fn holds_guard(&self) -> bool {
        self.held.keys().any(|id| id.kind.is_guard())
    }

    /// Lets guards go on without their scripts. They then close their targets, which are open while they wait.
    pub(super) fn pass_guards(&mut self) {
        for (_, (change, references)) in self.held.extract_if(|id, _| id.kind.is_guard()).collect::<Vec<_>>()
        {
            self.pass(change, references);
        }
    }

    pub(super) fn holds_nothing(&self) -> bool {
        self.held.is_empty()
    }

    /// A route waits with the guards of its namespace, or it could overtake its own and be served without it.
    pub(super) fn take_output(&mut self) -> impl ExactSizeIterator<Item = Change> + use<> {
        let guards = self.held.keys().filter(|id| id.kind.is_guard());
        let waiting: BTreeSet<_> = guards.map(ObjectId::namespace).collect();
        let may_go = |id: &ObjectId, _: &mut Change| {
            id.kind == Kind::EndpointSlice || !waiting.contains(id.namespace())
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
        self.output.insert(id, change);
    }

    fn let_go(&mut self, references: BTreeSet<ObjectId>) {
        for id in references {
            let Some(referent) = self.referents.get_mut(&id) else { continue };
            referent.referrers -= 1;
            if referent.referrers == 0 {
                self.referents.remove(&id);
                self.due.remove(&id);
                self.output.insert(id.clone(), Change::gone(id));
            }
        }
    }
}

fn all_known(referents: &HashMap<ObjectId, Referent>, references: &BTreeSet<ObjectId>) -> bool {
    references.iter().all(|id| referents.get(id).is_some_and(|referent| referent.is_known))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::api::Served;

    fn id(kind: Kind, name: &str) -> ObjectId {
        ObjectId::new(kind, "shop", name)
    }

    fn object(kind: Kind, name: &str, spec: Value) -> Change {
        let document = json!({"metadata": {"name": name, "namespace": "shop"}, "spec": spec});
        let raw = serde_json::value::to_raw_value(&document).expect("a value is JSON");
        Change::decode(&Served::preferred(kind), id(kind, name), &raw, "portico")
    }

    fn gateway(secret: &str) -> Change {
        let tls = json!({"certificateRefs": [{"name": secret}]});
        let listener = json!({"name": "https", "port": 443, "protocol": "HTTPS", "tls": tls});
        object(Kind::Gateway, "edge", json!({"listeners": [listener]}))
    }

    fn fetch(gate: &mut Gate) {
        while let Some(id) = gate.next_fetch() {
            gate.fetched(object(id.kind, &id.name.name, Value::Null));
        }
    }

    fn output(gate: &mut Gate) -> Vec<String> {
        let sign = |change: &Change| if change.object.is_some() { '+' } else { '-' };
        gate.take_output().map(|change| format!("{}{}", sign(&change), change.id().name.name)).collect()
    }

    #[test]
    fn a_referrer_waits_for_its_secret_and_holds_up_no_other() {
        let mut gate = Gate::default();
        gate.offer(gateway("old"));
        gate.offer(object(Kind::Service, "cart", Value::Null));
        assert_eq!(output(&mut gate), ["+cart"]);
        fetch(&mut gate);
        assert_eq!(output(&mut gate), ["+edge", "+old"]);

        gate.offer(gateway("new"));
        assert!(output(&mut gate).is_empty());
        fetch(&mut gate);
        assert_eq!(output(&mut gate), ["+edge", "+new", "-old"]);
    }

    #[test]
    fn a_route_does_not_overtake_a_guard() {
        let mut gate = Gate::default();
        let script = json!({"type": "ValueRef", "valueRef": {"kind": "ConfigMap", "name": "script"}});
        gate.offer(object(Kind::EnvoyExtensionPolicy, "guard", json!({"lua": [script]})));
        gate.offer(object(Kind::HttpRoute, "admin", Value::Null));
        assert!(output(&mut gate).is_empty());
        fetch(&mut gate);
        assert_eq!(output(&mut gate), ["+admin", "+script", "+guard"]);
    }

    #[test]
    fn only_what_is_referred_to_is_fetched() {
        let mut gate = Gate::default();
        gate.offer(gateway("key"));
        gate.offer(Change::gone(id(Kind::Gateway, "edge")));
        gate.touch(id(Kind::Secret, "key"));
        gate.touch_all(Kind::Secret);
        assert_eq!(gate.next_fetch(), None);
        assert!(gate.holds_nothing() && gate.referents.is_empty());
    }

    #[test]
    fn a_secret_that_changes_during_its_fetch_is_fetched_again_afterwards() {
        let (mut gate, key) = (Gate::default(), id(Kind::Secret, "key"));
        gate.offer(gateway("key"));
        assert_eq!(gate.next_fetch(), Some(key.clone()));
        gate.touch(key.clone());
        assert_eq!(gate.next_fetch(), None);
        gate.fetched(Change::gone(key.clone()));
        assert_eq!(output(&mut gate), ["+edge", "-key"]);
        assert_eq!(gate.next_fetch(), Some(key));
    }

    #[test]
    fn only_guards_go_on_without_what_they_refer_to() {
        let mut gate = Gate::default();
        let script = json!({"type": "ValueRef", "valueRef": {"kind": "ConfigMap", "name": "script"}});
        gate.offer(object(Kind::EnvoyExtensionPolicy, "guard", json!({"lua": [script]})));
        gate.offer(gateway("key"));
        assert!(gate.holds_guard());
        gate.pass_guards();
        assert_eq!(output(&mut gate), ["+guard"]);
        fetch(&mut gate);
        assert_eq!(output(&mut gate), ["+edge", "+key", "+script"]);
    }
}
