//! Parses an object without its `managedFields`, which are often most of it.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(super) fn parse(object: &RawValue) -> serde_json::Result<Value> {
    Without(&["metadata", "managedFields"]).deserialize(object)
}

/// A JSON object, less the field at this path.
struct Without(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Without {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Without {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(name) = fields.next_key::<String>()? {
            let value = match self.0 {
                [last] if name == *last => {
                    fields.next_value::<IgnoredAny>()?;
                    continue;
                }
                [first, rest @ ..] if name == *first => fields.next_value_seed(Without(rest))?,
                _ => fields.next_value()?,
            };
            kept.insert(name, value);
        }
        Ok(kept.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;

    #[test]
    fn only_the_managed_fields_of_the_metadata_are_left_out() {
        let object =
            json!({"metadata": {"name": "a", "managedFields": [{}]}, "data": {"managedFields": "b"}});
        let parsed = parse(&to_raw_value(&object).unwrap()).unwrap();
        assert_eq!(parsed, json!({"metadata": {"name": "a"}, "data": {"managedFields": "b"}}));
    }
}
