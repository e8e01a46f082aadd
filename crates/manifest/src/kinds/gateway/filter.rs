//! Filters, of a listener, a rule or one backend.

use serde_json::Value;

use super::reference::{backend_reference, local_reference};
use super::values::{HTTP_METHODS, URL_PATH, dns_name, header_name, header_value, origin};
use crate::schema::{
    Schema, Verdict, boolean, has, integer, list, long_integer, object, one_of, port, refuse, refuse_at, text,
};

/// A filter's `type`, the field that holds its settings, and their schema.
type Variant = (&'static str, &'static str, Schema);

const REPEATABLE: [&str; 3] = ["RequestMirror", "ExtensionRef", "ExternalAuth"];

pub(super) fn grpc_filters() -> Schema {
    filters([])
}

pub(super) fn http_filters() -> Schema {
    filters([
        ("RequestRedirect", "requestRedirect", redirect()),
        ("URLRewrite", "urlRewrite", rewrite()),
        ("CORS", "cors", cors()),
        ("ExternalAuth", "externalAuth", external_auth()),
    ])
}

pub(super) fn listener_filters() -> Schema {
    let variants = vec![
        ("ExternalAuth", "externalAuth", external_auth()),
        ("ExtensionRef", "extensionRef", local_reference()),
    ];
    object([("requests", list(union("type", variants)).at_most(16))])
}

fn filters(more: impl IntoIterator<Item = Variant>) -> Schema {
    let mut variants = vec![
        ("RequestHeaderModifier", "requestHeaderModifier", header_modifier()),
        ("ResponseHeaderModifier", "responseHeaderModifier", header_modifier()),
        ("RequestMirror", "requestMirror", mirror()),
        ("ExtensionRef", "extensionRef", local_reference()),
    ];
    variants.extend(more);
    list(union("type", variants)).at_most(16).list_rule(go_together)
}

pub(super) fn union(tag: &'static str, variants: Vec<Variant>) -> Schema {
    let words: Vec<_> = variants.iter().map(|&(word, ..)| word).collect();
    let pairs = variants.iter().map(|&(word, field, _)| (word, field)).collect();
    object([(tag, one_of(&words).required())])
        .with(variants.into_iter().map(|(_, field, schema)| (field, schema)))
        .tagged(tag, pairs)
}

fn go_together(filters: &[Value]) -> Verdict {
    let types = || filters.iter().filter_map(|filter| filter["type"].as_str());
    for (index, later) in types().enumerate() {
        for earlier in types().take(index) {
            let (message, help) = match (earlier, later) {
                ("RequestRedirect", "URLRewrite") | ("URLRewrite", "RequestRedirect") => (
                    "a request cannot be both redirected and rewritten".to_owned(),
                    "remove one of the filters",
                ),
                _ if earlier == later && !REPEATABLE.contains(&later) => {
                    (format!("there is already a {later} filter"), "join the two into one")
                }
                _ => continue,
            };
            return refuse_at(format!("[{index}].type"), message, help);
        }
    }
    Ok(())
}

fn header_modifier() -> Schema {
    let header = object([("name", header_name().required()), ("value", header_value().required())]);
    let headers = list(header).at_most(16).unique_by(&["name"]);
    object([("set", headers.clone()), ("add", headers), ("remove", list(text()).at_most(16).unique())])
}

fn mirror() -> Schema {
    let fraction = object([
        ("numerator", long_integer().at_least(0).required()),
        ("denominator", long_integer().at_least(1).default(100)),
    ]);
    object([
        ("backendRef", backend_reference().required()),
        ("percent", long_integer().range(0..=100)),
        ("fraction", fraction),
    ])
    .rule(|mirror| {
        if has(mirror, "percent") && has(mirror, "fraction") {
            return refuse_at("fraction", "`percent` and `fraction` are both set", "keep one");
        }
        if mirror["fraction"]["numerator"].as_i64() > mirror["fraction"]["denominator"].as_i64() {
            let help = "lower `numerator`, or raise `denominator`, which is 100 unless given";
            return refuse_at("fraction", "the fraction is more than the whole", help);
        }
        Ok(())
    })
}

fn rewrite() -> Schema {
    let path = vec![
        ("ReplaceFullPath", "replaceFullPath", text().at_most(1024)),
        ("ReplacePrefixMatch", "replacePrefixMatch", text().at_most(1024)),
    ];
    object([("hostname", dns_name()), ("path", union("type", path))])
}

fn redirect() -> Schema {
    let status = long_integer().among([301, 302, 303, 307, 308].map(Value::from).into());
    rewrite().with([
        ("scheme", one_of(&["http", "https"])),
        ("port", port()),
        ("statusCode", status.default(302)),
    ])
}

fn cors() -> Schema {
    let allowed = |item, most| {
        list(item).at_most(most).unique().list_rule(|items| {
            if items.len() > 1 && items.iter().any(|item| item == "*") {
                return refuse("`*` is listed with other values", "keep `*` alone, or remove it");
            }
            Ok(())
        })
    };
    object([
        ("allowCredentials", boolean()),
        ("allowHeaders", allowed(header_name(), 64)),
        ("allowMethods", allowed(one_of(&[&HTTP_METHODS[..], &["*"]].concat()), 9)),
        ("allowOrigins", allowed(origin(), 64)),
        ("exposeHeaders", list(header_name()).at_most(64).unique()),
        ("maxAge", long_integer().at_least(1).default(5)),
    ])
}

fn external_auth() -> Schema {
    let headers = || list(text()).at_most(64).unique();
    let grpc = object([("allowedHeaders", headers())]);
    let http = grpc
        .clone()
        .with([("allowedResponseHeaders", headers()), ("path", text().at_most(1024).format(URL_PATH))]);
    union("protocol", vec![("HTTP", "http", http), ("GRPC", "grpc", grpc)]).with([
        ("backendRef", backend_reference().required()),
        ("forwardBody", object([("maxSize", integer())])),
    ])
}
