//! Gateways and their listeners.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{GatewayTls, GroupKind, ObjectReference, ParentReference};
use crate::{LabelSelector, ObjectId, Str};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GatewaySpec {
    pub gateway_class_name: Str,
    pub listeners: Vec<Listener>,
    pub addresses: Vec<RequestedAddress>,
    pub infrastructure: Infrastructure,
    pub tls: GatewayTls,
    pub allowed_listeners: AllowedListeners,
    pub default_scope: Option<Str>,
    /// The IngressClass or its parameters, for a Gateway that nobody wrote and that stands for the class's proxies.
    #[serde(skip)]
    pub implied_by: Option<ObjectId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct RequestedAddress {
    /// `IPAddress` unless given.
    pub r#type: Option<Str>,
    pub value: Option<Str>,
    /// From Gateway API v1.7.
    pub routability: Option<Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Infrastructure {
    pub labels: BTreeMap<Str, Str>,
    pub annotations: BTreeMap<Str, Str>,
    pub parameters_ref: Option<ObjectReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct AllowedListeners {
    /// `None` unless given.
    #[serde(default)]
    pub namespaces: RouteNamespaces,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListenerSetSpec {
    pub parent_ref: ParentReference,
    pub listeners: Vec<Listener>,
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
    /// From Gateway API v1.7.
    pub filters: Option<Value>,
}

impl Listener {
    pub fn certificate_refs(&self) -> &[ObjectReference] {
        self.tls.as_ref().map_or(&[], |tls| &tls.certificate_refs)
    }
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
    /// For routes, `Same` unless given.
    pub from: Option<Str>,
    pub selector: Option<LabelSelector>,
}
