//! A rule's matches.

use itertools::Itertools;
use portico_api::gateway::{self as api, MethodMatch, RouteMatch, ValueMatch};
use portico_api::{Kind, Str};
use portico_model::{HeaderMatch, Match, PathMatch, QueryMatch, TextMatch};
use smol_str::format_smolstr;

use super::Precedence;
use crate::fault::{Fault, Place};
use crate::re2;

const HTTP_METHODS: [&str; 9] =
    ["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"];

pub(super) fn compile(spec: &RouteMatch, place: &Place) -> Result<(Match, Precedence), Fault> {
    let mut matcher = Match::EVERYTHING;
    // Of several entries with one name, the spec keeps the first.
    for (index, header) in spec.headers.iter().enumerate().unique_by(|(_, header)| header.name.to_lowercase())
    {
        let name = match header.name.to_ascii_lowercase().as_str() {
            "host" => Str::new_static(":authority"),
            name => name.into(),
        };
        matcher.headers.push(HeaderMatch {
            name,
            value: text(header, &place.item("headers", index))?,
            invert: false,
        });
    }
    for (index, parameter) in spec.query_params.iter().enumerate().unique_by(|(_, parameter)| &parameter.name)
    {
        let value = text(parameter, &place.item("queryParams", index))?;
        matcher.query.push(QueryMatch { name: parameter.name.clone(), value });
    }

    if place.object.kind == Kind::GrpcRoute {
        return grpc(matcher, spec.method.as_deref(), place);
    }
    matcher.path = path(&spec.path, place)?;
    if let Some(MethodMatch::Http(method)) = spec.method.as_deref() {
        if !HTTP_METHODS.contains(&method.as_str()) {
            return Err(place.field("method").unknown_value(method, &HTTP_METHODS.join(", ")));
        }
        matcher.method = Some(method.clone());
    }
    let precedence = Precedence::http(&matcher);
    Ok((matcher, precedence))
}

/// A valid match for every request that an invalid one may have been meant for.
pub(super) fn widened(spec: &RouteMatch, place: &Place) -> (Match, Precedence) {
    if place.object.kind == Kind::GrpcRoute {
        let matcher = Match { grpc: true, ..Match::EVERYTHING };
        let precedence = Precedence::grpc(&matcher, 0, 0);
        return (matcher, precedence);
    }
    let matcher = Match::path(match path(&spec.path, place) {
        Ok(path @ (PathMatch::Exact(_) | PathMatch::Prefix(_))) => path,
        _ => PathMatch::Regex(format_smolstr!("{}.*", re2::literal_start(&spec.path.value))),
    });
    let precedence = Precedence::first_for_path(&matcher);
    (matcher, precedence)
}

/// A prefix without the trailing slash that the spec says to ignore.
pub(super) fn segments(prefix: &str) -> Str {
    match prefix.trim_end_matches('/') {
        "" => Str::new_static("/"),
        trimmed => trimmed.into(),
    }
}

fn path(spec: &api::PathMatch, place: &Place) -> Result<PathMatch, Fault> {
    match spec.r#type.as_str() {
        "Exact" => Ok(PathMatch::Exact(spec.value.clone())),
        "PathPrefix" => Ok(PathMatch::Prefix(segments(&spec.value))),
        "RegularExpression" => regex(&spec.value, &place.field("path.value")).map(PathMatch::Regex),
        other => Err(place.field("path.type").unknown_value(other, "Exact, PathPrefix or RegularExpression")),
    }
}

fn text(spec: &ValueMatch, place: &Place) -> Result<TextMatch, Fault> {
    match spec.r#type.as_str() {
        "Exact" => Ok(TextMatch::Exact(spec.value.clone())),
        "RegularExpression" => regex(&spec.value, &place.field("value")).map(TextMatch::Regex),
        other => Err(place.field("type").unknown_value(other, "Exact or RegularExpression")),
    }
}

fn grpc(mut matcher: Match, spec: Option<&MethodMatch>, place: &Place) -> Result<(Match, Precedence), Fault> {
    let (r#type, service, method) = match spec {
        Some(MethodMatch::Grpc { r#type, service, method }) => {
            (r#type.as_str(), non_empty(service), non_empty(method))
        }
        _ => ("Exact", None, None),
    };
    matcher.path = match (r#type, service.map(|name| name.trim_start_matches('.')), method) {
        ("Exact" | "RegularExpression", None, None) => matcher.path,
        ("Exact", Some(service), Some(method)) => PathMatch::Exact(format_smolstr!("/{service}/{method}")),
        ("Exact", Some(service), None) => PathMatch::Prefix(format_smolstr!("/{service}")),
        ("Exact", None, Some(method)) => PathMatch::Regex(format_smolstr!("/[^/]+/{}", re2::escape(method))),
        ("RegularExpression", ..) => {
            let part = |pattern: Option<&str>, field| match pattern {
                Some(pattern) => regex(pattern, &place.field(field)).map(|pattern| re2::embeddable(&pattern)),
                None => Ok("[^/]+".to_owned()),
            };
            let whole = format!("/{}/{}", part(service, "method.service")?, part(method, "method.method")?);
            PathMatch::Regex(regex(&whole, &place.field("method"))?)
        }
        (other, ..) => {
            return Err(place.field("method.type").unknown_value(other, "Exact or RegularExpression"));
        }
    };
    // Without a service's name, the path alone would take plain HTTP requests too.
    matcher.grpc = service.is_none() || r#type != "Exact";
    let precedence = Precedence::grpc(&matcher, service.map_or(0, str::len), method.map_or(0, str::len));
    Ok((matcher, precedence))
}

fn non_empty(text: &Option<Str>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn regex(pattern: &str, place: &Place) -> Result<Str, Fault> {
    re2::check(pattern).map(|()| pattern.into()).map_err(|why| {
        let help =
            "Envoy takes RE2's syntax, and matches the whole text: https://github.com/google/re2/wiki/Syntax";
        place.fault(
            "UnsupportedValue",
            "invalid-regex",
            format!("`{pattern}` is not a usable regex: {why}"),
            help,
        )
    })
}
