//! What the analysis knows of values.

use std::collections::BTreeSet;

use portico_model::Str;

use super::trace::Holder;
use crate::api::{self, HANDLE, Phase};

/// A file, local, function or table, by the place at which it is written.
pub(super) type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Unknown,
    /// What may have been put into a table out of sight. Usually there is no such thing.
    Unseen,
    Text(Str),
    /// A string of which only the start is known.
    Prefix(Str),
    Integer(i64),
    /// Derived from the value of this header.
    Header(Str),
    /// Read from a global of this name, which need not exist.
    MaybeMissing(Str),
    /// Read under a name that its owner is not known to have.
    Absent(Owner, Str),
    /// A global or a module that the script is given.
    Builtin(&'static str),
    /// A library, and one of its members.
    Member(&'static str, &'static str),
    /// One of Envoy's objects, by the name of its type.
    Object(&'static str, Phase),
    /// A type of Envoy's, and one of its methods.
    Method(&'static str, &'static str, Phase),
    /// The iterator that `bodyChunks()` returns.
    Chunks(Phase),
    /// The iterator that `pairs` or `ipairs` returns for a table.
    Iterator(Id),
    Function(Id),
    Table(Id),
}

/// Something whose members are all known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Envoy(&'static str),
    Library(&'static str),
    /// One of the script's own, such as a module returns.
    Table(Id),
    Strings,
}

/// Past this many, further constants become `Unknown`, which ends the growth of `s = s .. "x"`.
const MAX_CONSTANTS: usize = 16;
const MAX_DEFINITIONS: usize = 32;

/// The values that something may have, apart from `nil` and `false`.
#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    set: BTreeSet<Value>,
    /// Where an expression has just read them.
    pub holder: Option<Holder>,
}

impl From<Value> for Values {
    fn from(value: Value) -> Self {
        Self::from_iter([value])
    }
}

impl FromIterator<Value> for Values {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self { set: values.into_iter().collect(), holder: None }
    }
}

impl Values {
    pub(super) fn unknown() -> Self {
        Value::Unknown.into()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Value> {
        self.set.iter()
    }

    /// All that it may be, without the marks that only say where it was read.
    pub(super) fn alternatives(&self) -> impl Iterator<Item = &Value> {
        self.iter().filter(|value| !matches!(value, Value::MaybeMissing(_) | Value::Absent(..)))
    }

    /// The alternatives that the script is seen to make.
    pub(super) fn seen(&self) -> impl Iterator<Item = &Value> {
        self.alternatives().filter(|value| **value != Value::Unseen)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Str> {
        self.iter().filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None })
    }

    pub(super) fn headers(&self) -> impl Iterator<Item = &Str> {
        self.iter().filter_map(|value| if let Value::Header(name) = value { Some(name) } else { None })
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = Id> {
        self.iter().filter_map(|value| if let Value::Table(id) = value { Some(*id) } else { None })
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = Id> {
        self.iter().filter_map(|value| if let Value::Function(id) = value { Some(*id) } else { None })
    }

    /// The types of Envoy's objects among them.
    pub(super) fn objects(&self) -> impl Iterator<Item = &'static str> {
        self.iter()
            .filter_map(|value| if let Value::Object(r#type, _) = value { Some(*r#type) } else { None })
    }

    pub(super) fn len(&self) -> usize {
        self.set.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    /// Whether it may be something that the analysis has lost track of.
    pub(super) fn is_open(&self) -> bool {
        self.is_empty() || self.set.contains(&Value::Unknown) || self.set.contains(&Value::Unseen)
    }

    /// Whether it is one of a few strings, each of which it really can be.
    pub(super) fn is_constant(&self) -> bool {
        self.seen().all(|value| matches!(value, Value::Text(_)))
    }

    pub(super) fn is_response_handle(&self) -> bool {
        self.seen().eq([&Value::Object(HANDLE, Phase::Response)])
    }

    /// Whether it may be an object that does not outlive a wait.
    pub(super) fn may_die(&self) -> bool {
        let dies = |name| api::TYPES.iter().any(|r#type| r#type.name == name && !r#type.lives_forever);
        self.objects().any(|name| name != HANDLE && dies(name))
    }

    pub(super) fn held_by(mut self, holder: Holder) -> Self {
        self.holder = Some(holder);
        self
    }

    /// For where unrelated strings meet, as in the result of a helper with several callers.
    pub(super) fn blurred(mut self) -> Self {
        if self.texts().nth(1).is_some() {
            self.add(Value::Unknown);
        }
        self
    }

    /// Returns whether that was news.
    pub(super) fn add(&mut self, value: Value) -> bool {
        let room = match value {
            Value::Builtin(_) | Value::Object(..) | Value::Method(..) | Value::Unseen => usize::MAX,
            Value::Function(_) | Value::Table(_) => MAX_DEFINITIONS,
            _ => MAX_CONSTANTS,
        };
        !self.set.contains(&value)
            && self.set.insert(if self.set.len() < room { value } else { Value::Unknown })
    }

    pub(super) fn merge(&mut self, other: &Self) -> bool {
        other.iter().fold(false, |news, value| (!self.set.contains(value) && self.add(value.clone())) | news)
    }
}
