//! Holds a value to a schema, in the API server's order: prune nulls, fill in defaults, validate.

use portico_api::{Diagnostic, FieldPath, Lacking, Str};
use serde_json::{Map, Value};

use super::{Fault, Schema, Shape};
use crate::limits;
use crate::spelling::{likely, quote, quote_all};
use crate::trail::Trail;

impl Schema {
    /// Leaves `value` as the API server would store it. Misspelt fields are given their likely names, so that
    /// the targets of a refused guard can still be made out.
    pub(crate) fn check(&self, value: &mut Value) -> Vec<Diagnostic> {
        let mut check = Check::default();
        check.value(self, value, &Trail::Root);
        check.found
    }
}

#[derive(Default)]
struct Check {
    found: Vec<Diagnostic>,
    errors: usize,
}

impl Check {
    fn value(&mut self, schema: &Schema, value: &mut Value, trail: &Trail) {
        let errors_before = self.errors;
        match (&schema.shape, &mut *value) {
            (Shape::Any, _) | (Shape::Boolean, Value::Bool(_)) | (Shape::Text, Value::String(_)) => {}
            (Shape::Integer, Value::Number(number)) if number.is_i64() => {}
            (Shape::List(item), Value::Array(items)) => {
                for (index, value) in items.iter_mut().enumerate() {
                    self.value(item, value, &Trail::Index(trail, index));
                }
            }
            (Shape::Map(entry), Value::Object(entries)) => {
                entries.retain(|_, value| !value.is_null() || matches!(entry.shape, Shape::Any));
                for (key, value) in entries {
                    self.value(entry, value, &Trail::Key(trail, key));
                }
            }
            (Shape::Object(fields), Value::Object(entries)) => self.object(fields, entries, trail),
            (Shape::Unsupported(severity), value) => {
                if schema.default.as_ref() != Some(value) && !value.as_array().is_some_and(Vec::is_empty) {
                    self.report(trail.path(), Lacking::diagnostic(trail.path(), *severity));
                }
            }
            (shape, value) => self.report(trail.path(), wrong_type(shape, value)),
        }
        // A rule that saw a mistake further down would only echo it.
        if self.errors == errors_before
            && let Err(fault) = schema.rules.iter().try_for_each(|rule| rule(value))
        {
            let Fault { below, message, help } = *fault;
            let field = match below.as_str() {
                "" => trail.path(),
                item if item.starts_with('[') => FieldPath::new(format!("{}{item}", trail.path())),
                field => trail.path().field(field),
            };
            self.report(field, Diagnostic::error("invalid-value", message, help));
        }
    }

    fn object(&mut self, fields: &[(Str, Schema)], entries: &mut Map<String, Value>, trail: &Trail) {
        let mut unknown = Vec::new();
        entries.retain(|key, value| {
            let Some((_, field)) = fields.iter().find(|(name, _)| name == key) else {
                unknown.push((key.clone(), value.take()));
                return false;
            };
            let is_unset = value.is_null() || (field.zero_is_unset && (*value == "" || *value == 0));
            if !is_unset {
                self.value(field, value, &Trail::Field(trail, key));
            }
            !is_unset
        });
        for (key, value) in unknown {
            let names = || fields.iter().map(|(name, _)| name.as_str());
            let help = match likely(&key, names()) {
                Some(meant) => {
                    entries.entry(meant).or_insert(value);
                    format!("did you mean `{meant}`?")
                }
                None => {
                    let supported =
                        fields.iter().filter(|(_, field)| !matches!(field.shape, Shape::Unsupported(_)));
                    let names = quote_all(supported.map(|(name, _)| name.as_str()));
                    format!("check its indentation, or remove it; the fields here are {names}")
                }
            };
            let unknown = Diagnostic::error("unknown-field", format!("unknown field {}", quote(&key)), help);
            self.report(Trail::Field(trail, &key).path(), unknown);
        }
        for (name, field) in fields.iter().filter(|(_, field)| field.required || field.default.is_some()) {
            if entries.contains_key(name.as_str()) || matches!(field.shape, Shape::Unsupported(_)) {
                continue;
            }
            let trail = Trail::Field(trail, name);
            if let Some(mut value) = field.default.clone() {
                // A default gets the defaults of its own fields.
                if value.is_object() || value.is_array() {
                    self.value(field, &mut value, &trail);
                }
                entries.insert(name.as_str().to_owned(), value);
            } else {
                let (message, help) = (format!("`{name}` is missing"), format!("add `{name}`"));
                self.report(trail.path(), Diagnostic::error("missing-field", message, help));
            }
        }
    }

    fn report(&mut self, field: FieldPath, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.is_error());
        if self.errors <= limits::PROBLEMS_PER_OBJECT {
            self.found.push(Diagnostic { field, ..diagnostic });
        }
    }
}

/// Never quotes the value, which may be a Secret's.
fn wrong_type(shape: &Shape, value: &Value) -> Diagnostic {
    let expected = match shape {
        Shape::Boolean => "`true` or `false`",
        Shape::Integer => "a whole number",
        Shape::Text => "text",
        Shape::List(_) => "a list",
        _ => "a map",
    };
    let found = match value {
        Value::Null => "nothing",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    };
    let help = match (shape, value) {
        (_, Value::Null) => "fill it in, or remove it",
        (Shape::Text, Value::Bool(_)) => "put quotes around it; bare, even `y`, `no` and `on` are booleans",
        (Shape::Text, Value::Number(_)) => "put quotes around it",
        (Shape::Integer, _) => "write a number of at most 18 digits, with no quotes and no fraction",
        (Shape::Boolean, _) => "write it with no quotes",
        (Shape::List(_), _) => "start each item with `- `",
        (Shape::Map(_) | Shape::Object(_), Value::Array(_)) => "remove the `- ` before its fields",
        (Shape::Map(_) | Shape::Object(_), _) => {
            "write its fields as `name: value`, with a space after the colon"
        }
        _ => "write one value, in quotes if it holds `: ` or starts with a bracket",
    };
    Diagnostic::error("invalid-value", format!("expected {expected}, found {found}"), help)
}
