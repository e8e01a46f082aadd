//! A Gateway's addresses, and why it takes no traffic.

use std::collections::BTreeSet;

use portico_api::Str;
use portico_api::status::Address;
use portico_compiler::{Infrastructure, ProxyProblem, ProxyState};
use portico_model::ProxyId;

use crate::kind::Kind;
use crate::plan::{service_name, uses_host_ports};
use crate::seen::Seen;
use crate::store::Entry;

/// As many as a Gateway's status takes.
const MAX_ADDRESSES: usize = 16;

pub(crate) fn of(proxy: &ProxyId, infrastructure: &Infrastructure, entry: &Entry) -> ProxyState {
    let all = |kind| entry.objects.iter().filter(move |(key, _)| key.0 == kind).map(|(_, seen)| seen);
    let name = service_name(proxy, &infrastructure.settings);
    // While a Service of a new name has no address, the old one still carries the traffic.
    let named = entry.objects.get(&(Kind::Service, name.clone()));
    let service = named.into_iter().chain(all(Kind::Service)).find(|service| service.is_up).or(named);
    let ready: Vec<&Seen> = all(Kind::Pod).filter(|pod| pod.is_up).collect();

    let is_on_nodes = match service.and_then(|service| service.service_type.as_deref()) {
        Some("NodePort") => true,
        // Pods tell what broken parameters cannot, and what a patch has done.
        Some("ClusterIP") => {
            uses_host_ports(&infrastructure.settings) || ready.iter().any(|pod| pod.has_host_ports)
        }
        _ => false,
    };
    let holders = if is_on_nodes { ready.clone() } else { Vec::from_iter(service) };
    let mut addresses: BTreeSet<_> = holders.into_iter().flat_map(|seen| &seen.addresses).collect();
    let requested = &infrastructure.addresses;
    if !requested.is_empty() {
        addresses.retain(|address| matches!(address, Address::Ip(ip) if requested.contains(ip)));
    }
    let lacking = requested.iter().find(|ip| !addresses.contains(&Address::Ip(**ip)));

    let problem = |reason, message: Str| Some(ProxyProblem { reason, message });
    let problem = if let Some(refusal) = &entry.refusal {
        problem("NoResources", refusal.clone())
    } else if let Some(ip) = lacking.filter(|_| !(is_on_nodes && ready.is_empty())) {
        let help =
            "only the first address is asked for, and only of a load balancer that honours `loadBalancerIP`";
        problem("AddressNotUsable", format!("Service {name} has not been given {ip}; {help}").into())
    } else if ready.is_empty() {
        match entry.objects.values().find_map(|seen| seen.trouble.as_ref()) {
            Some(trouble) => problem("NoResources", format!("No proxy pod is ready: {trouble}").into()),
            None => problem("Pending", "Waiting for a proxy pod to be ready".into()),
        }
    } else if addresses.is_empty() {
        let help = "if the cluster has no load balancers, set `envoyService.type` in an EnvoyProxy";
        problem("AddressNotAssigned", format!("Service {name} has no address yet; {help}").into())
    } else {
        None
    };
    ProxyState { addresses: addresses.into_iter().take(MAX_ADDRESSES).cloned().collect(), problem }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::plan::tests::{gateway, infrastructure};

    fn summary(settings: Value, objects: &[&(Kind, Value)]) -> String {
        summary_of(&infrastructure(settings), objects)
    }

    fn summary_of(infrastructure: &Infrastructure, objects: &[&(Kind, Value)]) -> String {
        let mut entry = Entry::default();
        for (kind, object) in objects {
            let mut object = object.clone();
            object["metadata"] = json!({});
            let seen = Seen::new(*kind, &serde_json::from_value(object).unwrap(), "");
            entry.objects.insert((*kind, "shop-portico".into()), seen);
        }
        let state = of(&gateway(), infrastructure, &entry);
        format!("{} {:?}", state.problem.map_or("Programmed", |problem| problem.reason), state.addresses)
    }

    fn service(r#type: &str, ingress: Value) -> (Kind, Value) {
        let spec = json!({"type": r#type, "clusterIPs": ["10.96.0.9"]});
        (Kind::Service, json!({"spec": spec, "status": {"loadBalancer": {"ingress": ingress}}}))
    }

    fn ready_pod() -> (Kind, Value) {
        (
            Kind::Pod,
            json!({"status": {"hostIP": "10.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}}),
        )
    }

    #[test]
    fn a_gateway_needs_a_ready_pod_and_an_address() {
        let balancer = service("LoadBalancer", json!([{"hostname": "lb.example"}]));
        let waiting = json!({"state": {"waiting": {"reason": "ImagePullBackOff"}}});
        let stuck = (Kind::Pod, json!({"status": {"containerStatuses": [waiting]}}));
        assert_eq!(summary(json!({}), &[]), "Pending []");
        assert_eq!(summary(json!({}), &[&stuck]), "NoResources []");
        assert_eq!(
            summary(json!({}), &[&ready_pod(), &service("LoadBalancer", json!([]))]),
            "AddressNotAssigned []"
        );
        assert_eq!(summary(json!({}), &[&ready_pod(), &balancer]), r#"Programmed [Hostname("lb.example")]"#);
    }

    #[test]
    fn a_gateway_needs_every_address_that_it_asks_for_and_shows_no_other() {
        let balancer = service("LoadBalancer", json!([{"ip": "192.0.2.1"}, {"ip": "192.0.2.2"}]));
        for (requested, expected) in [
            ("192.0.2.9", "AddressNotUsable []"),
            ("192.0.2.1 192.0.2.9", "AddressNotUsable [Ip(192.0.2.1)]"),
            ("192.0.2.2", "Programmed [Ip(192.0.2.2)]"),
        ] {
            let addresses = requested.split(' ').map(|ip| ip.parse().unwrap()).collect();
            let asking = Infrastructure { addresses, ..infrastructure(json!({})) };
            assert_eq!(summary_of(&asking, &[&ready_pod(), &balancer]), expected);
        }
    }

    #[test]
    fn addresses_follow_the_way_in() {
        let through = |settings, r#type| summary(settings, &[&ready_pod(), &service(r#type, json!([]))]);
        let host_ports = json!({"provider": {"kubernetes": {"useHostPorts": true}}});
        assert_eq!(through(json!({}), "ClusterIP"), "Programmed [Ip(10.96.0.9)]");
        assert_eq!(through(json!({}), "NodePort"), "Programmed [Ip(10.0.0.1)]");
        assert_eq!(through(host_ports, "ClusterIP"), "Programmed [Ip(10.0.0.1)]");
    }
}
