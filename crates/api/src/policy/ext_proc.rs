//! The external processors of an `EnvoyExtensionPolicy`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::BackendReference;
use crate::Str;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtProc {
    /// The Service that speaks Envoy's `ExternalProcessor` protocol over gRPC. Portico takes exactly one.
    #[schemars(length(min = 1, max = 16))]
    pub backend_refs: Vec<BackendReference>,
    /// How long the processor may take to answer each message. The default is `200ms`, and the most `1h`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = "^([0-9]{1,5}(h|m|s|ms)){1,4}$"))]
    pub message_timeout: Option<Str>,
    /// Lets requests go on without the processor when it fails, or when this entry is invalid.
    #[serde(default)]
    pub fail_open: bool,
    /// What the processor is sent. Without it, nothing is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processing_mode: Option<ProcessingMode>,
    /// Sends without waiting for answers, and ignores them. Bodies must then be `Streamed`.
    #[serde(default)]
    pub shadow_mode: bool,
    /// The dynamic metadata that the processor reads and writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<ExtProcMetadata>,
    /// What the client gets when the processor fails. The default is 500.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = super::ERROR_STATUSES))]
    pub status_on_error: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProcessingMode {
    /// If present, the request's headers are sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<ProcessingOptions>,
    /// If present, the response's headers are sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<ProcessingOptions>,
    /// Lets the processor change the mode for one request, with `mode_override`.
    #[serde(default)]
    pub allow_mode_override: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProcessingOptions {
    /// How the body is sent. Without it, the body is not. `FullDuplexStreamed` also sends trailers, and does not
    /// go with `failOpen`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<BodyProcessing>,
    /// Envoy's attributes to send with the first message, such as `request.path`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(
        length(max = 64),
        inner(
            length(max = 253),
            regex(
                pattern = r"^(connection\.|source\.|destination\.|request\.|response\.|upstream\.|xds\.route_)[a-z_1-9]*$"
            )
        )
    )]
    pub attributes: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum BodyProcessing {
    Streamed,
    Buffered,
    BufferedPartial,
    FullDuplexStreamed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtProcMetadata {
    /// The namespaces that the processor is sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(min = 1, max = 253)))]
    pub accessible_namespaces: Vec<Str>,
    /// The namespaces that it may write. None may start with `envoy.` or `portico.`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), inner(length(min = 1, max = 253)))]
    pub writable_namespaces: Vec<Str>,
}
