//! The rules that many schemas share.

use std::hash::Hash;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::format::Format;
use super::{Schema, has, refuse, refuse_at};
use crate::spelling::{likely, quote, quote_all};

impl Schema {
    /// Of text in characters, of a list in items, and of a map in entries.
    pub(crate) fn size(self, allowed: RangeInclusive<usize>) -> Self {
        let (min, max) = allowed.into_inner();
        self.rule(move |value| {
            let (size, what, unit) = match value {
                Value::String(text) => (text.chars().count(), "text", "characters"),
                Value::Array(items) => (items.len(), "list", "items"),
                Value::Object(entries) => (entries.len(), "map", "entries"),
                _ => return Ok(()),
            };
            match size {
                0 if min > 0 => refuse(format!("the {what} is empty"), "fill it in"),
                _ if size < min => {
                    refuse(format!("the {what} is too short"), format!("give it {min} {unit}"))
                }
                _ if size > max => refuse(format!("the {what} has {size} {unit}"), format!("keep to {max}")),
                _ => Ok(()),
            }
        })
    }

    pub(crate) fn at_most(self, size: usize) -> Self {
        self.size(0..=size)
    }

    pub(crate) fn range(self, allowed: RangeInclusive<i64>) -> Self {
        self.rule(move |value| match value.as_i64() {
            Some(number) if allowed.contains(&number) => Ok(()),
            _ => refuse(
                format!("{value} is out of range"),
                format!("use a number from {} to {}", allowed.start(), allowed.end()),
            ),
        })
    }

    pub(crate) fn at_least(self, min: i64) -> Self {
        self.range(min..=i32::MAX.into())
    }

    pub(crate) fn among(self, allowed: Vec<Value>) -> Self {
        self.rule(move |value| {
            if allowed.contains(value) {
                return Ok(());
            }
            let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let words: Vec<_> = allowed.iter().map(word).collect();
            let words = || words.iter().map(String::as_str);
            let help = match value.as_str().and_then(|written| likely(written, words())) {
                Some(meant) => format!("did you mean {}?", quote(meant)),
                None if allowed.len() == 1 => format!("use {}", quote_all(words())),
                None => format!("use one of {}", quote_all(words())),
            };
            refuse(format!("{} is not allowed here", quote(&word(value))), help)
        })
    }

    pub(crate) fn format(self, format: Format) -> Self {
        self.text_rule(move |text| format.check(text))
    }

    /// Of a map.
    pub(crate) fn keys(self, format: Format) -> Self {
        self.rule(move |map| {
            map.as_object().into_iter().flatten().try_for_each(|(key, _)| {
                format.check(key).or_else(|fault| refuse_at(format!("[{key}]"), fault.message, fault.help))
            })
        })
    }

    /// No item of the list repeats.
    pub(crate) fn unique(self) -> Self {
        self.list_rule(|items| match first_repeat(items, Some) {
            Some(index) => refuse_at(format!("[{index}]"), "the list already has this item", "remove one"),
            None => Ok(()),
        })
    }

    /// No two items agree in all of `fields`. Items that lack the first of them are not compared.
    pub(crate) fn unique_by(self, fields: &'static [&'static str]) -> Self {
        self.list_rule(move |items| {
            let key = |item| {
                has(item, fields[0]).then(|| fields.iter().map(|field| &item[field]).collect::<Vec<_>>())
            };
            let Some(index) = first_repeat(items, key) else { return Ok(()) };
            let message = format!("an earlier item has the same {}", quote_all(fields.iter().copied()));
            refuse_at(format!("[{index}].{}", fields[0]), message, "change or remove one of the two")
        })
    }

    /// Each value of the field `tag` goes with one other field, which is set then and only then.
    pub(crate) fn tagged(self, tag: &'static str, variants: Vec<(&'static str, &'static str)>) -> Self {
        self.rule(move |object| {
            variants.iter().try_for_each(|&(word, field)| match (object[tag] == word, has(object, field)) {
                (true, false) => refuse_at(
                    tag,
                    format!("`{tag}: {word}` needs `{field}`"),
                    format!("add `{field}` beside it"),
                ),
                (false, true) => refuse_at(
                    field,
                    format!("`{field}` goes only with `{tag}: {word}`"),
                    format!("change `{tag}`, or remove `{field}`"),
                ),
                _ => Ok(()),
            })
        })
    }
}

fn first_repeat<'a, K: Hash + Eq>(items: &'a [Value], key: impl Fn(&'a Value) -> Option<K>) -> Option<usize> {
    if items.len() < 2 {
        return None;
    }
    let mut seen = FxHashSet::default();
    items.iter().position(|item| key(item).is_some_and(|key| !seen.insert(key)))
}
