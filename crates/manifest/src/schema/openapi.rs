//! Makes a schema of one of Portico's own CRDs, so that files and clusters are held to the same rules.

use std::sync::LazyLock;

use kube_cel::{CompiledSchema, Validator, compile_schema};
use regex::Regex;
use serde_json::{Value, json};

use super::{Schema, Verdict, any, boolean, items, list, long_integer, map, object, refuse, refuse_at, text};
use crate::spelling::quote;

pub(crate) fn convert(openapi: &Value) -> Schema {
    let rules = compile_schema(openapi);
    structure(openapi).rule(move |value| run_cel(&rules, value))
}

/// Panics on a keyword that it does not know, which would otherwise go unchecked in files.
fn structure(openapi: &Value) -> Schema {
    let size = |limit: &Value| limit.as_u64().expect("a size is a whole number") as usize;
    let bound = |limit: &Value| limit.as_f64().expect("a bound is a number") as i64;
    let keywords = openapi.as_object().into_iter().flatten();
    keywords.fold(shape(openapi), |schema, (keyword, argument)| match keyword.as_str() {
        "default" => schema.default(argument.clone()),
        "enum" => schema.among(items(argument).iter().filter(|word| !word.is_null()).cloned().collect()),
        "minLength" | "minItems" | "minProperties" => schema.size(size(argument)..=usize::MAX),
        "maxLength" | "maxItems" | "maxProperties" => schema.at_most(size(argument)),
        "minimum" => schema.range(bound(argument)..=i64::MAX),
        "maximum" => schema.range(i64::MIN..=bound(argument)),
        "pattern" => with_pattern(schema, argument.as_str().unwrap_or_default()),
        "x-kubernetes-list-map-keys" if *argument == json!(["name"]) => schema.unique_by(&["name"]),
        "x-kubernetes-list-type" if argument == "map" => schema,
        // The width of a Rust number, which decoding checks.
        "format" if openapi["type"] == "integer" || openapi["type"] == "number" => schema,
        "type"
        | "properties"
        | "required"
        | "items"
        | "additionalProperties"
        | "nullable"
        | "description"
        | "x-kubernetes-int-or-string"
        | "x-kubernetes-preserve-unknown-fields"
        | "x-kubernetes-validations" => schema,
        other => panic!("a CRD of Portico's uses `{other}`, which is not checked in files"),
    })
}

fn shape(openapi: &Value) -> Schema {
    match (openapi["type"].as_str(), &openapi["properties"]) {
        (Some("boolean"), _) => boolean(),
        (Some("integer"), _) => long_integer(),
        (Some("string"), _) => text(),
        (Some("array"), _) => list(structure(&openapi["items"])),
        (Some("object"), Value::Object(fields)) => object(fields.iter().map(|(name, field)| {
            let required = items(&openapi["required"]).iter().any(|required| required == name);
            (name.as_str(), Schema { required, ..structure(field) })
        })),
        (Some("object"), _) => map(structure(&openapi["additionalProperties"])),
        _ => any(),
    }
}

fn with_pattern(schema: Schema, pattern: &str) -> Schema {
    let pattern = Regex::new(pattern).expect("the patterns of Portico's CRDs are valid");
    schema.text_rule(move |text| {
        if pattern.is_match(text) {
            return Ok(());
        }
        refuse(format!("{} has the wrong form", quote(text)), format!("make it match `{pattern}`"))
    })
}

fn run_cel(rules: &CompiledSchema, value: &Value) -> Verdict {
    static VALIDATOR: LazyLock<Validator> = LazyLock::new(Validator::new);
    let Err(errors) = VALIDATOR.validate_compiled(rules, value, None) else { return Ok(()) };
    errors.as_slice().iter().try_for_each(|error| {
        let (message, help) = error.message.split_once("; ").unwrap_or((&error.message, "correct the field"));
        refuse_at(error.field_path.trim_start_matches('.'), message, help)
    })
}
