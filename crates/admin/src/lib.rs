//! The admin API, generated from `proto/portico/admin/v1/admin.proto`. Its messages are also the commands' JSON.

use std::fmt;

tonic::include_proto!("portico.admin.v1");

/// For reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

impl fmt::Display for RouteRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{} rule {}", self.kind, self.namespace, self.name, self.rule)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            "" => write!(f, "{}:{}", self.name, self.port),
            kind => write!(f, "{kind} {}/{}:{}", self.namespace, self.name, self.port),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.object.iter().try_for_each(|object| object.fmt(f))?;
        if !self.field.is_empty() {
            write!(f, ", {}", self.field)?;
        }
        match (&self.file, self.line) {
            (Some(file), Some(line)) if self.object.is_none() => write!(f, "{file}:{line}"),
            (Some(file), Some(line)) => write!(f, " ({file}:{line})"),
            _ => Ok(()),
        }
    }
}

impl Problem {
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }
}

impl Explanation {
    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        let of_steps = self.steps.iter_mut().filter_map(|step| step.source.as_mut());
        of_steps.chain(self.near_misses.iter_mut().filter_map(|miss| miss.source.as_mut()))
    }
}
