//! API keys.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::filters::http::api_key_auth::v3::{
    ApiKeyAuth, ApiKeyAuthPerRoute, Credential, Forwarding, KeySource,
};
use envoy_types::pb::google::protobuf::Any;
use envoy_types::util::pack_any;
use portico_model::{ApiKeys, Carrier};

use crate::proto::extension;

pub(crate) fn filter(keys: &ApiKeys) -> TypedExtensionConfig {
    extension(keys.origin.path(), ApiKeyAuth::default())
}

pub(crate) fn settings(keys: &ApiKeys) -> Any {
    let credentials = keys
        .clients
        .iter()
        .map(|(client, key)| Credential { key: key.reveal().into(), client: client.to_string() });
    let sources = keys.carriers.iter().map(|carrier| match carrier {
        Carrier::Header { name, .. } => KeySource { header: name.to_string(), ..Default::default() },
        Carrier::Parameter(name) => KeySource { query: name.to_string(), ..Default::default() },
        Carrier::Cookie(name) => KeySource { cookie: name.to_string(), ..Default::default() },
    });
    let header = keys.client_header.as_deref().unwrap_or_default().into();
    pack_any(ApiKeyAuthPerRoute {
        credentials: credentials.collect(),
        key_sources: sources.collect(),
        forwarding: Some(Forwarding { header, hide_credentials: keys.hides_key }),
        ..Default::default()
    })
}
