//! Short ways to write the small messages that every feature needs.

use std::net::SocketAddr;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::config_source::ConfigSourceSpecifier;
use envoy_types::pb::envoy::config::core::v3::socket_address::PortSpecifier;
use envoy_types::pb::envoy::config::core::v3::{
    Address, AggregatedConfigSource, ApiVersion, ConfigSource, DataSource, SocketAddress,
    TypedExtensionConfig, address, data_source,
};
use envoy_types::pb::google::protobuf::{self, BoolValue, UInt32Value};
use envoy_types::util::pack_any;

pub(crate) fn boolean(value: bool) -> Option<BoolValue> {
    Some(BoolValue { value })
}

pub(crate) fn uint32(value: u32) -> Option<UInt32Value> {
    Some(UInt32Value { value })
}

pub(crate) fn duration(value: Duration) -> Option<protobuf::Duration> {
    let seconds = value.as_secs().try_into().unwrap_or(i64::MAX);
    Some(protobuf::Duration { seconds, nanos: value.subsec_nanos().cast_signed() })
}

pub(crate) fn inline(text: &str) -> Option<DataSource> {
    Some(DataSource {
        specifier: Some(data_source::Specifier::InlineString(text.into())),
        ..Default::default()
    })
}

pub(crate) fn address(socket: SocketAddr) -> Option<Address> {
    let socket = SocketAddress {
        address: socket.ip().to_string(),
        port_specifier: Some(PortSpecifier::PortValue(socket.port().into())),
        ipv4_compat: socket.is_ipv6() && socket.ip().is_unspecified(),
        ..Default::default()
    };
    Some(Address { address: Some(address::Address::SocketAddress(socket)) })
}

pub(crate) fn extension(name: impl Into<String>, config: impl prost::Name) -> TypedExtensionConfig {
    TypedExtensionConfig { name: name.into(), typed_config: Some(pack_any(config)) }
}

/// The source of every dynamic resource.
///
/// These bytes must be the same in every release: Envoy does not ask again for a secret whose source changed.
pub(crate) fn ads() -> Option<ConfigSource> {
    Some(ConfigSource {
        config_source_specifier: Some(ConfigSourceSpecifier::Ads(AggregatedConfigSource {})),
        resource_api_version: ApiVersion::V3.into(),
        // By default a listener goes live after 15 seconds, even without its routes and certificates.
        initial_fetch_timeout: duration(Duration::ZERO),
        ..Default::default()
    })
}

#[cfg(test)]
mod tests {
    use prost::Message;

    #[test]
    fn the_config_source_keeps_its_bytes() {
        assert_eq!(super::ads().unwrap().encode_to_vec(), [0x1a, 0, 0x22, 0, 0x30, 2]);
    }
}
