//! TLSRoute, TCPRoute and UDPRoute. These are whole manifests, since v1alpha2 takes more than later versions.

use std::net::IpAddr;

use serde_json::Value;

use super::route::{common_spec, weighted_backend};
use super::values::{HOSTNAME, dns_name};
use crate::schema::{Schema, Verdict, items, list, object, refuse_at, text};

pub(in crate::kinds) fn port_route() -> Schema {
    route(spec())
}

pub(in crate::kinds) fn tls_route() -> Schema {
    let hostnames = list(text().format(HOSTNAME)).at_most(1024);
    route(spec().with([("hostnames", hostnames)])).rule(after_alpha2(names_its_servers))
}

fn spec() -> Schema {
    let backends = list(weighted_backend()).size(1..=16).required();
    common_spec(list(object([("name", dns_name()), ("backendRefs", backends)])).size(1..=16).required())
}

fn route(spec: Schema) -> Schema {
    object([("spec", spec.required())]).rule(after_alpha2(has_one_rule))
}

fn after_alpha2(rule: fn(&Value) -> Verdict) -> impl Fn(&Value) -> Verdict {
    move |route| match route["apiVersion"].as_str() {
        Some(version) if version.ends_with("/v1alpha2") => Ok(()),
        _ => rule(&route["spec"]),
    }
}

fn has_one_rule(spec: &Value) -> Verdict {
    if items(&spec["rules"]).len() > 1 {
        return refuse_at(
            "spec.rules[1]",
            "the route takes only one rule",
            "list every backend in the first",
        );
    }
    Ok(())
}

fn names_its_servers(spec: &Value) -> Verdict {
    let hostnames = items(&spec["hostnames"]);
    if hostnames.is_empty() {
        let help = "list the server names that clients ask for under `hostnames`";
        return refuse_at("spec.hostnames", "the route has no hostname", help);
    }
    match hostnames.iter().filter_map(Value::as_str).position(|name| name.parse::<IpAddr>().is_ok()) {
        Some(index) => refuse_at(
            format!("spec.hostnames[{index}]"),
            "a server name cannot be an IP address",
            "use a DNS name, or a TCPRoute",
        ),
        None => Ok(()),
    }
}
