//! Changes by hand to what a proxy is sent.

use crate::{Origin, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Patch {
    pub origin: Origin,
    pub target: Patched,
    /// A `*` at its end stands for any text.
    pub name: Str,
    /// One operation of RFC 6902, as JSON.
    pub operation: Str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Patched {
    Listener,
    Routes,
    Cluster,
}

impl Patch {
    pub fn names(&self, name: &str) -> bool {
        self.name.strip_suffix('*').map_or(self.name == name, |start| name.starts_with(start))
    }
}
