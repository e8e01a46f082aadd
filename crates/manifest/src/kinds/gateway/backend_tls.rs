//! BackendTLSPolicy.

use serde_json::Value;

use super::filter::union;
use super::reference::{local_reference, policy_targets};
use super::values::{HOSTNAME, dns_name, is_domain_prefixed};
use crate::schema::format::Format;
use crate::schema::{Schema, Verdict, has, items, list, map, object, refuse, refuse_at, text};

const URI: Format = Format {
    what: "an absolute URI",
    help: "write it with a scheme and `//`, such as `spiffe://example.com/cart`",
    accepts: |uri| {
        uri.split_once("://")
            .is_some_and(|(scheme, _)| !scheme.is_empty() && !scheme.contains([':', '/', '?', '#']))
    },
};

const WELL_KNOWN: Format = Format {
    what: "a set of CA certificates",
    help: "use `System`",
    accepts: |name| name == "System" || is_domain_prefixed(name),
};

pub(in crate::kinds) fn backend_tls_spec() -> Schema {
    let names = vec![
        ("Hostname", "hostname", text().format(HOSTNAME)),
        ("URI", "uri", text().at_most(253).format(URI)),
    ];
    let validation = object([
        ("hostname", dns_name().required()),
        ("caCertificateRefs", list(local_reference()).at_most(8)),
        ("wellKnownCACertificates", text().at_most(253).format(WELL_KNOWN)),
        ("subjectAltNames", list(union("type", names)).at_most(5)),
    ]);
    object([
        ("targetRefs", policy_targets().required()),
        ("validation", validation.rule(has_one_source_of_trust).required()),
        ("options", map(text().at_most(4096)).at_most(16)),
    ])
}

fn has_one_source_of_trust(validation: &Value) -> Verdict {
    match (!items(&validation["caCertificateRefs"]).is_empty(), has(validation, "wellKnownCACertificates")) {
        (true, true) => refuse_at(
            "wellKnownCACertificates",
            "`caCertificateRefs` and `wellKnownCACertificates` are both set",
            "keep one",
        ),
        (false, false) => refuse(
            "no CA certificate is trusted",
            "name a ConfigMap under `caCertificateRefs`, or set `wellKnownCACertificates: System`",
        ),
        _ => Ok(()),
    }
}
