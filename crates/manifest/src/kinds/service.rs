//! Service and EndpointSlice. Fields that have no bearing on routing are checked for their type alone.

use std::net::IpAddr;

use serde_json::Value;

use super::metadata::labels;
use crate::schema::format::{DNS_LABEL, DNS_NAME, Format, QUALIFIED_NAME, is_dns_name};
use crate::schema::{
    Schema, Verdict, any, boolean, has, integer, items, list, long_integer, map, object, one_of, port,
    refuse, refuse_at, text,
};
use crate::spelling::quote;

pub(super) const PORT_NAME: Format = Format {
    what: "a port's name",
    help: "write a number with no quotes, or a name of up to 15 lower-case letters, digits and single `-`",
    accepts: |name| {
        name.len() <= 15
            && (DNS_LABEL.accepts)(name)
            && !name.contains("--")
            && name.contains(|c: char| c.is_ascii_lowercase())
    },
};

const IP_ADDRESS: Format = Format {
    what: "an IP address",
    help: "write it like `10.0.0.1` or `fd00::1`",
    accepts: |text| text.parse::<IpAddr>().is_ok(),
};

const CLUSTER_IP: Format =
    Format { accepts: |text| text == "None" || (IP_ADDRESS.accepts)(text), ..IP_ADDRESS };

const EXTERNAL_NAME: Format =
    Format { accepts: |name| is_dns_name(name.strip_suffix('.').unwrap_or(name)), ..DNS_NAME };

pub(super) fn service_spec() -> Schema {
    let port = object(port_fields()).with([
        ("port", port().required()),
        ("targetPort", any().rule(target_port).or_zero()),
        ("nodePort", port().or_zero()),
    ]);
    let affinity = object([("clientIP", object([("timeoutSeconds", integer())]))]);
    object([
        ("type", one_of(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]).or_zero()),
        (
            "ports",
            list(port).list_rule(several_are_named).unique_by(&["name"]).unique_by(&["port", "protocol"]),
        ),
        ("selector", labels()),
        ("allocateLoadBalancerNodePorts", boolean()),
        ("clusterIP", text().format(CLUSTER_IP).or_zero()),
        ("clusterIPs", list(text().format(CLUSTER_IP)).at_most(2)),
        ("externalIPs", list(text().format(IP_ADDRESS))),
        ("externalName", text().format(EXTERNAL_NAME).or_zero()),
        ("externalTrafficPolicy", one_of(&["Cluster", "Local"]).or_zero()),
        ("healthCheckNodePort", integer()),
        ("internalTrafficPolicy", one_of(&["Cluster", "Local"])),
        ("ipFamilies", list(one_of(&["IPv4", "IPv6"])).unique()),
        ("ipFamilyPolicy", one_of(&["SingleStack", "PreferDualStack", "RequireDualStack"])),
        ("loadBalancerClass", text()),
        ("loadBalancerIP", text()),
        ("loadBalancerSourceRanges", list(text())),
        ("publishNotReadyAddresses", boolean()),
        ("sessionAffinity", one_of(&["ClientIP", "None"]).or_zero()),
        ("sessionAffinityConfig", affinity),
        ("trafficDistribution", text()),
    ])
    .rule(suits_its_type)
}

pub(super) fn endpoint_slice() -> Schema {
    let names = || list(object([("name", text())]));
    let target = ["apiVersion", "fieldPath", "kind", "name", "namespace", "resourceVersion", "uid"];
    let endpoint = object([
        ("addresses", list(text()).size(1..=100).required()),
        ("conditions", object(["ready", "serving", "terminating"].map(|field| (field, boolean())))),
        ("deprecatedTopology", map(text())),
        ("hints", object([("forNodes", names()), ("forZones", names())])),
        ("hostname", text().format(DNS_LABEL)),
        ("nodeName", text().format(DNS_NAME)),
        ("targetRef", object(target.map(|field| (field, text())))),
        ("zone", text()),
    ]);
    let port = object(port_fields()).with([("port", long_integer().range(0..=65535))]);
    object([
        ("addressType", one_of(&["IPv4", "IPv6", "FQDN"]).required()),
        ("endpoints", list(endpoint).at_most(1000)),
        ("ports", list(port).unique_by(&["name"])),
    ])
    .rule(addresses_suit_their_type)
}

fn port_fields() -> [(&'static str, Schema); 3] {
    [
        ("name", text().format(DNS_LABEL).or_zero().default("")),
        ("protocol", one_of(&["TCP", "UDP", "SCTP"]).or_zero().default("TCP")),
        ("appProtocol", text().format(QUALIFIED_NAME)),
    ]
}

fn target_port(port: &Value) -> Verdict {
    match port {
        Value::String(name) => PORT_NAME.check(name),
        _ if port.as_u64().is_some_and(|number| number <= 65535) => Ok(()),
        _ => refuse("this is not a port", "use a number from 1 to 65535, or the name of a container's port"),
    }
}

fn several_are_named(ports: &[Value]) -> Verdict {
    match ports.iter().position(|port| port["name"] == "") {
        Some(index) if ports.len() > 1 => {
            refuse_at(format!("[{index}]"), "one of several ports has no name", "give each port a `name`")
        }
        _ => Ok(()),
    }
}

fn suits_its_type(spec: &Value) -> Verdict {
    let ports = items(&spec["ports"]);
    let is_headless = spec["clusterIP"] == "None";
    match spec["type"].as_str().unwrap_or("ClusterIP") {
        "ExternalName" if !has(spec, "externalName") => {
            refuse_at("type", "`type: ExternalName` needs `externalName`", "add `externalName` beside it")
        }
        "ExternalName" => Ok(()),
        _ if ports.is_empty() && !is_headless => {
            refuse_at("ports", "the Service has no port", "add one under `ports`, such as `- port: 80`")
        }
        "ClusterIP" => match ports.iter().position(|port| has(port, "nodePort")) {
            Some(index) => refuse_at(
                format!("ports[{index}].nodePort"),
                "a Service of type ClusterIP has no node ports",
                "remove `nodePort`, or set `type: NodePort`",
            ),
            None => Ok(()),
        },
        other if is_headless => refuse_at(
            "clusterIP",
            format!("a Service of type {other} cannot be headless"),
            "remove `clusterIP`",
        ),
        _ => Ok(()),
    }
}

fn addresses_suit_their_type(slice: &Value) -> Verdict {
    let r#type = slice["addressType"].as_str().unwrap_or_default();
    for (endpoint, value) in items(&slice["endpoints"]).iter().enumerate() {
        for (index, address) in items(&value["addresses"]).iter().filter_map(Value::as_str).enumerate() {
            // A cluster refuses loopback too. In files, that is where the backends are.
            let is_reserved = match (r#type, address.parse()) {
                ("IPv4", Ok(IpAddr::V4(ip))) => Some(ip.is_unspecified() || ip.is_link_local()),
                ("IPv6", Ok(IpAddr::V6(ip))) => Some(ip.is_unspecified() || ip.is_unicast_link_local()),
                ("FQDN", _) if address.contains('.') && (EXTERNAL_NAME.accepts)(address) => Some(false),
                _ => None,
            };
            let (fault, help) = match is_reserved {
                Some(false) => continue,
                Some(true) => ("is unspecified or link-local".to_owned(), "use the backend's own address"),
                None => {
                    (format!("is not an {type} address"), "write the address alone, and match `addressType`")
                }
            };
            let field = format!("endpoints[{endpoint}].addresses[{index}]");
            return refuse_at(field, format!("{} {fault}", quote(address)), help);
        }
    }
    Ok(())
}
