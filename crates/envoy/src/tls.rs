//! Ending TLS. Certificates are resources of their own, so that a new one changes no listener.

use envoy_types::pb::envoy::config::core::v3::{TransportSocket, transport_socket};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::tls_parameters::TlsProtocol;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{
    CommonTlsContext, DownstreamTlsContext, SdsSecretConfig, Secret, TlsCertificate, TlsParameters,
    secret::Type,
};
use envoy_types::util::pack_any;
use portico_model::{Certificate, Str};

use crate::proto::{ads, inline};

pub fn secret(certificate: &Certificate) -> Secret {
    let pair = TlsCertificate {
        certificate_chain: inline(&certificate.chain_pem),
        private_key: inline(&certificate.key_pem),
        ..Default::default()
    };
    Secret { name: certificate.name.to_string(), r#type: Some(Type::TlsCertificate(pair)) }
}

/// Envoy picks the certificate that suits the client's server name and key types, or else the first.
pub(crate) fn termination(certificates: &[Str]) -> TransportSocket {
    let secrets =
        certificates.iter().map(|name| SdsSecretConfig { name: name.to_string(), sds_config: ads() });
    let common = CommonTlsContext {
        tls_params: Some(TlsParameters {
            tls_minimum_protocol_version: TlsProtocol::TlSv12.into(),
            ..Default::default()
        }),
        tls_certificate_sds_secret_configs: secrets.collect(),
        alpn_protocols: vec!["h2".into(), "http/1.1".into()],
        ..Default::default()
    };
    let context = DownstreamTlsContext { common_tls_context: Some(common), ..Default::default() };
    TransportSocket {
        name: "envoy.transport_sockets.tls".into(),
        config_type: Some(transport_socket::ConfigType::TypedConfig(pack_any(context))),
    }
}
