//! Gateways and their listeners.

use std::collections::BTreeMap;

use gateway_api::gateways::GatewayAddresses;
use serde::Deserialize;
use serde_json::Value;

use super::{GroupKind, ObjectReference};
use crate::{LabelSelector, Str};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GatewaySpec {
    pub gateway_class_name: Str,
    pub listeners: Vec<Listener>,
    pub addresses: Vec<GatewayAddresses>,
    pub infrastructure: Infrastructure,
    pub tls: GatewayTls,
    pub allowed_listeners: Option<Value>,
    pub default_scope: Option<Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Infrastructure {
    pub labels: BTreeMap<Str, Str>,
    pub annotations: BTreeMap<Str, Str>,
    pub parameters_ref: Option<ObjectReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct GatewayTls {
    pub frontend: Option<Value>,
    pub backend: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listener {
    pub name: Str,
    pub hostname: Option<Str>,
    pub port: u16,
    pub protocol: Str,
    pub tls: Option<ListenerTls>,
    #[serde(default)]
    pub allowed_routes: AllowedRoutes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListenerTls {
    /// `Terminate` unless given.
    pub mode: Option<Str>,
    pub certificate_refs: Vec<ObjectReference>,
    pub options: BTreeMap<Str, Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct AllowedRoutes {
    pub namespaces: RouteNamespaces,
    pub kinds: Vec<GroupKind>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct RouteNamespaces {
    /// `Same` unless given.
    pub from: Option<Str>,
    pub selector: Option<LabelSelector>,
}
