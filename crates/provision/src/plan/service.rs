//! The Service in front of a Gateway's proxies.

use portico_api::Str;
use portico_api::envoy_proxy::{EnvoyProxySpec, IpFamily, Service, ServiceType, TrafficPolicy};
use portico_model::ProxyId;
use serde_json::{Value, json};

use super::{Plan, protocol, uses_host_ports};
use crate::kind::Kind;
use crate::names;

pub(crate) fn service_name(proxy: &ProxyId, settings: &EnvoyProxySpec) -> Str {
    let named = settings.kubernetes().and_then(|kubernetes| kubernetes.envoy_service.as_ref()?.name.clone());
    named.unwrap_or_else(|| names::object_name(&proxy.name).into())
}

impl Plan<'_> {
    /// `lent` is the type of the existing Service, if its owner lends it. That one gets none of Portico's defaults.
    pub(super) fn service(&self, lent: Option<&str>) -> Value {
        let settings = &self.infrastructure.settings;
        let unset = Service::default();
        let service = self.kubernetes.envoy_service.as_ref().unwrap_or(&unset);
        let usual =
            if uses_host_ports(settings) { ServiceType::ClusterIP } else { ServiceType::LoadBalancer };
        let r#type = match (service.r#type, lent) {
            (None, Some(current)) => json!(current),
            (chosen, _) => json!(chosen.unwrap_or(usual)),
        };
        let ports = self.infrastructure.ports.iter().map(|port| {
            let (protocol, number) = (protocol(*port), port.number);
            let name = format!("{}-{number}", protocol.to_lowercase());
            json!({"name": name, "protocol": protocol, "port": number, "targetPort": number})
        });

        let mut spec = json!({"type": r#type, "selector": self.selector(), "ports": Value::from_iter(ports)});
        // The API server refuses these for other types, and a class's settings must not break a Gateway's choice.
        if r#type != "ClusterIP" {
            let usual = lent.is_none().then_some(TrafficPolicy::Local);
            spec["externalTrafficPolicy"] = json!(service.external_traffic_policy.or(usual));
        }
        if r#type == "LoadBalancer" {
            spec["loadBalancerClass"] = json!(service.load_balancer_class);
            // Never `externalIPs`, with which a Gateway's owner could take the traffic to any address.
            let requested = self.infrastructure.addresses.first();
            spec["loadBalancerIP"] = requested.map_or(json!(service.load_balancer_ip), |ip| json!(ip));
            spec["loadBalancerSourceRanges"] = json!(service.load_balancer_source_ranges);
            spec["allocateLoadBalancerNodePorts"] = json!(service.allocate_load_balancer_node_ports);
        }
        match settings.ip_family {
            Some(IpFamily::DualStack) => spec["ipFamilyPolicy"] = json!("RequireDualStack"),
            Some(family) => {
                (spec["ipFamilyPolicy"], spec["ipFamilies"]) = (json!("SingleStack"), json!([family]))
            }
            None => {}
        }

        let metadata = json!({"labels": service.labels, "annotations": service.annotations});
        let body = json!({"metadata": metadata, "spec": spec});
        self.finish(Kind::Service, body, service.patch.as_ref(), lent.is_some())
    }
}
