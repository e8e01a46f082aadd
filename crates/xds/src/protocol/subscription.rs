//! The names that a proxy asks for.

use std::collections::BTreeSet;

use imbl::ordmap::DiffItem;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::Interest;
use crate::ResourceType;
use crate::snapshot::Table;

const WILDCARD: &str = "*";

/// A proxy names nearly every load assignment there is, so the names are kept as those of a shared
/// table, give or take a few.
#[derive(Default)]
pub(super) struct Subscription {
    open: bool,
    wildcard: bool,
    /// The wildcard comes from never having named anything, and so outlasts a further empty list.
    implied: bool,
    baseline: Table,
    /// Named and not in `baseline`, or the reverse.
    exceptions: BTreeSet<SmolStr>,
}

#[derive(Default)]
pub(super) struct Change {
    pub(super) gained: BTreeSet<SmolStr>,
    /// Covered before and after, but to be answered again.
    pub(super) repeated: Vec<SmolStr>,
    pub(super) lost: Vec<SmolStr>,
}

impl Subscription {
    /// Whether any request has come.
    pub(super) fn is_open(&self) -> bool {
        self.open
    }

    pub(super) fn covers(&self, name: &str) -> bool {
        self.wildcard || self.is_named(name)
    }

    /// At least this many of the names are in no table.
    pub(super) fn excess(&self) -> usize {
        self.exceptions.len().saturating_sub(self.baseline.len())
    }

    /// Moves the baseline along, which changes no name.
    pub(super) fn rebase(&mut self, table: &Table) {
        if !self.open || self.wildcard {
            return;
        }
        let before = std::mem::replace(&mut self.baseline, table.clone());
        for item in before.diff(table) {
            if let DiffItem::Add(name, _) | DiffItem::Remove(name, _) = item {
                self.toggle(name);
            }
        }
    }

    /// `known` is every name that a wildcard stands for.
    pub(super) fn update<'a>(
        &mut self,
        r#type: ResourceType,
        interest: &Interest,
        known: impl Iterator<Item = &'a SmolStr>,
    ) -> Change {
        let first = !std::mem::replace(&mut self.open, true);
        let has_wildcard = |names: &[SmolStr]| names.iter().any(|it| it == WILDCARD);
        let mut change = Change::default();
        let wildcard = match interest {
            Interest::Delta { subscribe, unsubscribe, .. } => {
                unsubscribe.iter().for_each(|name| self.unsubscribe(name, &mut change));
                for name in subscribe.iter().filter(|it| *it != WILDCARD) {
                    if self.covers(name) {
                        change.repeated.push(name.clone());
                    }
                    self.subscribe(name, &mut change);
                }
                has_wildcard(subscribe)
                    || (first && subscribe.is_empty())
                    || (self.wildcard && !has_wildcard(unsubscribe))
            }
            Interest::StateOfTheWorld { names, .. } => {
                self.replace(names, &mut change);
                self.implied = names.is_empty() && (first || self.implied);
                self.implied || has_wildcard(names)
            }
        };
        let wildcard = wildcard && r#type.is_listed_whole();
        if wildcard != std::mem::replace(&mut self.wildcard, wildcard) {
            let unnamed = known.filter(|name| !self.is_named(name)).cloned();
            if wildcard { change.gained.extend(unnamed) } else { change.lost.extend(unnamed) }
        }
        change
    }

    fn replace(&mut self, names: &[SmolStr], change: &mut Change) {
        let wanted: FxHashSet<&SmolStr> = names.iter().filter(|it| *it != WILDCARD).collect();
        let present = self.baseline.keys().chain(&self.exceptions);
        let unwanted: Vec<SmolStr> = present.filter(|it| !wanted.contains(it)).cloned().collect();
        unwanted.iter().for_each(|name| self.unsubscribe(name, change));
        wanted.iter().for_each(|name| self.subscribe(name, change));
    }

    fn subscribe(&mut self, name: &SmolStr, change: &mut Change) {
        if !self.is_named(name) {
            self.toggle(name);
            if !self.wildcard {
                change.gained.insert(name.clone());
            }
        }
    }

    fn unsubscribe(&mut self, name: &SmolStr, change: &mut Change) {
        if self.is_named(name) {
            self.toggle(name);
            // Under a wildcard the proxy cannot tell whether to keep the resource until it hears again.
            if self.wildcard { &mut change.repeated } else { &mut change.lost }.push(name.clone());
        }
    }

    fn is_named(&self, name: &str) -> bool {
        self.baseline.contains_key(name) != self.exceptions.contains(name)
    }

    fn toggle(&mut self, name: &SmolStr) {
        if !self.exceptions.remove(name) {
            self.exceptions.insert(name.clone());
        }
    }
}
