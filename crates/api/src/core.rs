//! Kubernetes' own kinds, cut down to what routing needs.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::net::IpAddr;
use std::num::NonZeroU64;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::{Amount, Diagnostic, FieldPath, Str};

/// The label that ties an EndpointSlice to its Service.
pub const SERVICE_NAME_LABEL: &str = "kubernetes.io/service-name";

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceSpec {
    pub r#type: Option<Str>,
    pub external_name: Option<Box<str>>,
    /// `None` for a headless Service.
    #[serde(rename = "clusterIP", deserialize_with = "address_or_none")]
    pub cluster_ip: Option<IpAddr>,
    #[serde(deserialize_with = "null_as_empty")]
    pub ports: Vec<ServicePort>,
    /// A digest: endpoints come from EndpointSlices, and only a diff asks whether this has changed.
    #[serde(deserialize_with = "digest_of_labels")]
    pub selector: Option<NonZeroU64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServicePort {
    #[serde(deserialize_with = "null_as_empty")]
    pub name: Str,
    pub port: u16,
    /// A number or a name, as text.
    #[serde(deserialize_with = "number_or_name")]
    pub target_port: Str,
    pub protocol: Option<Str>,
    pub app_protocol: Option<Str>,
}

impl ServicePort {
    pub fn is_udp(&self) -> bool {
        self.protocol.as_deref() == Some("UDP")
    }

    pub fn is_tcp(&self) -> bool {
        self.protocol.as_deref().is_none_or(|protocol| protocol == "TCP")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EndpointSlice {
    pub address_type: Str,
    #[serde(deserialize_with = "null_as_empty")]
    pub endpoints: Vec<Endpoint>,
    #[serde(deserialize_with = "null_as_empty")]
    pub ports: Vec<EndpointPort>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    pub addresses: Vec<Str>,
    pub conditions: EndpointConditions,
    /// Boxed, since most endpoints have none.
    pub hints: Option<Box<EndpointHints>>,
}

/// Whose traffic an endpoint should take. Kubernetes derives this from a Service's `trafficDistribution`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EndpointHints {
    #[serde(deserialize_with = "null_as_empty")]
    pub for_nodes: Vec<Hint>,
    #[serde(deserialize_with = "null_as_empty")]
    pub for_zones: Vec<Hint>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Hint {
    pub name: Str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct EndpointConditions {
    pub ready: Option<bool>,
    pub serving: Option<bool>,
    pub terminating: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct EndpointPort {
    #[serde(deserialize_with = "null_as_empty")]
    pub name: Str,
    pub port: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct ConfigMap {
    #[serde(default, deserialize_with = "null_as_empty")]
    pub data: BTreeMap<Str, Arc<str>>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret {
    pub data: BTreeMap<Str, Vec<u8>>,
}

impl Secret {
    /// By hand, because serde's errors quote the value that they refuse.
    pub(crate) fn decode(document: &Value) -> Result<Self, Box<Diagnostic>> {
        let entries = |field| document.get(field).and_then(Value::as_object).into_iter().flatten();
        let mut data = BTreeMap::new();
        for (key, value) in entries("data") {
            // Go's decoder skips line breaks, and `base64` writes them.
            let text = value.as_str().unwrap_or_default().replace(['\r', '\n'], "");
            let bytes = BASE64_STANDARD.decode(text).map_err(|_| {
                let help = "encode it with `base64`, or put the plain text under `stringData`";
                let fault = Diagnostic::error("invalid-value", "the value is not base64", help);
                Diagnostic { field: FieldPath::new("data").item(key), ..fault }
            })?;
            data.insert(key.into(), bytes);
        }
        for (key, value) in entries("stringData") {
            data.insert(key.into(), value.as_str().unwrap_or_default().into());
        }
        Ok(Self { data })
    }
}

/// Leaves the values out, so that no log can hold them.
impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.data.keys()).finish()
    }
}

/// The API server writes some empty lists as `null`.
pub(crate) fn null_as_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

fn digest_of_labels<'de, D: Deserializer<'de>>(input: D) -> Result<Option<NonZeroU64>, D::Error> {
    let labels: BTreeMap<Str, Value> = null_as_empty(input)?;
    let digest = || BuildHasherDefault::<DefaultHasher>::default().hash_one(&labels);
    Ok((!labels.is_empty()).then(|| NonZeroU64::MIN | digest()))
}

fn address_or_none<'de, D: Deserializer<'de>>(input: D) -> Result<Option<IpAddr>, D::Error> {
    null_as_empty(input).map(|text: Str| text.parse().ok())
}

fn number_or_name<'de, D: Deserializer<'de>>(input: D) -> Result<Str, D::Error> {
    Ok(match Option::deserialize(input)? {
        Some(Amount::Whole(number)) => smol_str::format_smolstr!("{number}"),
        Some(Amount::Text(name)) => name.into(),
        None => Str::default(),
    })
}
