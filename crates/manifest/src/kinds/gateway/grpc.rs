//! GRPCRoute.

use serde_json::Value;

use super::filter::grpc_filters;
use super::route::{match_type, route_spec, rule, value_matches};
use crate::schema::format::is_made_of;
use crate::schema::{Schema, Verdict, list, object, refuse, refuse_at, text};
use crate::spelling::quote;

pub(in crate::kinds) fn grpc_route_spec() -> Schema {
    let method =
        object([("type", match_type()), ("service", text().at_most(1024)), ("method", text().at_most(1024))]);
    let r#match =
        object([("method", method.rule(names_a_call)), ("headers", value_matches(text().size(1..=4096)))]);
    route_spec(list(rule(list(r#match), grpc_filters())))
}

fn names_a_call(call: &Value) -> Verdict {
    let is_service = |name: &str| name.strip_prefix('.').unwrap_or(name).split('.').all(is_identifier);
    match (call["service"].as_str(), call["method"].as_str()) {
        (None, None) => refuse("the match names no service and no method", "add `service`, `method` or both"),
        _ if call["type"] != "Exact" => Ok(()),
        (Some(service), _) if !is_service(service) => refuse_at(
            "service",
            format!("{} is not a gRPC service's name", quote(service)),
            "write it like `shop.v1.Cart`, or use `type: RegularExpression`",
        ),
        (_, Some(method)) if !is_identifier(method) => refuse_at(
            "method",
            format!("{} is not a gRPC method's name", quote(method)),
            "write it like `AddItem`, or use `type: RegularExpression`",
        ),
        _ => Ok(()),
    }
}

fn is_identifier(name: &str) -> bool {
    is_made_of(name, "_") && !name.starts_with(|c: char| c.is_ascii_digit())
}
