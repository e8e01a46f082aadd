//! Which requests a route is for.

use envoy_types::pb::envoy::config::route::v3::header_matcher::HeaderMatchSpecifier;
use envoy_types::pb::envoy::config::route::v3::query_parameter_matcher::QueryParameterMatchSpecifier;
use envoy_types::pb::envoy::config::route::v3::route_match::{GrpcRouteMatchOptions, PathSpecifier};
use envoy_types::pb::envoy::config::route::v3::{HeaderMatcher, QueryParameterMatcher, RouteMatch};
use envoy_types::pb::envoy::r#type::matcher::v3::string_matcher::MatchPattern;
use envoy_types::pb::envoy::r#type::matcher::v3::{RegexMatcher, StringMatcher};
use portico_model::{HeaderMatch, Match, PathMatch, QueryMatch, TextMatch};

pub(crate) fn route_match(matcher: &Match) -> RouteMatch {
    let method = matcher.method.clone().map(|method| HeaderMatch {
        name: ":method".into(),
        value: TextMatch::Exact(method),
        invert: false,
    });
    RouteMatch {
        path_specifier: Some(path(&matcher.path)),
        headers: method.iter().chain(&matcher.headers).map(header).collect(),
        query_parameters: matcher.query.iter().map(query_parameter).collect(),
        grpc: matcher.grpc.then_some(GrpcRouteMatchOptions {}),
        ..Default::default()
    }
}

pub(crate) fn regex(pattern: &str) -> RegexMatcher {
    // Envoy refuses the empty pattern, though RE2 does not.
    let pattern = if pattern.is_empty() { "^$" } else { pattern };
    RegexMatcher { regex: pattern.into(), ..Default::default() }
}

pub(crate) fn starts_with(prefix: &str) -> StringMatcher {
    StringMatcher { match_pattern: Some(MatchPattern::Prefix(prefix.into())), ignore_case: false }
}

fn path(path: &PathMatch) -> PathSpecifier {
    match path {
        PathMatch::Exact(path) => PathSpecifier::Path(path.to_string()),
        PathMatch::Regex(pattern) => PathSpecifier::SafeRegex(regex(pattern)),
        PathMatch::Prefix(prefix) if prefix == "/" => PathSpecifier::Prefix(prefix.to_string()),
        PathMatch::Prefix(prefix) => PathSpecifier::PathSeparatedPrefix(prefix.to_string()),
    }
}

pub(crate) fn header(header: &HeaderMatch) -> HeaderMatcher {
    HeaderMatcher {
        name: header.name.to_string(),
        header_match_specifier: Some(HeaderMatchSpecifier::StringMatch(text(&header.value))),
        invert_match: header.invert,
        ..Default::default()
    }
}

pub(crate) fn query_parameter(parameter: &QueryMatch) -> QueryParameterMatcher {
    QueryParameterMatcher {
        name: parameter.name.to_string(),
        query_parameter_match_specifier: Some(QueryParameterMatchSpecifier::StringMatch(text(
            &parameter.value,
        ))),
    }
}

pub(crate) fn text(text: &TextMatch) -> StringMatcher {
    let pattern = match text {
        TextMatch::Exact(value) => MatchPattern::Exact(value.to_string()),
        TextMatch::Regex(pattern) => MatchPattern::SafeRegex(regex(pattern)),
    };
    StringMatcher { match_pattern: Some(pattern), ignore_case: false }
}
