//! Encoded resources as JSON, for people to read.

use std::sync::LazyLock;

use prost_reflect::{DescriptorError, DescriptorPool, DynamicMessage, SerializeOptions};
use serde_json::{Value, json};

static DESCRIPTORS: LazyLock<Result<DescriptorPool, DescriptorError>> = LazyLock::new(|| {
    DescriptorPool::decode(&include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"))[..])
});

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("the built-in descriptors of Envoy's API are unusable: {0}")]
    Descriptors(&'static DescriptorError),
    #[error("Envoy's API has no type `{0}`")]
    UnknownType(String),
    #[error("the resource is not of its stated type: {0}")]
    Decode(#[from] prost::DecodeError),
    #[error("the resource has no JSON form: {0}")]
    Print(#[from] serde_json::Error),
}

/// With `@type`, the field names of Envoy's documentation, sorted keys and no private key or other secret.
pub fn to_json(type_url: &str, body: &[u8]) -> Result<Value, JsonError> {
    let name = type_url.rsplit_once('/').map_or(type_url, |(_, name)| name);
    let descriptors = DESCRIPTORS.as_ref().map_err(JsonError::Descriptors)?;
    let descriptor =
        descriptors.get_message_by_name(name).ok_or_else(|| JsonError::UnknownType(type_url.into()))?;

    let options = SerializeOptions::new().use_proto_field_name(true);
    let mut json = DynamicMessage::decode(descriptor, body)?
        .serialize_with_options(serde_json::value::Serializer, &options)?;
    if let Some(fields) = json.as_object_mut() {
        fields.insert("@type".into(), type_url.into());
    }
    redact(&mut json);
    json.sort_all_objects();
    Ok(json)
}

fn redact(resource: &mut Value) {
    if let Some(Value::Object(scripts)) = resource.get_mut("typed_per_filter_config") {
        scripts.values_mut().for_each(crate::lua::redact);
    }
    let Some(Value::Object(certificate)) = resource.get_mut("tls_certificate") else { return };
    for (field, source) in certificate {
        // Some tools write the key into the chain's file as well.
        if field == "private_key" || source.to_string().contains("PRIVATE KEY") {
            *source = json!({"inline_string": "[redacted]"});
        }
    }
}

#[cfg(test)]
mod tests {
    use envoy_types::util::pack_any;
    use portico_model::Certificate;

    use super::*;
    use crate::fixtures::origin;

    fn printed(chain: &str) -> String {
        let (origin, name) = (origin("Secret", ""), "shop/web".into());
        let certificate = Certificate { origin, name, chain_pem: chain.into(), key_pem: "hidden".into() };
        let secret = pack_any(crate::secret(&certificate));
        to_json(&secret.type_url, &secret.value).unwrap().to_string()
    }

    #[test]
    fn no_private_key_is_printed() {
        assert!(printed("public").starts_with(r#"{"@type":"type.googleapis.com/envoy."#));
        assert!(printed("public").contains("public"));
        assert!(!printed("public").contains("hidden"));
        assert!(!printed("public\n-----BEGIN EC PRIVATE KEY-----\nhidden").contains("hidden"));
    }

    #[test]
    fn an_unknown_type_is_named() {
        assert_eq!(to_json("a/b.C", &[]).unwrap_err().to_string(), "Envoy's API has no type `a/b.C`");
    }

    #[test]
    fn the_descriptors_are_those_of_the_pinned_crate() {
        let pin = concat!("envoy-types = \"=", env!("ENVOY_TYPES_VERSION"), "\"");
        assert!(include_str!("../../../Cargo.toml").contains(pin));
    }
}
