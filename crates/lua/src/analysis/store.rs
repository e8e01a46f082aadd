//! Where the analysis keeps what it knows of values.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use portico_model::Str;

use super::values::{Id, Value, Values};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    Local(Id),
    Global(Str),
    Field(Id, Str),
    /// What a table holds under numbers and computed keys.
    Items(Id),
    Metatable(Id),
    /// What the script adds to a library.
    Member(&'static str, Str),
    /// Those past the named ones are the function's `...`.
    Parameter(Id, usize),
    /// A function's first result.
    Returned(Id),
    /// A file's first result.
    Exports(Id),
}

/// What all walks so far have learnt. It only grows.
#[derive(Default)]
pub(super) struct Store {
    slots: BTreeMap<Slot, Values>,
    /// Built-ins that were put where the analysis cannot follow them.
    pub escaped: BTreeSet<&'static str>,
    /// Built-in globals that the top-level code always replaces.
    pub replaced: BTreeSet<Str>,
    /// The names of all fields that the script gives to tables of its own.
    pub own_fields: BTreeSet<Str>,
    /// Those of them that may hold an object that dies.
    pub object_fields: BTreeSet<Str>,
    /// The tables that modules return.
    pub exported: BTreeSet<Id>,
    /// How many named parameters each function has.
    pub arity: BTreeMap<Id, usize>,
    /// All that the script is seen to do is known, so what is still without a value must come from out of sight.
    pub has_settled: bool,
    /// How many values have been read and written: a measure of time that is the same on every machine.
    pub work: Cell<usize>,
    changes: usize,
    size_when_last_asked: usize,
}

impl Store {
    pub(super) fn get(&self, slot: &Slot) -> Values {
        self.slots.get(slot).inspect(|values| self.count(values)).cloned().unwrap_or_default()
    }

    fn count(&self, values: &Values) {
        self.work.set(self.work.get() + values.len());
    }

    /// Whether anything is assigned to it, be it only `nil`.
    pub(super) fn has(&self, slot: &Slot) -> bool {
        self.slots.contains_key(slot)
    }

    pub(super) fn put(&mut self, slot: Slot, values: &Values) {
        self.count(values);
        self.changes += usize::from(self.slots.entry(slot).or_default().merge(values));
    }

    pub(super) fn escape(&mut self, values: &Values) {
        for value in values.iter() {
            if let Value::Builtin(name) = value {
                self.escaped.insert(name);
            }
        }
    }

    pub(super) fn fields(&self, table: Id) -> impl Iterator<Item = (&Str, &Values)> {
        self.slots.range(Slot::Field(table, Str::default())..).map_while(move |(slot, values)| match slot {
            Slot::Field(owner, key) if *owner == table => Some((key, values)),
            _ => None,
        })
    }

    /// What a table may hold under any key.
    pub(super) fn contents(&self, table: Id) -> Values {
        let mut contents = self.get(&Slot::Items(table));
        for (_, values) in self.fields(table) {
            self.count(values);
            contents.merge(values);
        }
        contents.add(Value::Unseen);
        contents
    }

    /// A parameter that no known call fills may be filled by an unknown one. Returns whether that is news.
    pub(super) fn settle(&mut self) -> bool {
        self.changes += usize::from(!mem::replace(&mut self.has_settled, true));
        for (&function, &arity) in &self.arity {
            for position in 0..arity {
                let values = self.slots.entry(Slot::Parameter(function, position)).or_default();
                self.changes += usize::from(values.is_empty() && values.add(Value::Unknown));
            }
        }
        self.take_changed()
    }

    /// Whether anything was learnt since the last call.
    pub(super) fn take_changed(&mut self) -> bool {
        let sets = [
            self.escaped.len(),
            self.replaced.len(),
            self.own_fields.len(),
            self.object_fields.len(),
            self.exported.len(),
        ];
        let size = self.changes + self.slots.len() + self.arity.len() + sets.iter().sum::<usize>();
        mem::replace(&mut self.size_when_last_asked, size) != size
    }
}
