//! Finds the fields that a schema lacks, in a value that the API server has already judged.

use portico_api::{Diagnostic, Severity};
use serde_json::Value;

use super::{Schema, Shape, items};
use crate::spelling::quote;
use crate::trail::Trail;

impl Schema {
    /// Looks only below `field` of the object.
    pub(crate) fn unknown_below(&self, object: &Value, field: &str) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if let Some(schema) = self.field(field) {
            schema.find_unknown(&object[field], &Trail::Field(&Trail::Root, field), &mut found);
        }
        found
    }

    fn field(&self, wanted: &str) -> Option<&Self> {
        let Shape::Object(fields) = &self.shape else { return None };
        fields.iter().find(|(name, _)| name == wanted).map(|(_, field)| field)
    }

    fn find_unknown(&self, value: &Value, trail: &Trail, found: &mut Vec<Diagnostic>) {
        if let Shape::List(item) = &self.shape {
            for (index, value) in items(value).iter().enumerate() {
                item.find_unknown(value, &Trail::Index(trail, index), found);
            }
        } else if let (Shape::Object(_), Value::Object(entries)) = (&self.shape, value) {
            for (key, value) in entries {
                let trail = Trail::Field(trail, key);
                match self.field(key) {
                    Some(field) => field.find_unknown(value, &trail, found),
                    None => found.push(warning(key, &trail)),
                }
            }
        }
    }
}

fn warning(key: &str, trail: &Trail) -> Diagnostic {
    let message = format!("this version of Portico does not know the field {}", quote(key));
    let help = "upgrade Portico, or remove the field; the object is served without it";
    Diagnostic {
        field: trail.path(),
        severity: Severity::Warning,
        ..Diagnostic::error("unknown-field", message, help)
    }
}
