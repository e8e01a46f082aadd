//! GatewayClass, Gateway, ListenerSet and their listeners.

use std::net::IpAddr;

use portico_api::GATEWAY_API_GROUP;
use serde_json::{Value, json};

use super::filter::listener_filters;
use super::reference::{gateway_reference, group, kind, local_reference, name, reference, secret_reference};
use super::values::{HOSTNAME, dns_name, is_domain_prefixed};
use crate::kinds::metadata::{label_selector, labels};
use crate::schema::format::{Format, QUALIFIED_NAME, is_made_of, is_word};
use crate::schema::{Schema, Verdict, has, items, list, map, object, one_of, port, refuse, refuse_at, text};
use crate::spelling::quote;

const CONTROLLER_NAME: Format = Format {
    what: "a controller's name",
    help: "write a domain and a path, such as `portico.dev/gateway-controller`",
    accepts: is_domain_prefixed,
};

const PROTOCOL: Format = Format {
    what: "a protocol",
    help: "use a word such as `HTTP` or `HTTPS`",
    accepts: |text| match text.rsplit_once('/') {
        Some((_, name)) => is_domain_prefixed(text) && is_made_of(name, ""),
        None => is_word(text, "-"),
    },
};

const ADDRESS_TYPE: Format = Format {
    what: "a type of address",
    help: "use `IPAddress`, `Hostname`, or a name such as `example.com/pool`",
    accepts: |text| matches!(text, "IPAddress" | "Hostname" | "NamedAddress") || is_domain_prefixed(text),
};

pub(in crate::kinds) fn class_spec() -> Schema {
    object([
        ("controllerName", text().at_most(253).format(CONTROLLER_NAME).required()),
        ("description", text().at_most(64)),
        ("parametersRef", reference()),
    ])
}

pub(in crate::kinds) fn gateway_spec() -> Schema {
    let infrastructure = object([
        ("annotations", map(text().at_most(4096)).at_most(16).keys(QUALIFIED_NAME)),
        ("labels", labels().at_most(8)),
        ("parametersRef", local_reference()),
    ]);
    object([
        ("gatewayClassName", name().required()),
        ("listeners", listeners().required()),
        ("addresses", addresses()),
        (
            "allowedListeners",
            object([("namespaces", namespaces(&["All", "Selector", "Same", "None"], "None"))]),
        ),
        ("defaultScope", one_of(&["All", "None"])),
        ("infrastructure", infrastructure),
        ("tls", gateway_tls()),
    ])
}

pub(in crate::kinds) fn listener_set_spec() -> Schema {
    object([("parentRef", gateway_reference().required()), ("listeners", listeners().required())])
}

fn listeners() -> Schema {
    let route_kind = object([("group", group().default(GATEWAY_API_GROUP)), ("kind", kind().required())]);
    let allowed_routes = object([
        ("namespaces", namespaces(&["All", "Selector", "Same"], "Same")),
        ("kinds", list(route_kind).at_most(8)),
    ]);
    let listener = object([
        ("name", dns_name().required()),
        ("hostname", text().format(HOSTNAME)),
        ("port", port().required()),
        ("protocol", text().at_most(255).format(PROTOCOL).required()),
        ("tls", listener_tls()),
        ("filters", listener_filters()),
        ("allowedRoutes", allowed_routes.default(json!({}))),
    ]);
    list(listener.rule(suits_its_protocol))
        .size(1..=64)
        .unique_by(&["name"])
        .unique_by(&["port", "protocol", "hostname"])
}

fn namespaces(choices: &[&str], default: &str) -> Schema {
    object([("from", one_of(choices).default(default)), ("selector", label_selector())]).default(json!({}))
}

fn suits_its_protocol(listener: &Value) -> Verdict {
    match listener["protocol"].as_str().unwrap_or_default() {
        plain @ ("HTTP" | "TCP" | "UDP") if has(listener, "tls") => refuse_at(
            "tls",
            format!("a listener for {plain} takes no `tls`"),
            "remove it, or change `protocol`",
        ),
        raw @ ("TCP" | "UDP") if has(listener, "hostname") => {
            refuse_at("hostname", format!("a listener for {raw} sees no hostname"), "remove `hostname`")
        }
        other if has(listener, "filters") && !matches!(other, "HTTP" | "HTTPS") => {
            refuse_at("filters", format!("a listener for {other} takes no `filters`"), "remove them")
        }
        "HTTPS" if listener["tls"]["mode"] == "Passthrough" => refuse_at(
            "tls.mode",
            "a listener for HTTPS must terminate TLS",
            "use `mode: Terminate`, or `protocol: TLS` to pass it through",
        ),
        "TLS" if !has(listener, "tls") => {
            refuse_at("protocol", "a listener for TLS needs `tls`", "add `tls` with a `mode`")
        }
        _ => Ok(()),
    }
}

fn listener_tls() -> Schema {
    object([
        ("mode", one_of(&["Terminate", "Passthrough"]).default("Terminate")),
        ("certificateRefs", list(secret_reference()).at_most(64)),
        ("options", map(text().at_most(4096)).at_most(16)),
    ])
    .rule(|tls| {
        let has_options = tls["options"].as_object().is_some_and(|options| !options.is_empty());
        if tls["mode"] == "Terminate" && items(&tls["certificateRefs"]).is_empty() && !has_options {
            return refuse("TLS is terminated with no certificate", "name a Secret under `certificateRefs`");
        }
        Ok(())
    })
}

fn gateway_tls() -> Schema {
    let validation = object([
        ("caCertificateRefs", list(reference()).size(1..=16).required()),
        ("mode", one_of(&["AllowValidOnly", "AllowInsecureFallback"]).default("AllowValidOnly")),
    ]);
    let clients = object([("validation", validation)]).required();
    let per_port = list(object([("port", port().required()), ("tls", clients.clone())]));
    object([
        ("backend", object([("clientCertificateRef", secret_reference())])),
        ("frontend", object([("default", clients), ("perPort", per_port.at_most(64).unique_by(&["port"]))])),
    ])
}

fn addresses() -> Schema {
    let address = object([
        ("type", text().at_most(253).format(ADDRESS_TYPE).default("IPAddress")),
        ("value", text().at_most(253)),
        ("routability", text().at_most(253)),
    ]);
    list(address).at_most(16).list_rule(|addresses| {
        for (index, address) in addresses.iter().enumerate() {
            let Some(value) = address["value"].as_str() else { continue };
            let (fault, help) = match address["type"].as_str().unwrap_or_default() {
                "IPAddress" if value.parse::<IpAddr>().is_err() => {
                    ("is not an IP address", "correct it, or set `type: Hostname`")
                }
                "Hostname" if !(HOSTNAME.accepts)(value) => ("is not a hostname", HOSTNAME.help),
                "IPAddress" | "Hostname" if addresses[..index].contains(address) => {
                    ("is listed twice", "remove one")
                }
                _ => continue,
            };
            return refuse_at(format!("[{index}].value"), format!("{} {fault}", quote(value)), help);
        }
        Ok(())
    })
}
