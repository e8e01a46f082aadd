//! Small pieces of manifests.

use std::time::Duration;

use portico_api::{Kind, Name, Str};
use portico_model::HeaderChanges;
use serde_json::{Value, json};

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(crate) fn name_of(document: &Value) -> Name {
    let is_namespaced = Kind::named(text(&document["kind"])).is_none_or(Kind::is_namespaced);
    let namespace =
        document["metadata"]["namespace"].as_str().filter(|it| !it.is_empty()).unwrap_or("default");
    Name::new(if is_namespaced { namespace } else { "" }, text(&document["metadata"]["name"]))
}

/// Without nulls and empty lists, so that optional fields can be written in place.
pub(crate) fn pruned(value: Value) -> Value {
    let is_set = |value: &Value| !value.is_null() && value.as_array().is_none_or(|it| !it.is_empty());
    match value {
        Value::Object(fields) => Value::Object(
            fields.into_iter().map(|(key, it)| (key, pruned(it))).filter(|(_, it)| is_set(it)).collect(),
        ),
        Value::Array(items) => items.into_iter().map(pruned).filter(is_set).collect(),
        other => other,
    }
}

/// Null in place of an object that sets nothing.
pub(crate) fn unless_empty(value: Value) -> Value {
    Some(pruned(value))
        .filter(|it| it.as_object().is_none_or(|fields| !fields.is_empty()))
        .unwrap_or_default()
}

/// As an object of namespace `from` names it.
pub(crate) fn reference(name: &Name, from: &Str) -> Value {
    pruned(json!({"name": name.name, "namespace": (name.namespace != *from).then_some(&name.namespace)}))
}

pub(crate) fn target(kind: Kind, name: &str, section: Option<&str>) -> Value {
    pruned(json!({"group": kind.group(), "kind": kind, "name": name, "sectionName": section}))
}

/// Gateway API allows five digits for each unit.
pub(crate) fn duration(length: Duration) -> String {
    match length.as_secs() {
        0 if !length.is_zero() => format!("{}ms", length.as_millis().max(1)),
        seconds @ 3600.. if seconds % 3600 == 0 || seconds > 99_999 * 60 => {
            format!("{}h", (seconds / 3600).min(99_999))
        }
        seconds @ 100_000.. => format!("{}m", seconds.div_ceil(60)),
        seconds => format!("{seconds}s"),
    }
}

pub(crate) fn size(bytes: u64) -> Value {
    let units = [(1 << 30, "Gi"), (1 << 20, "Mi"), (1 << 10, "Ki")];
    let unit = units.into_iter().find(|(unit, _)| bytes > 0 && bytes.is_multiple_of(*unit));
    unit.map_or(bytes.into(), |(unit, name)| format!("{}{name}", bytes / unit).into())
}

pub(crate) fn header_changes(changes: &HeaderChanges) -> Value {
    let list = |all: &[(Str, Str)]| {
        Value::from_iter(all.iter().map(|(name, it)| json!({"name": name, "value": it})))
    };
    unless_empty(json!({"set": list(&changes.set), "add": list(&changes.add), "remove": changes.remove}))
}

/// A later change of a header takes the place of an earlier one. An empty value removes it.
pub(crate) fn set_header(changes: &mut HeaderChanges, name: &str, value: &str) {
    changes.set.retain(|(it, _)| !it.eq_ignore_ascii_case(name));
    changes.remove.retain(|it| !it.eq_ignore_ascii_case(name));
    match value {
        "" => changes.remove.push(name.into()),
        _ => changes.set.push((name.into(), value.into())),
    }
}

/// Its runs of letters and digits, joined by dashes.
pub(crate) fn slug(text: &str) -> String {
    let words =
        Vec::from_iter(text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()));
    let joined = words.join("-").to_ascii_lowercase();
    joined[..joined.len().min(200)].trim_end_matches('-').to_owned()
}

/// `wanted`, or else the first of `wanted-2` and so on that is free.
pub(crate) fn free_name(wanted: &str, is_free: impl Fn(&str) -> bool) -> String {
    let stem = wanted[..wanted.floor_char_boundary(245)].trim_end_matches(['-', '.']);
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    let first = if wanted.len() <= 253 { wanted } else { stem };
    [first.to_owned()].into_iter().chain(numbered).find(|name| is_free(name)).unwrap_or_default()
}
