//! What HTTPRoute and GRPCRoute share.

use serde_json::Value;

use super::reference::{backend_reference, parent_references};
use super::values::{HOSTNAME, dns_name, duration, header_name};
use crate::schema::{
    Schema, Verdict, has, items, list, long_integer, object, one_of, refuse, refuse_at, text,
};

const MATCHES_PER_ROUTE: usize = 128;

pub(super) fn route_spec(rules: Schema) -> Schema {
    object([
        ("parentRefs", parent_references()),
        ("hostnames", list(text().format(HOSTNAME)).at_most(16)),
        ("rules", rules.at_most(16).unique_by(&["name"]).list_rule(have_few_enough_matches)),
        ("useDefaultGateways", one_of(&["All", "None"])),
    ])
}

pub(super) fn rule(matches: Schema, filters: Schema) -> Schema {
    let weight = long_integer().range(0..=1_000_000).default(1);
    let backend = backend_reference().with([("weight", weight), ("filters", filters.clone())]);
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

fn session_persistence() -> Schema {
    object([
        ("type", one_of(&["Cookie", "Header"]).default("Cookie")),
        ("sessionName", text().at_most(128)),
        ("absoluteTimeout", duration()),
        ("cookieConfig", object([("lifetimeType", one_of(&["Permanent", "Session"]).default("Session"))])),
    ])
    .rule(|session| {
        if has(session, "cookieConfig") && session["type"] != "Cookie" {
            return refuse_at("cookieConfig", "`cookieConfig` goes only with `type: Cookie`", "remove it");
        }
        if session["cookieConfig"]["lifetimeType"] == "Permanent" && !has(session, "absoluteTimeout") {
            return refuse_at("cookieConfig", "a permanent cookie needs a lifetime", "add `absoluteTimeout`");
        }
        Ok(())
    })
}
