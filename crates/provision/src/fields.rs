//! Whether anyone has changed what Portico applied.
//!
//! Comparing values would not do: the API server rewrites them (`0.5` becomes `500m`), and so do webhooks. But whoever
//! changes or removes a field takes it out of Portico's entry in `managedFields`.

use serde_json::{Map, Value};

/// Whether `fields`, a set in the `FieldsV1` form, holds every field of `object`.
pub(crate) fn cover(fields: &Value, object: &Value) -> bool {
    let mut object = object.clone();
    // An object's identity belongs to no manager.
    for pointer in ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"] {
        object.pointer_mut(pointer).map(Value::take);
    }
    fields.as_object().is_some_and(|set| !set.is_empty()) && holds(Some(fields), &object)
}

fn holds(fields: Option<&Value>, value: &Value) -> bool {
    match (fields.and_then(Value::as_object), value) {
        // A leaf stands for the whole value.
        (Some(set), _) if set.is_empty() => true,
        (set, Value::Object(map)) => {
            map.iter().all(|(key, value)| holds(set.and_then(|set| set.get(&format!("f:{key}"))), value))
        }
        (set, Value::Array(items)) => items.iter().all(|item| set.is_some_and(|set| holds_item(set, item))),
        (set, scalar) => set.is_some() || scalar.is_null(),
    }
}

fn holds_item(set: &Map<String, Value>, item: &Value) -> bool {
    set.iter().any(|(key, fields)| {
        match key.split_once(':').map(|(tag, json)| (tag, json.parse::<Value>())) {
            Some(("v", Ok(value))) => value == *item,
            // A key that the item lacks, such as a port's protocol, was defaulted.
            Some(("k", Ok(Value::Object(keys)))) => {
                keys.iter().all(|(name, value)| item.get(name).is_none_or(|own| own == value))
                    && holds(Some(fields), item)
            }
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_that_another_manager_took_is_missed() {
        let service = json!({
            "kind": "Service",
            "metadata": {"name": "a", "annotations": {}},
            "spec": {"selector": {"app": "a"}, "ports": [{"port": 80, "name": "http"}]},
        });
        let fields = |key: &str, port: Value| json!({"f:spec": {"f:selector": {}, "f:ports": {key: port}}});
        let whole = json!({".": {}, "f:name": {}, "f:port": {}});
        let key = r#"k:{"port":80,"protocol":"TCP"}"#;

        assert!(cover(&fields(key, whole.clone()), &service));
        assert!(!cover(&fields(key, json!({".": {}, "f:port": {}})), &service));
        assert!(!cover(&fields(r#"k:{"port":81,"protocol":"TCP"}"#, whole), &service));
        assert!(!cover(&json!({}), &service));
    }
}
