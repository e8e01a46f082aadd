//! What the kinds of route share.

use serde_json::Value;

use super::reference::{backend_reference, parent_references};
use super::values::{HOSTNAME, dns_name, duration, header_name};
use crate::schema::{
    Schema, Verdict, has, items, list, long_integer, object, one_of, refuse, refuse_at, text,
};

const MATCHES_PER_ROUTE: usize = 128;

pub(super) fn common_spec(rules: Schema) -> Schema {
    object([
        ("parentRefs", parent_references()),
        ("rules", rules.at_most(16).unique_by(&["name"])),
        ("useDefaultGateways", one_of(&["All", "None"])),
    ])
}

pub(super) fn route_spec(rules: Schema) -> Schema {
    common_spec(rules.list_rule(have_few_enough_matches))
        .with([("hostnames", list(text().format(HOSTNAME)).at_most(16))])
}

pub(super) fn weighted_backend() -> Schema {
    backend_reference().with([("weight", long_integer().range(0..=1_000_000).default(1))])
}

pub(super) fn rule(matches: Schema, filters: Schema) -> Schema {
    let backend = weighted_backend().with([("filters", filters.clone())]);
    object([
        ("name", dns_name()),
        ("matches", matches.at_most(64)),
        ("filters", filters),
        ("backendRefs", list(backend).at_most(16)),
        ("sessionPersistence", session_persistence()),
    ])
}

/// Conditions on headers or on query parameters.
pub(super) fn value_matches(value: Schema) -> Schema {
    let condition =
        object([("type", match_type()), ("name", header_name().required()), ("value", value.required())]);
    list(condition).at_most(16).unique_by(&["name"])
}

pub(super) fn match_type() -> Schema {
    one_of(&["Exact", "RegularExpression"]).default("Exact")
}

fn have_few_enough_matches(rules: &[Value]) -> Verdict {
    let matches: usize = rules.iter().map(|rule| items(&rule["matches"]).len()).sum();
    if matches > MATCHES_PER_ROUTE {
        let help = format!("split the route, so that each has at most {MATCHES_PER_ROUTE}");
        return refuse(format!("the rules have {matches} matches in all"), help);
    }
    Ok(())
}

/// v1.7 has `cookie` and `header` where v1.6 has `sessionName` and `cookieConfig`.
fn session_persistence() -> Schema {
    let lifetime = object([("lifetimeType", one_of(&["Permanent", "Session"]).default("Session"))]);
    object([
        ("type", one_of(&["Cookie", "Header"]).default("Cookie")),
        ("absoluteTimeout", duration()),
        ("sessionName", text().at_most(128)),
        ("cookieConfig", lifetime.clone()),
        ("cookie", lifetime.with([("name", header_name()), ("path", text().at_most(1024).default("/"))])),
        ("header", object([("name", header_name().required())])),
    ])
    .rule(|session| {
        let first_of = |fields: [&'static str; 2]| fields.into_iter().find(|field| has(session, field));
        if let (Some(old), Some(new)) =
            (first_of(["sessionName", "cookieConfig"]), first_of(["cookie", "header"]))
        {
            let message = format!("`{old}` is of Gateway API v1.6, and `{new}` of v1.7");
            return refuse_at(old, message, "keep to the fields of the version that the cluster has");
        }
        for (field, r#type) in [("cookieConfig", "Cookie"), ("cookie", "Cookie"), ("header", "Header")] {
            if has(session, field) && session["type"] != r#type {
                return refuse_at(field, format!("`{field}` goes only with `type: {type}`"), "remove it");
            }
            if session[field]["lifetimeType"] == "Permanent" && !has(session, "absoluteTimeout") {
                return refuse_at(field, "a permanent cookie needs a lifetime", "add `absoluteTimeout`");
            }
        }
        Ok(())
    })
}
