//! The parts of an action that depend on the request, as Envoy's format strings.
//!
//! What no format can cut out of a request, a filter first puts into its metadata.

use std::collections::BTreeSet;

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use envoy_types::pb::envoy::config::route::v3::route_action::HostRewriteSpecifier;
use envoy_types::pb::envoy::config::route::v3::{Route, route};
use envoy_types::pb::envoy::extensions::filters::http::header_to_metadata::v3::Config;
use envoy_types::pb::envoy::extensions::filters::http::header_to_metadata::v3::config::{KeyValuePair, Rule};
use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatchAndSubstitute;
use portico_model::{Action, Computed, Segment, Template, Variable};

use crate::headers::{self, set_format};
use crate::matching::regex;
use crate::proto::extension;

/// `own/template.lua` reads it too.
const EXTRACTS: &str = "portico.extracts";

/// Holds the path without its query, while groups are cut out of it.
const PATH: &str = "x-portico-path";

/// Mostly none.
pub(crate) fn extraction(action: &Action) -> Vec<TypedExtensionConfig> {
    let span = action.handling.as_ref().and_then(|it| it.spans.as_ref()?.name.as_ref());
    let variables =
        BTreeSet::from_iter(action.computed.templates().chain(span).flat_map(Template::variables));
    let request_rules = Vec::from_iter(variables.into_iter().flat_map(|it| rules(it, &action.computed)));
    let needs_path = request_rules.iter().any(|rule| rule.header == PATH);
    let cutting = (!request_rules.is_empty())
        .then(|| extension("extracts", Config { request_rules, ..Default::default() }));
    let shown = needs_path
        .then(|| headers::filter("path", [headers::append(set_format(PATH, "%PATH(NQ:PATH)%"))], []));
    let hidden = needs_path.then(|| headers::filter("no-path", [headers::removal(PATH)], []));
    [shown, cutting, hidden].into_iter().flatten().collect()
}

pub(crate) fn apply(computed: &Computed, route: &mut Route) {
    for (name, value) in &computed.request_headers {
        // Envoy removes before it reads, and adds nothing that is empty.
        if value.variables().all(|it| *it != Variable::Header(name.clone())) {
            route.request_headers_to_remove.push(name.to_string());
        }
        route.request_headers_to_add.push(set_format(name, &format(value)));
    }
    for header in computed.response_headers.iter().filter(|header| !header.spares_errors) {
        let mut option = set_format(&header.name, &format(&header.value));
        if header.is_added {
            option.set_append_action(HeaderAppendAction::AppendIfExistsOrAdd);
        }
        route.response_headers_to_add.push(option);
    }
    if let (Some(host), Some(route::Action::Route(forward))) = (&computed.host, &mut route.action) {
        forward.host_rewrite_specifier = Some(HostRewriteSpecifier::HostRewrite(format(host)));
    }
}

pub(crate) fn format(template: &Template) -> String {
    let segment = |segment: &Segment| match segment {
        Segment::Text(text) => text.replace('%', "%%"),
        Segment::Variable(Variable::Header(name)) if name != ":path" => format!("%REQ({name})%"),
        Segment::Variable(Variable::Parameter(name)) => format!("%QUERY_PARAM({name})%"),
        Segment::Variable(Variable::ClientAddress) => "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%".into(),
        Segment::Variable(Variable::Subject) => "%DOWNSTREAM_PEER_SUBJECT%".into(),
        Segment::Variable(Variable::Issuer) => "%DOWNSTREAM_PEER_ISSUER%".into(),
        Segment::Variable(Variable::Serial) => "%DOWNSTREAM_PEER_SERIAL%".into(),
        Segment::Variable(Variable::Certificate) => "%DOWNSTREAM_PEER_CERT%".into(),
        Segment::Variable(variable) => format!("%DYNAMIC_METADATA({EXTRACTS}:{})%", key(variable)),
    };
    template.segments().iter().map(segment).collect()
}

fn key(variable: &Variable) -> String {
    match variable {
        Variable::Group(number) => number.to_string(),
        Variable::Cookie(name) => format!("cookie-{name}"),
        Variable::Host => "host".into(),
        Variable::Path => "path".into(),
        Variable::Query => "query".into(),
        Variable::QueryMark => "mark".into(),
        _ => "target".into(),
    }
}

/// All that is of the path is kept here, since a rewrite changes it.
fn rules(variable: &Variable, computed: &Computed) -> Option<Rule> {
    let stored = |regex_value_rewrite| {
        let (metadata_namespace, key) = (EXTRACTS.into(), key(variable));
        Some(KeyValuePair { metadata_namespace, key, regex_value_rewrite, ..Default::default() })
    };
    let cut = |header: &str, pattern: &str, group: u8| {
        let rewrite =
            RegexMatchAndSubstitute { pattern: Some(regex(pattern)), substitution: format!(r"\{group}") };
        Some(Rule { header: header.into(), on_header_present: stored(Some(rewrite)), ..Default::default() })
    };
    match variable {
        Variable::Cookie(name) => {
            Some(Rule { cookie: name.to_string(), on_header_present: stored(None), ..Default::default() })
        }
        Variable::Host => cut(":authority", "^(.*?)(?::[0-9]*)?$", 1),
        Variable::Path => cut(":path", "^([^?]*).*", 1),
        Variable::Query => cut(":path", r"^[^?]*\??(.*)", 1),
        Variable::QueryMark => cut(":path", r"^[^?]*(?:(\?).+)?.*", 1),
        Variable::Group(number) => cut(PATH, computed.pattern.as_ref()?, *number),
        _ if [Variable::TARGET, Variable::EscapedTarget].contains(variable) => {
            Some(Rule { header: ":path".into(), on_header_present: stored(None), ..Default::default() })
        }
        _ => None,
    }
}
