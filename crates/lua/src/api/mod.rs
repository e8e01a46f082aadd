//! Envoy's Lua API as data. The analysis looks methods up here, and the simulation builds its objects from it.

mod table;

use serde::{Deserialize, Serialize};

pub(crate) use self::table::{HANDLE, LOGGING, TYPES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    Request,
    Response,
}

impl Phase {
    pub(crate) const ALL: [Self; 2] = [Self::Request, Self::Response];

    pub(crate) fn entry_point(self) -> &'static str {
        match self {
            Self::Request => "envoy_on_request",
            Self::Response => "envoy_on_response",
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Type {
    /// As messages call it.
    pub name: &'static str,
    /// Most objects die when the handler waits or ends.
    pub lives_forever: bool,
    pub methods: &'static [Method],
}

#[derive(Serialize)]
pub(crate) struct Method {
    pub name: &'static str,
    /// After `self`. Envoy ignores any further arguments.
    pub parameters: &'static [Parameter],
    pub returns: Returns,
}

/// Numbers pass for strings, and strings that read as numbers pass for integers.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Parameter {
    Text,
    OptionalText,
    Integer,
    Table,
    /// May be left out, but may not be `nil`.
    Flag,
    /// The method looks at it itself.
    Any,
}

/// What a method gives back, unless the simulation has a behaviour for it.
#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "kind", content = "value")]
pub(crate) enum Returns {
    /// No value at all, which `tostring` and `select` tell from `nil`.
    Nothing,
    Nil,
    /// An object of the named type.
    Object(&'static str),
    /// A typical value.
    Sample(Sample),
    /// Plain values that depend on the request: the simulation must have a behaviour.
    Computed,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Sample {
    Text(&'static str),
    List(&'static [&'static str]),
    Seconds(u32),
    Boolean(bool),
}

/// The methods of the named type, with those that every type has.
pub(crate) fn methods(type_name: &str) -> impl Iterator<Item = &'static Method> {
    TYPES
        .iter()
        .filter(move |r#type| r#type.name == type_name)
        .flat_map(|r#type| r#type.methods)
        .chain(LOGGING)
}

pub(crate) fn method(type_name: &str, name: &str) -> Option<&'static Method> {
    methods(type_name).find(|method| method.name == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_whole() {
        let all = || TYPES.iter().flat_map(|r#type| r#type.methods);
        // Envoy also has four iterator types, which a script never holds.
        assert_eq!((TYPES.len() + 4, all().count()), (23, 97));
        for method in all() {
            if let Returns::Object(name) = method.returns {
                assert!(TYPES.iter().any(|r#type| r#type.name == name), "{name}");
            }
        }
    }
}
