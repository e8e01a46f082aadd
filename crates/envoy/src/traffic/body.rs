//! Limits on a request's body.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::filters::http::body_size_limit::v3::BodySizeLimit;
use envoy_types::pb::envoy::extensions::filters::http::buffer::v3::Buffer;
use envoy_types::pb::google::protobuf::UInt64Value;
use portico_model::Handling;

use crate::proto::{extension, uint32};

pub(super) fn size_limit(handling: &Handling) -> Option<TypedExtensionConfig> {
    let value = handling.max_body_bytes.filter(|bytes| *bytes > 0)?;
    Some(extension("body-size", BodySizeLimit { max_request_bytes: Some(UInt64Value { value }) }))
}

pub(super) fn buffer(handling: &Handling) -> Option<TypedExtensionConfig> {
    Some(extension("buffer", Buffer { max_request_bytes: uint32(handling.buffer_bytes?) }))
}
