//! A Gateway's TLS settings towards its clients and its backends.

use serde::Deserialize;

use super::ObjectReference;
use crate::{FieldPath, Str};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct GatewayTls {
    pub frontend: Option<FrontendTls>,
    pub backend: BackendTls,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BackendTls {
    pub client_certificate_ref: Option<ObjectReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FrontendTls {
    pub default: ClientTls,
    pub per_port: Vec<PortTls>,
}

impl FrontendTls {
    /// Each with its port, which the default lacks, and its field.
    pub fn validations(&self) -> impl Iterator<Item = (Option<u16>, FieldPath, &ClientValidation)> {
        let frontend = FieldPath::new("spec.tls.frontend");
        let default = (None, frontend.field("default"), &self.default);
        let ports = (self.per_port.iter().enumerate()).map(move |(index, entry)| {
            (Some(entry.port), frontend.field("perPort").item(index).field("tls"), &entry.tls)
        });
        std::iter::once(default)
            .chain(ports)
            .filter_map(|(port, path, tls)| Some((port, path.field("validation"), tls.validation.as_ref()?)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct PortTls {
    pub port: u16,
    pub tls: ClientTls,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct ClientTls {
    pub validation: Option<ClientValidation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClientValidation {
    pub ca_certificate_refs: Vec<ObjectReference>,
    /// `AllowValidOnly` unless given.
    pub mode: Option<Str>,
}
