//! Headers in a case: a map from a name to its value, or to a list of values.

use std::collections::BTreeMap;
use std::fmt;

use http::{HeaderName, HeaderValue};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Headers(BTreeMap<Name, Values>);

impl Headers {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|name| name.0.as_str())
    }

    pub(super) fn pairs(&self) -> Vec<(String, String)> {
        let each = |(name, values): (&Name, &Values)| {
            values.0.iter().map(|value| (name.0.clone(), value.clone())).collect::<Vec<_>>()
        };
        self.0.iter().flat_map(each).collect()
    }
}

/// In lower case.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Name(pub(super) String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.parse::<HeaderName>() {
            Ok(name) => Ok(Self(name.to_string())),
            Err(_) if name.starts_with(':') => {
                Err(format!("`{name}` is not written as a header: use `method`, `host`, `path` or `status`"))
            }
            Err(_) => Err(format!("`{name}` is not the name of a header")),
        }
    }
}

struct Values(Vec<String>);

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = deserializer.deserialize_any(OneOrMany)?;
        match values
            .iter()
            .find(|value| HeaderValue::from_bytes(value.as_bytes()).is_err() || value.trim() != *value)
        {
            Some(value) => Err(Error::custom(format!("{value:?} cannot be the value of a header"))),
            None => Ok(Self(values)),
        }
    }
}

/// Takes no fraction, since `1.10` would come out as `1.1`.
struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a header's value in quotes, or a list of values")
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Self::Value, E> {
        Ok(vec![value.to_owned()])
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
        Ok(vec![value.to_string()])
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        Ok(vec![value.to_string()])
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Self::Value, E> {
        Ok(vec![value.to_string()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let values: Vec<_> =
            std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>()?;
        if values.is_empty() { Err(Error::invalid_length(0, &self)) } else { Ok(values) }
    }
}
