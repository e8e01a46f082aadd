//! A parsed value that knows where it was written.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use portico_api::FieldPath;
use rustc_hash::FxHashMap;
use serde_json::{Map, Number, Value};

use crate::limits;
use crate::trail::Trail;

/// Bytes of a file's text.
pub(crate) type Span = Range<usize>;

#[derive(Clone)]
pub(crate) struct Node<'a> {
    pub span: Span,
    pub data: Data<'a>,
}

/// Collections are shared, so an alias copies nothing until the value becomes JSON.
#[derive(Clone)]
pub(crate) enum Data<'a> {
    Null,
    Boolean(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List(Rc<Vec<Node<'a>>>),
    /// In the order written. Of entries with one key, the last counts.
    Map(Rc<Vec<Entry<'a>>>),
}

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Span,
    pub value: Node<'a>,
    /// Brought in by `<<`, and so meant to be overridden.
    pub merged: bool,
}

pub(crate) struct DuplicateKey {
    pub key: String,
    pub field: FieldPath,
    /// Of the later key.
    pub span: Span,
    pub values_differ: bool,
}

impl<'a> Node<'a> {
    pub(crate) fn entries(&self) -> &[Entry<'a>] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    pub(crate) fn items(&self) -> &[Self] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn to_json(&self, trail: &Trail, duplicates: &mut Vec<DuplicateKey>) -> Value {
        match &self.data {
            Data::Null => Value::Null,
            Data::Boolean(value) => Value::Bool(*value),
            Data::Number(number) => Value::Number(number.clone()),
            Data::Text(text) => Value::from(text.as_ref()),
            Data::List(items) => {
                let items = items.iter().enumerate();
                items.map(|(index, item)| item.to_json(&Trail::Index(trail, index), duplicates)).collect()
            }
            Data::Map(entries) => {
                let mut map = Map::new();
                for Entry { key, value, .. } in entries.iter() {
                    map.insert(key.as_ref().to_owned(), value.to_json(&Trail::Field(trail, key), duplicates));
                }
                if map.len() < entries.len() {
                    find_duplicates(entries, trail, duplicates);
                }
                Value::Object(map)
            }
        }
    }

    fn is_written_like(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Null, Data::Null) => true,
            (Data::Boolean(a), Data::Boolean(b)) => a == b,
            (Data::Number(a), Data::Number(b)) => a == b,
            (Data::Text(a), Data::Text(b)) => a == b,
            (Data::List(a), Data::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.is_written_like(b))
            }
            (Data::Map(a), Data::Map(b)) => {
                let alike = |(a, b): (&Entry, &Entry)| a.key == b.key && a.value.is_written_like(&b.value);
                a.len() == b.len() && a.iter().zip(b.iter()).all(alike)
            }
            _ => false,
        }
    }
}

fn find_duplicates(entries: &[Entry], trail: &Trail, duplicates: &mut Vec<DuplicateKey>) {
    let mut seen = FxHashMap::default();
    for entry in entries.iter().filter(|entry| !entry.merged) {
        let Some(earlier) = seen.insert(&entry.key, &entry.value) else { continue };
        let values_differ = !earlier.is_written_like(&entry.value);
        // Harmless repeats must not crowd out one that loses a value.
        if duplicates.len() < limits::PROBLEMS_PER_OBJECT * (1 + usize::from(values_differ)) {
            duplicates.push(DuplicateKey {
                key: entry.key.as_ref().to_owned(),
                field: Trail::Field(trail, &entry.key).path(),
                span: entry.key_span.clone(),
                values_differ,
            });
        }
    }
}
