//! Finds the fields that have no effect, in a value that the API server has already judged.

use portico_api::{Diagnostic, Severity};
use serde_json::Value;

use super::{Schema, Shape, items};
use crate::spelling::quote;
use crate::trail::Trail;

impl Schema {
    /// Looks only below `field` of the object.
    pub(crate) fn ignored_below(&self, object: &Value, field: &str) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if let Some(schema) = self.field(field) {
            schema.find_ignored(&object[field], &Trail::Field(&Trail::Root, field), &mut found);
        }
        found
    }

    pub(super) fn warn_if_ignored(&self, value: &Value, trail: &Trail) -> Option<Diagnostic> {
        (self.is_ignored && *value != "" && !value.as_array().is_some_and(Vec::is_empty)).then(|| {
            let message = "Portico does not implement this field".to_owned();
            warning("unsupported-field", message, "remove it; the object is served without it", trail)
        })
    }

    fn field(&self, wanted: &str) -> Option<&Self> {
        let Shape::Object(fields) = &self.shape else { return None };
        fields.iter().find(|(name, _)| name == wanted).map(|(_, field)| field)
    }

    fn find_ignored(&self, value: &Value, trail: &Trail, found: &mut Vec<Diagnostic>) {
        found.extend(self.warn_if_ignored(value, trail));
        if let Shape::List(item) = &self.shape {
            for (index, value) in items(value).iter().enumerate() {
                item.find_ignored(value, &Trail::Index(trail, index), found);
            }
        } else if let (Shape::Object(_), Value::Object(entries)) = (&self.shape, value) {
            for (key, value) in entries {
                let trail = Trail::Field(trail, key);
                match self.field(key) {
                    Some(field) => field.find_ignored(value, &trail, found),
                    None => {
                        let message = format!("this version of Portico does not know the field {}", quote(key));
                        let help = "upgrade Portico, or remove the field; the object is served without it";
                        found.push(warning("unknown-field", message, help, &trail));
                    }
                }
            }
        }
    }
}

fn warning(code: &'static str, message: String, help: &str, trail: &Trail) -> Diagnostic {
    Diagnostic { field: trail.path(), severity: Severity::Warning, ..Diagnostic::error(code, message, help) }
}
