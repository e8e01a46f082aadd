//! The path to a value, kept on the stack so that it costs nothing until there is something to report.

use portico_api::FieldPath;

pub(crate) enum Trail<'a> {
    Root,
    Field(&'a Trail<'a>, &'a str),
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl Trail<'_> {
    pub(crate) fn path(&self) -> FieldPath {
        match *self {
            Self::Root => FieldPath::ROOT,
            Self::Field(parent, name) if !name.contains(['.', '[']) => parent.path().field(name),
            Self::Field(parent, key) | Self::Key(parent, key) => parent.path().item(key),
            Self::Index(parent, index) => parent.path().item(index),
        }
    }
}
