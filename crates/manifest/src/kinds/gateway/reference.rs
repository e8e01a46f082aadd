//! References between objects, and the ReferenceGrant that permits them.

use portico_api::GATEWAY_API_GROUP;
use serde_json::Value;

use super::values::dns_name;
use crate::schema::format::{DNS_LABEL, Format, is_dns_name, is_word};
use crate::schema::{Schema, Verdict, has, list, object, port, refuse_at, text};

pub(super) fn group() -> Schema {
    text().format(Format {
        what: "an API group",
        help: "write the group with no version, such as `gateway.networking.k8s.io`, or `\"\"` for the core group",
        accepts: |group| group.is_empty() || is_dns_name(group),
    })
}

pub(super) fn kind() -> Schema {
    text().at_most(63).format(Format {
        what: "a kind",
        help: "use letters, digits and `-`, starting with a letter",
        accepts: |kind| is_word(kind, "-") && kind.starts_with(char::is_alphabetic),
    })
}

pub(super) fn name() -> Schema {
    text().size(1..=253)
}

fn namespace() -> Schema {
    text().format(DNS_LABEL)
}

fn group_and_kind() -> Schema {
    object([("group", group().required()), ("kind", kind().required())])
}

/// To an object in the same namespace.
pub(super) fn local_reference() -> Schema {
    group_and_kind().with([("name", name().required())])
}

pub(super) fn reference() -> Schema {
    local_reference().with([("namespace", namespace())])
}

fn reference_to(default_group: &str, default_kind: &str) -> Schema {
    reference().with([("group", group().default(default_group)), ("kind", kind().default(default_kind))])
}

pub(super) fn secret_reference() -> Schema {
    reference_to("", "Secret")
}

pub(super) fn backend_reference() -> Schema {
    reference_to("", "Service").with([("port", port())]).rule(|backend| {
        if backend["group"] == "" && backend["kind"] == "Service" && !has(backend, "port") {
            return refuse_at("port", "a reference to a Service has no port", "add the Service's `port`");
        }
        Ok(())
    })
}

pub(super) fn gateway_reference() -> Schema {
    reference_to(GATEWAY_API_GROUP, "Gateway")
}

pub(super) fn policy_targets() -> Schema {
    list(local_reference().with([("sectionName", dns_name())])).size(1..=16).list_rule(name_distinct_parts)
}

pub(super) fn parent_references() -> Schema {
    let parent = gateway_reference().with([("sectionName", dns_name()), ("port", port())]);
    list(parent).at_most(32).list_rule(name_distinct_parts)
}

/// References to one object must all narrow it in the same way, each to another part.
fn name_distinct_parts(parents: &[Value]) -> Verdict {
    const PARENT: [&str; 4] = ["group", "kind", "namespace", "name"];
    const PART: [&str; 2] = ["sectionName", "port"];
    for (index, parent) in parents.iter().enumerate() {
        let agree = |other: &Value, fields: &[&str]| fields.iter().all(|field| parent[field] == other[field]);
        for earlier in parents[..index].iter().filter(|earlier| agree(earlier, &PARENT)) {
            let at = format!("[{index}]");
            if let Some(field) = PART.iter().find(|field| has(parent, field) != has(earlier, field)) {
                let message = format!("of two references to this object, only one has a `{field}`");
                return refuse_at(at, message, format!("give `{field}` in both, or keep only one"));
            }
            if agree(earlier, &PART) {
                return refuse_at(
                    at,
                    "this object is named twice",
                    "remove one, or give each its own `sectionName`",
                );
            }
        }
    }
    Ok(())
}

pub(in crate::kinds) fn grant_spec() -> Schema {
    let side = |field| list(group_and_kind().with([field])).size(1..=16).required();
    object([("from", side(("namespace", namespace().required()))), ("to", side(("name", name())))])
}
