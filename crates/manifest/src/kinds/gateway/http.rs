//! HTTPRoute.

use serde_json::{Value, json};

use super::filter::http_filters;
use super::route::{route_spec, rule, value_matches};
use super::values::{HTTP_METHODS, URL_PATH, duration, header_value, milliseconds};
use crate::schema::{Schema, Verdict, has, items, list, long_integer, object, one_of, refuse_at, text};
use crate::spelling::quote;

pub(in crate::kinds) fn http_route_spec() -> Schema {
    let r#match = object([
        ("path", path_match().default(json!({}))),
        ("method", one_of(&HTTP_METHODS)),
        ("headers", value_matches(header_value())),
        ("queryParams", value_matches(text().size(1..=1024))),
    ]);
    let retry = object([
        ("attempts", long_integer().at_least(0)),
        ("backoff", duration()),
        ("codes", list(long_integer().range(400..=599)).unique()),
    ]);
    let rule = rule(list(r#match).default(json!([{}])), http_filters())
        .with([("timeouts", timeouts()), ("retry", retry)])
        .rule(redirects_or_forwards)
        .rule(has_the_prefix_that_it_replaces);
    route_spec(list(rule).size(1..=16).default(json!([{}])))
}

fn path_match() -> Schema {
    object([
        ("type", one_of(&["Exact", "PathPrefix", "RegularExpression"]).default("PathPrefix")),
        ("value", text().at_most(1024).default("/")),
    ])
    .rule(|path| match path["value"].as_str() {
        Some(value) if path["type"] != "RegularExpression" => is_normal_path(value),
        _ => Ok(()),
    })
}

fn is_normal_path(path: &str) -> Verdict {
    let (fault, help) = if !path.starts_with('/') {
        ("does not start with `/`", "add the `/`, or use `type: RegularExpression` for a pattern")
    } else if path.contains("//") {
        ("has an empty segment", "write one `/` in place of `//`")
    } else if path.split('/').any(|segment| matches!(segment, "." | "..")) {
        ("has a `.` or `..` segment", "write the path that it leads to")
    } else if path.contains("%2f") || path.contains("%2F") {
        ("has an encoded `/`", "match the part before it with `type: PathPrefix`")
    } else if !(URL_PATH.accepts)(path) {
        ("has a character that a path may not have", URL_PATH.help)
    } else {
        return Ok(());
    };
    refuse_at("value", format!("the path {} {fault}", quote(path)), help)
}

fn timeouts() -> Schema {
    object([("request", duration()), ("backendRequest", duration())]).rule(|timeouts| {
        let length = |field: &str| timeouts[field].as_str().and_then(milliseconds);
        match (length("request"), length("backendRequest")) {
            (Some(whole @ 1..), Some(part)) if part > whole => refuse_at(
                "backendRequest",
                "`backendRequest` is longer than `request`, of which it is a part",
                "shorten `backendRequest`, or lengthen `request`",
            ),
            _ => Ok(()),
        }
    })
}

fn redirects_or_forwards(rule: &Value) -> Verdict {
    match items(&rule["filters"]).iter().position(|filter| has(filter, "requestRedirect")) {
        Some(index) if !items(&rule["backendRefs"]).is_empty() => refuse_at(
            format!("filters[{index}]"),
            "the rule both redirects and has backends",
            "remove `backendRefs`, or move the redirect to a rule of its own",
        ),
        _ => Ok(()),
    }
}

fn has_the_prefix_that_it_replaces(rule: &Value) -> Verdict {
    let is_replaced = ["requestRedirect", "urlRewrite"].iter().any(|settings| {
        let replaces = |owner: &Value| {
            items(&owner["filters"]).iter().any(|filter| has(&filter[settings]["path"], "replacePrefixMatch"))
        };
        // The API server objects when one backend replaces the prefix, but not when several do.
        replaces(rule) || items(&rule["backendRefs"]).iter().filter(|backend| replaces(backend)).count() == 1
    });
    if is_replaced && !matches!(items(&rule["matches"]), [only] if only["path"]["type"] == "PathPrefix") {
        return refuse_at(
            "matches",
            "`ReplacePrefixMatch` needs a rule with exactly one match, of type `PathPrefix`",
            "give each prefix a rule of its own, or use `ReplaceFullPath`",
        );
    }
    Ok(())
}
