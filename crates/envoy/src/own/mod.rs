//! What no filter of Envoy's does, as one Lua script of Portico's.
//!
//! The script stands once in a table. Each filter that runs it names a role and holds its settings as data, so no
//! user's text ever becomes code.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::google::protobuf::Any;
use portico_model::{
    Action, Computed, ErrorServer, Origin, ResponseHeader, Segment, Str, Subrequest, Template, Variable,
};
use serde_json::{Value, json};

use crate::headers::set_format;
use crate::security::waiver;
use crate::{headers, lua};

const SOURCE: &str = concat!(
    include_str!("template.lua"),
    include_str!("subrequest.lua"),
    include_str!("errors.lua"),
    include_str!("rewrites.lua"),
    include_str!("main.lua"),
);

/// No object has this kind.
pub(crate) static ORIGIN: Origin = Origin {
    kind: Str::new_static("_portico"),
    namespace: Str::new_static(""),
    name: Str::new_static("script"),
    field: Str::new_static(""),
};

/// Tells the script who made a response.
const DETAILS: &str = "x-portico-details";

pub(crate) fn settings() -> Any {
    lua::own_settings("own", SOURCE)
}

pub(crate) fn is_needed(action: &Action) -> bool {
    action.handling.as_ref().is_some_and(|handling| handling.error_server.is_some())
        || action.computed.target.is_some()
        || edits_responses(&action.computed)
}

pub(crate) fn subrequest(call: &Subrequest) -> TypedExtensionConfig {
    filter(json!({
        "role": "subrequest",
        "cluster": call.cluster.name(),
        "method": call.method,
        "authority": template(&call.authority),
        "target": template(&call.target),
        "headers": pairs(&call.headers),
        "copied": call.copied_headers,
        "sign_in": call.sign_in.as_ref().map(template),
        "always_cookies": call.always_sets_cookies,
        "timeout_ms": call.timeout.as_millis() as u64,
        "waiver": (!call.waived_for.is_empty()).then_some([waiver::NAMESPACE, waiver::KEY, waiver::WAIVED]),
    }))
}

pub(crate) fn error_server(server: &ErrorServer) -> impl Iterator<Item = TypedExtensionConfig> + use<> {
    let script = filter(json!({
        "role": "errors",
        "cluster": server.cluster.name(),
        "statuses": Vec::from_iter(server.statuses.iter().map(u16::to_string)),
        "headers": pairs(&server.headers),
        "details": server.is_only_for_own.then_some(DETAILS),
    }));
    let details =
        || headers::filter("details", [], [headers::append(set_format(DETAILS, "%RESPONSE_CODE_DETAILS%"))]);
    [script].into_iter().chain(server.is_only_for_own.then(details))
}

pub(crate) fn target(computed: &Computed) -> Option<TypedExtensionConfig> {
    Some(filter(json!({"role": "target", "target": template(computed.target.as_ref()?)})))
}

pub(crate) fn response_edits(computed: &Computed) -> Option<TypedExtensionConfig> {
    let pair = |pair: Option<(Template, Template)>| pair.map(|(old, new)| [template(&old), template(&new)]);
    let header = |header: &ResponseHeader| json!([header.name, template(&header.value), header.is_added]);
    edits_responses(computed).then(|| {
        let replacements = computed.replacements.clone().unwrap_or_default();
        filter(json!({
            "role": "response",
            "location": pair(replacements.location),
            "domain": pair(replacements.cookie_domain),
            "path": pair(replacements.cookie_path),
            "headers": Vec::from_iter(computed.response_headers.iter().filter(|it| it.spares_errors).map(header)),
        }))
    })
}

fn edits_responses(computed: &Computed) -> bool {
    computed.replacements.is_some() || computed.response_headers.iter().any(|header| header.spares_errors)
}

fn filter(mut settings: Value) -> TypedExtensionConfig {
    if let Value::Object(fields) = &mut settings {
        fields.retain(|_, value| !value.is_null());
    }
    lua::entry_filter(ORIGIN.path(), [("settings".to_owned(), settings)].into_iter().collect())
}

fn pairs(headers: &[(Str, Template)]) -> Value {
    headers.iter().map(|(name, value)| json!([name, template(value)])).collect()
}

/// A text, or the name of a function in `template.lua` with its argument, for each segment.
fn template(template: &Template) -> Value {
    let variable = |variable: &Variable| match variable {
        Variable::Header(name) => json!(["header", name]),
        Variable::Cookie(name) => json!(["cookie", name]),
        Variable::Parameter(name) => json!(["parameter", name]),
        Variable::Host => json!(["host"]),
        Variable::Path => json!(["path"]),
        Variable::EscapedTarget => json!(["escaped_target"]),
        Variable::Query => json!(["query"]),
        Variable::QueryMark => json!(["query_mark"]),
        Variable::Group(number) => json!(["extract", number.to_string()]),
        Variable::ClientAddress => json!(["address"]),
        Variable::Subject => json!(["tls", "subjectPeerCertificate"]),
        Variable::Issuer => json!(["tls", "issuerPeerCertificate"]),
        Variable::Serial => json!(["tls", "serialNumberPeerCertificate"]),
        Variable::Certificate => json!(["tls", "urlEncodedPemEncodedPeerCertificate"]),
    };
    let segment = |segment: &Segment| match segment {
        Segment::Text(text) => json!(text),
        Segment::Variable(it) => variable(it),
    };
    template.segments().iter().map(segment).collect()
}
