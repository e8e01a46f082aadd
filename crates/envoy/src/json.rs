//! Encoded resources as JSON, for people to read and to patch.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorError, DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use serde_json::{Value, json};

use crate::contract::USERS;

const REDACTED: &str = "[redacted]";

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
    #[error("the resource and its JSON do not fit: {0}")]
    Json(#[from] serde_json::Error),
}

/// With `@type`, the field names of Envoy's documentation, sorted keys and no private key or other secret.
pub fn to_json(type_url: &str, body: &[u8]) -> Result<Value, JsonError> {
    let mut json = to_json_with_secrets(type_url, body)?;
    if let Some(fields) = json.as_object_mut() {
        fields.insert("@type".into(), type_url.into());
    }
    redact(&mut json);
    json.sort_all_objects();
    Ok(json)
}

/// What [`from_json`] takes.
pub fn to_json_with_secrets(type_url: &str, body: &[u8]) -> Result<Value, JsonError> {
    let options = SerializeOptions::new().use_proto_field_name(true);
    let message = DynamicMessage::decode(descriptor(type_url)?, body)?;
    let mut json = message.serialize_with_options(serde_json::value::Serializer, &options)?;
    json.sort_all_objects();
    Ok(json)
}

/// The bytes' maps are in no fixed order.
pub fn from_json(type_url: &str, json: &Value) -> Result<Vec<u8>, JsonError> {
    Ok(DynamicMessage::deserialize(descriptor(type_url)?, json)?.encode_to_vec())
}

fn descriptor(type_url: &str) -> Result<MessageDescriptor, JsonError> {
    let name = type_url.rsplit_once('/').map_or(type_url, |(_, name)| name);
    let descriptors = DESCRIPTORS.as_ref().map_err(JsonError::Descriptors)?;
    descriptors.get_message_by_name(name).ok_or_else(|| JsonError::UnknownType(type_url.into()))
}

/// By each message's type, so that it holds wherever a patch may have moved one.
fn redact(json: &mut Value) {
    let hide = |value: Option<&mut Value>| value.into_iter().for_each(|value| *value = REDACTED.into());
    match json["@type"].as_str().and_then(|url| url.rsplit('.').next()) {
        Some("LuaPerRoute") => crate::lua::redact(json),
        Some("BasicAuthPerRoute") => hide(json.pointer_mut("/users/inline_string")),
        Some("ExtAuthzPerRoute") => {
            hide(json.pointer_mut(&format!("/check_settings/context_extensions/{USERS}")))
        }
        Some("JwtAuthentication") => {
            let providers = json.get_mut("providers").and_then(Value::as_object_mut).into_iter().flatten();
            // Whoever has a symmetric key can sign with it.
            let is_symmetric = |keys: &&mut Value| keys.as_str().is_some_and(|it| it.contains(r#""oct""#));
            providers
                .for_each(|(_, it)| hide(it.pointer_mut("/local_jwks/inline_string").filter(is_symmetric)));
        }
        Some("OAuth2") => hide(json.pointer_mut("/config/credentials/client_id")),
        Some("ApiKeyAuthPerRoute") => {
            let credentials = json.get_mut("credentials").and_then(Value::as_array_mut);
            credentials.into_iter().flatten().for_each(|credential| hide(credential.get_mut("key")));
        }
        Some("Secret") => {
            hide(json.pointer_mut("/generic_secret/secret/inline_string"));
            for (field, source) in
                json.get_mut("tls_certificate").and_then(Value::as_object_mut).into_iter().flatten()
            {
                // Some tools write the key into the chain's file as well.
                if field == "private_key" || source.to_string().contains("PRIVATE KEY") {
                    *source = json!({"inline_string": REDACTED});
                }
            }
        }
        _ => {}
    }
    match json {
        Value::Object(fields) => fields.values_mut().for_each(redact),
        Value::Array(items) => items.iter_mut().for_each(redact),
        _ => {}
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
