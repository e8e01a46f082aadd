//! Traces, by OpenTelemetry.

use envoy_types::pb::envoy::config::route::v3 as route;
use envoy_types::pb::envoy::config::trace::v3::OpenTelemetryConfig;
use envoy_types::pb::envoy::config::trace::v3::tracing::{Http, http::ConfigType};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager as pb;
use envoy_types::pb::envoy::r#type::tracing::v3::CustomTag;
use envoy_types::pb::envoy::r#type::tracing::v3::custom_tag::{Environment, Header, Literal, Type};
use envoy_types::pb::envoy::r#type::v3::Percent;
use envoy_types::util::pack_any;
use portico_model::{Spans, Tag, Tracing};

use super::{BACKEND, NAMESPACE, ROUTE};
use crate::computed;
use crate::guard::grpc_service;
use crate::proto::per_million;

pub(super) fn config(tracing: &Tracing) -> pb::Tracing {
    let exporter = OpenTelemetryConfig {
        grpc_service: Some(grpc_service(&tracing.collector)),
        service_name: tracing.service_name.to_string(),
        ..Default::default()
    };
    let own = [("portico.namespace", NAMESPACE), ("portico.route", ROUTE), ("portico.backend", BACKEND)];
    let tags = (own.into_iter().map(|(name, format)| (name, Type::Value(format.into()))))
        .chain(tracing.tags.iter().map(|(name, value)| (name.as_str(), tag(value))));
    pb::Tracing {
        provider: Some(Http {
            name: "envoy.tracers.opentelemetry".into(),
            config_type: Some(ConfigType::TypedConfig(pack_any(exporter))),
        }),
        random_sampling: Some(Percent { value: f64::from(tracing.per_million) / 10_000.0 }),
        // Or a client could have itself traced with `x-client-trace-id`.
        client_sampling: Some(Percent { value: 0.0 }),
        operation: "%REQ(:METHOD)% %ROUTE_NAME%".into(),
        custom_tags: tags.map(|(name, value)| CustomTag { tag: name.into(), r#type: Some(value) }).collect(),
        ..Default::default()
    }
}

pub(crate) fn spans(spans: &Spans) -> route::Tracing {
    let share = per_million(spans.per_million);
    route::Tracing {
        client_sampling: per_million(0),
        random_sampling: share,
        // Or a client's `traceparent` would have a route traced that asks for none.
        overall_sampling: share.filter(|_| spans.per_million == 0),
        operation: spans.name.as_ref().map(computed::format).unwrap_or_default(),
        ..Default::default()
    }
}

fn tag(tag: &Tag) -> Type {
    match tag {
        Tag::Literal(text) => Type::Literal(Literal { value: text.to_string() }),
        Tag::Format(format) => Type::Value(format.to_string()),
        Tag::Variable { name, default } => {
            Type::Environment(Environment { name: name.to_string(), default_value: default.to_string() })
        }
        Tag::Header { name, default } => {
            Type::RequestHeader(Header { name: name.to_string(), default_value: default.to_string() })
        }
    }
}
