//! A user's mistake, as a value.

use std::fmt;

use serde::Serialize;
use smol_str::format_smolstr;

use crate::{ObjectId, Str};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    /// `None` where no object could be made out, as in a file that does not parse.
    pub object: Option<ObjectId>,
    pub field: FieldPath,
    /// For a field that holds a script: the place inside its text.
    pub inner_position: Option<TextPosition>,
    pub severity: Severity,
    /// Stable, in kebab case.
    pub code: Str,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
    /// The object whose absence is the fault.
    pub missing: Option<Box<ObjectId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Both count from 1; columns are characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextPosition {
    pub line: u32,
    pub column: Option<u32>,
}

impl Diagnostic {
    pub fn error(code: impl Into<Str>, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            object: None,
            field: FieldPath::ROOT,
            inner_position: None,
            severity: Severity::Error,
            code: code.into(),
            message: message.into(),
            help: help.into(),
            missing: None,
        }
    }

    pub fn warning(code: impl Into<Str>, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message, help) }
    }

    pub fn at(self, object: &ObjectId, field: FieldPath) -> Self {
        Self { object: Some(object.clone()), field, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// A place in an object, as Kubernetes writes it: `spec.rules[0].name`, or `data[main.lua]` for a map's key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct FieldPath(Str);

impl FieldPath {
    pub const ROOT: Self = Self(Str::new_static(""));

    pub fn new(path: impl Into<Str>) -> Self {
        Self(path.into())
    }

    pub fn field(&self, name: &str) -> Self {
        match self.0.as_str() {
            "" => Self::new(name),
            parent => Self(format_smolstr!("{parent}.{name}")),
        }
    }

    /// An item of a list, or an entry of a map.
    pub fn item(&self, key: impl fmt::Display) -> Self {
        Self(format_smolstr!("{}[{key}]", self.0))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The field names, positions and keys, outermost first.
    pub fn segments(&self) -> impl Iterator<Item = &str> {
        let mut rest = self.as_str();
        std::iter::from_fn(move || {
            let (segment, tail) = match rest.strip_prefix('[') {
                Some(inside) => inside.split_once(']')?,
                None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
            };
            rest = tail.strip_prefix('.').unwrap_or(tail);
            (!segment.is_empty()).then_some(segment)
        })
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_may_hold_dots() {
        let path = FieldPath::new("spec.rules").item(0).field("data").item("main.lua");
        assert_eq!(path.segments().collect::<Vec<_>>(), ["spec", "rules", "0", "data", "main.lua"]);
    }
}
