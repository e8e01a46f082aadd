//! Limits on a request's body.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::common::matching::v3::ExtensionWithMatcher;
use envoy_types::pb::envoy::extensions::filters::common::matcher::action::v3::SkipFilter;
use envoy_types::pb::envoy::extensions::filters::http::body_size_limit::v3::BodySizeLimit;
use envoy_types::pb::envoy::extensions::filters::http::buffer::v3::{
    Buffer, BufferPerRoute, buffer_per_route::Override,
};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpFilter;
use envoy_types::pb::envoy::r#type::matcher::v3::HttpRequestHeaderMatchInput;
use envoy_types::pb::google::protobuf::{Any, UInt64Value};
use envoy_types::util::pack_any;
use portico_model::Handling;

use crate::proto::{extension, http_filter, uint32};
use crate::selector;

const BUFFER: &str = "portico.buffer";

pub(super) fn size_limit(handling: &Handling) -> Option<TypedExtensionConfig> {
    let value = handling.max_body_bytes.filter(|bytes| *bytes > 0)?;
    Some(extension("body-size", BodySizeLimit { max_request_bytes: Some(UInt64Value { value }) }))
}

/// It stands in the listener, where alone a filter can pass over upgrades, and a route only turns it on. Nearly every
/// Ingress does, so that must be cheap.
pub(crate) fn buffer_filter() -> HttpFilter {
    let upgrade = || HttpRequestHeaderMatchInput { header_name: "upgrade".into() };
    let is_upgrade = ["websocket", "spdy/"].map(|name| selector::starts_in_any_case(upgrade(), name.into()));
    let skipping =
        selector::first_of([(selector::any(is_upgrade.into()), selector::action("skip", SkipFilter {}))]);
    let extension_config = Some(extension(BUFFER, Buffer { max_request_bytes: uint32(1) }));
    let filter = ExtensionWithMatcher { xds_matcher: Some(skipping), extension_config, ..Default::default() };
    HttpFilter { disabled: true, ..http_filter(BUFFER, filter) }
}

pub(super) fn buffer(handling: &Handling) -> Option<(String, Any)> {
    let limit = Override::Buffer(Buffer { max_request_bytes: uint32(handling.buffer_bytes?) });
    Some((BUFFER.into(), pack_any(BufferPerRoute { r#override: Some(limit) })))
}
