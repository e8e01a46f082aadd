//! Ingress and IngressClass.

use std::net::IpAddr;

use portico_api::ingress::CLASS_ANNOTATION;
use serde_json::Value;

use super::gateway::{HOSTNAME, is_domain_prefixed};
use super::service::PORT_NAME;
use crate::schema::format::{DNS_LABEL, DNS_NAME, Format};
use crate::schema::{Schema, Verdict, has, items, list, object, one_of, port, refuse, refuse_at, text};
use crate::spelling::quote;

const CONTROLLER: Format = Format {
    what: "a controller's name",
    help: "write a domain and a path, such as `portico.dev/ingress-controller`",
    accepts: is_domain_prefixed,
};

pub(super) fn ingress() -> Schema {
    let path = object([
        ("path", text().or_zero()),
        ("pathType", one_of(&["Exact", "Prefix", "ImplementationSpecific"])),
        ("backend", backend().required()),
    ]);
    let paths = list(path.rule(suits_its_type)).size(1..=usize::MAX).required();
    let host = text().format(HOSTNAME).text_rule(is_no_address).or_zero();
    let tls =
        object([("hosts", list(text().format(HOSTNAME))), ("secretName", text().format(DNS_NAME).or_zero())]);
    let spec = object([
        ("ingressClassName", text().format(DNS_NAME)),
        ("defaultBackend", backend()),
        ("tls", list(tls)),
        ("rules", list(object([("host", host), ("http", object([("paths", paths)]))]))),
    ]);
    object([("spec", spec.rule(leads_somewhere).required())]).rule(names_one_class)
}

pub(super) fn class_spec() -> Schema {
    let parameters = typed_reference().with([
        ("scope", one_of(&["Cluster", "Namespace"]).default("Cluster")),
        ("namespace", text().format(DNS_LABEL)),
    ]);
    object([
        ("controller", text().at_most(250).format(CONTROLLER).or_zero().required()),
        ("parameters", parameters.tagged("scope", vec![("Namespace", "namespace")])),
    ])
}

fn backend() -> Schema {
    let port = object([("name", text().format(PORT_NAME).or_zero()), ("number", port().or_zero())]);
    let service = object([
        ("name", text().format(DNS_LABEL).or_zero().required()),
        ("port", port.rule(|port| has_one_of(port, "number", "name")).required()),
    ]);
    object([("service", service), ("resource", typed_reference())])
        .rule(|backend| has_one_of(backend, "service", "resource"))
}

fn typed_reference() -> Schema {
    object([
        ("apiGroup", text().format(DNS_NAME)),
        ("kind", text().or_zero().required()),
        ("name", text().or_zero().required()),
    ])
}

fn has_one_of(object: &Value, usual: &str, other: &str) -> Verdict {
    match (has(object, usual), has(object, other)) {
        (true, true) => refuse_at(other, format!("`{usual}` and `{other}` are both set"), "remove one"),
        (false, false) => refuse(format!("neither `{usual}` nor `{other}` is set"), format!("add `{usual}`")),
        _ => Ok(()),
    }
}

fn is_no_address(host: &str) -> Verdict {
    if host.parse::<IpAddr>().is_ok() {
        return refuse("a host cannot be an IP address", "remove `host`, and the rule takes any");
    }
    Ok(())
}

fn suits_its_type(entry: &Value) -> Verdict {
    let path = entry["path"].as_str().unwrap_or_default();
    let Some(r#type) = entry["pathType"].as_str() else {
        return refuse_at("pathType", "`pathType` is missing", "add `pathType: Prefix`, or `Exact`");
    };
    let is_free = r#type == "ImplementationSpecific";
    if !(path.starts_with('/') || is_free && path.is_empty()) {
        return refuse_at("path", format!("{} does not start with `/`", quote(path)), "put `/` before it");
    }
    let inner = ["//", "/./", "/../", "%2f", "%2F"].into_iter().find(|part| path.contains(part));
    match inner.or(["/..", "/."].into_iter().find(|end| path.ends_with(end))) {
        Some(part) if !is_free => refuse_at(
            "path",
            format!("a path of type {type} cannot hold `{part}`"),
            "remove it, or set `pathType: ImplementationSpecific`",
        ),
        _ => Ok(()),
    }
}

fn leads_somewhere(spec: &Value) -> Verdict {
    if items(&spec["rules"]).is_empty() && !has(spec, "defaultBackend") {
        return refuse("the Ingress has neither `rules` nor `defaultBackend`", "add one of them");
    }
    Ok(())
}

fn names_one_class(ingress: &Value) -> Verdict {
    match (ingress["metadata"]["annotations"].get(CLASS_ANNOTATION), ingress["spec"].get("ingressClassName"))
    {
        (Some(annotation), Some(field)) if annotation != field => refuse_at(
            "spec.ingressClassName",
            format!("the annotation `{CLASS_ANNOTATION}` names another class"),
            "remove the annotation",
        ),
        _ => Ok(()),
    }
}
