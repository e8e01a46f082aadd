//! What the analysis knows of values, and where it keeps that.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use portico_model::Str;

use crate::api::Phase;

/// A local, function or table, by the byte at which it is written.
pub(super) type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Unknown,
    Text(Str),
    /// A string of which only the start is known.
    Prefix(Str),
    Integer(i64),
    /// Derived from the value of this header.
    Header(Str),
    /// Read from a global or a method of this name, which need not exist.
    MaybeMissing(Str),
    /// One of [`rules::GLOBALS`](crate::rules::GLOBALS).
    Builtin(&'static str),
    /// One of Envoy's objects, by the name of its type.
    Object(&'static str, Phase),
    Function(Id),
    Table(Id),
}

/// Past this many, further constants become `Unknown`, which ends the growth of `s = s .. "x"`.
const MAX_CONSTANTS: usize = 16;
const MAX_DEFINITIONS: usize = 64;

/// The values that something may have, apart from `nil` and `false`.
#[derive(Clone, Debug, Default)]
pub(super) struct Values(BTreeSet<Value>);

impl From<Value> for Values {
    fn from(value: Value) -> Self {
        Self(BTreeSet::from([value]))
    }
}

impl FromIterator<Value> for Values {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Values {
    pub(super) fn unknown() -> Self {
        Value::Unknown.into()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Value> {
        self.0.iter()
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Str> {
        self.iter().filter_map(|value| match value {
            Value::Text(text) => Some(text),
            _ => None,
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it may be something that the analysis has lost track of.
    pub(super) fn is_open(&self) -> bool {
        self.is_empty() || self.0.contains(&Value::Unknown)
    }

    /// All that it may be, without the marks that only say where it was read.
    pub(super) fn alternatives(&self) -> impl Iterator<Item = &Value> {
        self.iter().filter(|value| !matches!(value, Value::MaybeMissing(_)))
    }

    /// Returns whether that was news.
    pub(super) fn add(&mut self, value: Value) -> bool {
        let room = match value {
            Value::Builtin(_) | Value::Object(..) => usize::MAX,
            Value::Function(_) | Value::Table(_) => MAX_DEFINITIONS,
            _ => MAX_CONSTANTS,
        };
        !self.0.contains(&value) && self.0.insert(if self.0.len() < room { value } else { Value::Unknown })
    }

    pub(super) fn merge(&mut self, other: &Self) -> bool {
        other.iter().fold(false, |news, value| self.add(value.clone()) | news)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    Local(Id),
    Global(Str),
    Field(Id, Str),
    Parameter(Id, usize),
    /// A function's first result.
    Returned(Id),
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
    /// How many named parameters each function has.
    pub arity: BTreeMap<Id, usize>,
    changes: usize,
    size_when_last_asked: usize,
}

impl Store {
    pub(super) fn get(&self, slot: &Slot) -> Values {
        self.slots.get(slot).cloned().unwrap_or_default()
    }

    pub(super) fn put(&mut self, slot: Slot, values: &Values) {
        self.changes += usize::from(self.slots.entry(slot).or_default().merge(values));
    }

    pub(super) fn escape(&mut self, values: &Values) {
        for value in values.iter() {
            if let Value::Builtin(name) = value {
                self.escaped.insert(name);
            }
        }
    }

    pub(super) fn keys(&self, table: Id) -> impl Iterator<Item = &Str> {
        self.slots.range(Slot::Field(table, Str::default())..).map_while(move |(slot, _)| match slot {
            Slot::Field(owner, key) if *owner == table => Some(key),
            _ => None,
        })
    }

    /// A parameter that no known call fills may be filled by an unknown one. Returns whether there was any.
    pub(super) fn open_uncalled(&mut self) -> bool {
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
        let size = self.changes
            + self.escaped.len()
            + self.replaced.len()
            + self.own_fields.len()
            + self.arity.len();
        mem::replace(&mut self.size_when_last_asked, size) != size
    }
}
