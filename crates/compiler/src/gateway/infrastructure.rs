//! What a cluster must run for a Gateway.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use portico_api::envoy_proxy::EnvoyProxySpec;
use portico_api::gateway::GatewaySpec;
use portico_api::{ObjectId, Resource, Str};
use portico_model::PortId;

use super::parameters::Parameters;
use super::{Gateway, POD_PORTS};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Infrastructure {
    /// The IngressClass or its parameters, where no Gateway was written. With `None`, the Gateway owns what runs.
    pub owner: Option<ObjectId>,
    /// The owner's. Empty in files.
    pub uid: Str,
    pub class: Str,
    /// Also those of listeners that lack only a certificate, so that a cloud balancer need not change twice.
    pub ports: BTreeSet<PortId>,
    /// Those that the Gateway asks for.
    pub addresses: Vec<IpAddr>,
    /// Whether any listener can be served.
    pub has_traffic: bool,
    pub labels: BTreeMap<Str, Str>,
    pub annotations: BTreeMap<Str, Str>,
    /// The Gateway's EnvoyProxy over its class's.
    pub settings: EnvoyProxySpec,
    /// What runs must be left as it is: the Gateway is not accepted, or is being deleted.
    pub is_frozen: bool,
}

impl Infrastructure {
    pub(crate) fn new(gateway: &Resource<GatewaySpec>, compiled: &Gateway, parameters: &Parameters) -> Self {
        let listeners = compiled.listeners.iter().filter(|listener| listener.protocol.is_some());
        Self {
            owner: gateway.spec.implied_by.clone(),
            uid: gateway.meta.uid.clone().unwrap_or_default(),
            class: gateway.spec.gateway_class_name.clone(),
            ports: listeners.map(|listener| listener.port).filter(|port| !POD_PORTS.contains(port)).collect(),
            addresses: compiled.addresses.clone(),
            has_traffic: !compiled.ports.is_empty(),
            labels: gateway.spec.infrastructure.labels.clone(),
            annotations: gateway.spec.infrastructure.annotations.clone(),
            settings: parameters.settings.clone(),
            is_frozen: compiled.refusal.is_some() || gateway.meta.is_terminating,
        }
    }
}
