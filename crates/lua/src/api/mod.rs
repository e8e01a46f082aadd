//! Envoy's Lua API as data. The analysis looks methods up here, the simulation builds its objects from it, and
//! `definitions` and `reference` describe it to editors and to people.

mod definitions;
#[cfg(test)]
mod reference;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::definitions::definitions;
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

/// What is serialized is what the simulation needs.
#[derive(Serialize)]
pub(crate) struct Type {
    /// As messages call it.
    pub name: &'static str,
    /// Envoy's class.
    #[serde(skip)]
    pub envoy_name: &'static str,
    #[serde(skip)]
    pub about: &'static str,
    /// Most objects die when the handler waits or ends.
    pub lives_forever: bool,
    /// The type that is behind `pairs(object)`, if that works. No script gets hold of one.
    #[serde(skip)]
    pub iterator: Option<&'static str>,
    pub methods: &'static [Method],
}

#[derive(Serialize)]
pub(crate) struct Method {
    pub name: &'static str,
    /// After `self`. Envoy ignores any further arguments.
    pub parameters: &'static [Parameter],
    pub returns: Returns,
    /// Whether the object or value that it `returns` can be absent.
    #[serde(skip)]
    pub may_be_absent: bool,
    /// Whether it, or the function that it returns, can suspend the handler.
    #[serde(skip)]
    pub waits: bool,
    /// The only phase in which it has its effect.
    #[serde(skip)]
    pub phase: Option<Phase>,
    #[serde(skip)]
    pub about: &'static str,
}

#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Parameter {
    #[serde(skip)]
    pub name: &'static str,
    pub kind: Kind,
}

/// Numbers pass for strings, and strings that read as numbers pass for integers.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// Envoy reads it up to its first NUL byte.
    Text,
    OptionalText,
    /// Envoy reads all of it.
    Bytes,
    OptionalBytes,
    Integer,
    Headers,
    /// May be left out, but may not be `nil`.
    Flag,
    /// The method looks at it itself, and wants this type, in the notation of LuaLS.
    #[serde(untagged)]
    Other(&'static str),
}

/// What a method gives back, unless the simulation has a behaviour for it.
#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "kind", content = "value")]
pub(crate) enum Returns {
    /// No value at all, which `tostring` and `select` tell from `nil`.
    Nothing,
    /// An object of the named type.
    Object(&'static str),
    /// A typical value.
    Sample(Sample),
    /// Values of these types, in the notation of LuaLS. The simulation must have a behaviour.
    Computed(#[serde(skip)] &'static [&'static str]),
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

/// What Portico takes each of Envoy's classes to have: its methods, and `__pairs` if it can be iterated.
pub fn inventory() -> BTreeMap<&'static str, BTreeSet<&'static str>> {
    let members = |r#type: &Type| {
        methods(r#type.name).map(|method| method.name).chain(r#type.iterator.map(|_| "__pairs")).collect()
    };
    TYPES.iter().map(|r#type| (r#type.envoy_name, members(r#type))).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use super::*;

    #[test]
    fn the_table_is_whole() {
        let all = || TYPES.iter().flat_map(|r#type| r#type.methods);
        assert_eq!((TYPES.len(), all().count()), (23, 97));
        let returned = all().filter_map(|method| match method.returns {
            Returns::Object(name) => Some(name),
            _ => None,
        });
        for name in returned.chain(TYPES.iter().filter_map(|r#type| r#type.iterator)) {
            assert!(TYPES.iter().any(|r#type| r#type.name == name), "{name}");
        }
    }

    /// `cargo xtask codegen` runs this with `PORTICO_CODEGEN` set, and so need not link LuaJIT.
    #[test]
    fn generated_files_are_current() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        for (file, text) in [("docs/lua-api.md", reference::page()), ("editors/lua/envoy.lua", definitions())]
        {
            if env::var_os("PORTICO_CODEGEN").is_some() {
                fs::write(root.join(file), &text).unwrap();
            }
            let is_current = fs::read_to_string(root.join(file)).unwrap() == text;
            assert!(is_current, "{file} is stale: run `cargo xtask codegen`");
        }
    }
}
