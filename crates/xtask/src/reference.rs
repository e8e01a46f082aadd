//! The reference of Portico's CRDs, made from their schemas.

use std::fmt::Write;

use portico_api::crds::{self, NOT_IMPLEMENTED, SPEC};
use portico_api::{Kind, Lacking, Severity};
use serde_json::Value;

const INTRODUCTION: &str = "\
<!-- Generated from the types in crates/api by `cargo xtask codegen`. Do not edit. -->

# CRD reference

All kinds are in `gateway.portico.dev/v1alpha1`, and the fields below `spec`. A field in **bold** is required where its
parent is set. A duration is written as `1m30s` or `500ms`, and a size as `512` or `10Mi`. [Policies](policies.md) has
the rules that they share.
";

pub(crate) fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (kind, crd) in Kind::ALL.iter().filter_map(|&kind| Some((kind, crds::of(kind)?))) {
        let spec = crd.pointer(SPEC).unwrap_or(&crd);
        writeln!(page, "\n## {kind}\n\n{}\n\n| Field | Type | |\n|---|---|---|", description(spec)).ok();
        rows(&mut page, spec, "");
        for (severity, effect) in
            [(Severity::Error, "that sets one is refused"), (Severity::Warning, "is served without them")]
        {
            let lacking = Lacking::all(kind).filter(|field| field.severity == severity).map(Lacking::path);
            let names = Vec::from_iter(
                lacking.map(|(parents, name)| format!("`{}`", [&parents[..], &[name]].concat().join("."))),
            );
            if !names.is_empty() {
                writeln!(
                    page,
                    "\nPortico lacks these fields of Envoy Gateway's, and an object {effect}: {}.",
                    names.join(", ")
                )
                .ok();
            }
        }
    }
    page
}

fn rows(page: &mut String, object: &Value, prefix: &str) {
    let fields = object["properties"].as_object().into_iter().flatten();
    for (name, field) in fields.filter(|(_, field)| field["description"] != NOT_IMPLEMENTED) {
        let is_required =
            object["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let (path, mark) = (format!("{prefix}{name}"), if is_required { "**" } else { "" });
        writeln!(
            page,
            "| {mark}`{path}`{mark} | {} | {} |",
            type_of(field),
            description(field).replace('|', r"\|")
        )
        .ok();
        rows(page, field, &format!("{path}."));
        rows(page, &field["items"], &format!("{path}[]."));
        rows(page, &field["additionalProperties"], &format!("{path}.*."));
    }
}

fn type_of(schema: &Value) -> String {
    let word = |value: &Value| {
        value.as_str().map_or_else(
            || format!("`{value}`"),
            |it| format!("`{}`", if it.is_empty() { "\"\"" } else { it }),
        )
    };
    let name = match (schema["type"].as_str(), schema["enum"].as_array()) {
        (Some("integer"), Some(numbers)) if numbers.len() > 8 => "status".into(),
        (_, Some(words)) => Vec::from_iter(words.iter().map(word)).join(", "),
        (Some("array"), _) => format!("list of {}", type_of(&schema["items"])),
        (Some("object"), _) if schema["additionalProperties"].is_object() => {
            format!("map of {}", type_of(&schema["additionalProperties"]))
        }
        (Some("string"), _) if schema["pattern"].as_str().is_some_and(|it| it.contains("(h|m|s|ms)")) => {
            "duration".into()
        }
        (Some(name), _) => name.into(),
        _ if schema["x-kubernetes-int-or-string"] == true => "integer or string".into(),
        _ => "any".into(),
    };
    schema
        .get("default")
        .filter(|it| **it != false)
        .map_or(name.clone(), |default| format!("{name}; default {}", word(default)))
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}
