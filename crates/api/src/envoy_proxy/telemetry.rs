//! Access logs, traces and metrics.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::policy::Server;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Telemetry {
    /// A line for each request. The default is none.
    pub access_log: Option<AccessLog>,
    /// A span for each request. The default is none.
    pub tracing: Option<Tracing>,
    /// What Prometheus gets.
    pub metrics: Option<Metrics>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AccessLog {
    /// Writes nothing, whatever `settings` say.
    pub disable: bool,
    /// With none, JSON goes to standard output.
    #[schemars(length(max = 16))]
    pub settings: Vec<AccessLogSetting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccessLogSetting {
    /// The default is JSON that names the route and the backend.
    pub format: Option<LogFormat>,
    /// Where the lines go.
    #[schemars(length(min = 1, max = 16))]
    pub sinks: Vec<LogSink>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LogFormat {
    /// Without `text` or `json`, Portico's own format of this type.
    pub r#type: Option<LogFormatType>,
    /// With Envoy's command operators, such as `%RESPONSE_CODE%`.
    pub text: Option<Str>,
    /// Each field's format.
    pub json: Option<BTreeMap<Str, Str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum LogFormatType {
    Text,
    #[serde(rename = "JSON")]
    Json,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LogSink {
    /// `File` or `OpenTelemetry`.
    pub r#type: Option<Str>,
    /// For type `File`.
    pub file: Option<FileSink>,
    /// For type `OpenTelemetry`.
    pub open_telemetry: Option<OtlpSink>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FileSink {
    /// The default is `/dev/stdout`.
    #[schemars(length(min = 1, max = 4096))]
    pub path: Option<Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OtlpSink {
    #[serde(flatten)]
    pub collector: Collector,
    /// Attributes of the resource.
    pub resource_attributes: BTreeMap<Str, Str>,
    /// The older name of `resourceAttributes`.
    pub resources: BTreeMap<Str, Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Collector {
    #[serde(flatten)]
    pub server: Server,
    /// The name of a collector that takes OTLP over gRPC, in place of `backendRefs`.
    pub host: Option<Str>,
    /// Its port. The default is 4317.
    #[schemars(range(min = 1))]
    pub port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tracing {
    /// Where spans go, as OTLP over gRPC.
    pub provider: TracingProvider,
    /// The percentage of requests that start a trace. The default is 100.
    #[schemars(range(max = 100))]
    pub sampling_rate: Option<u32>,
    /// The same, for finer shares.
    pub sampling_fraction: Option<Share>,
    /// Further attributes of each span.
    #[serde(default)]
    pub custom_tags: BTreeMap<Str, CustomTag>,
    /// Further attributes, with Envoy's command operators.
    #[serde(default)]
    pub tags: BTreeMap<Str, Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TracingProvider {
    /// Only `OpenTelemetry`, the default.
    pub r#type: Option<Str>,
    #[serde(flatten)]
    pub collector: Collector,
    /// The default is the Gateway's name, a dot, and its namespace.
    pub service_name: Option<Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    /// How many in each `denominator`.
    pub numerator: u32,
    /// The default is 100.
    #[schemars(range(min = 1))]
    pub denominator: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CustomTag {
    /// Has no effect: whichever of the other fields is set holds.
    #[schemars(extend("enum" = ["Literal", "Environment", "RequestHeader"]))]
    pub r#type: Option<Str>,
    /// Fixed text.
    pub literal: Option<LiteralTag>,
    /// A variable of the proxy's environment.
    pub environment: Option<NamedTag>,
    /// A header of the request.
    pub request_header: Option<NamedTag>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LiteralTag {
    /// The text.
    #[schemars(length(min = 1))]
    pub value: Str,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NamedTag {
    /// Its name.
    #[schemars(regex(pattern = "^[-_.:a-zA-Z0-9]+$"))]
    pub name: Str,
    /// For when it is absent.
    pub default_value: Option<Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Metrics {
    /// Counts each route's requests, and times them. The default is true.
    pub enable_route_stats: Option<bool>,
}
