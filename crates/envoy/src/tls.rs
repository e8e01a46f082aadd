//! Ending TLS. Certificates and authorities are resources of their own, so that a new one changes no listener.

use std::collections::BTreeSet;

use envoy_types::pb::envoy::config::core::v3::{TransportSocket, transport_socket};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::certificate_validation_context::TrustChainVerification;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::common_tls_context::{
    CombinedCertificateValidationContext, ValidationContextType,
};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::downstream_tls_context::SessionTicketKeysType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::tls_parameters::TlsProtocol;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{
    CertificateValidationContext, CommonTlsContext, DownstreamTlsContext, SdsSecretConfig, Secret,
    TlsCertificate, TlsParameters, secret::Type,
};
use envoy_types::util::pack_any;
use portico_model::{Certificate, ClientValidation, Port, Str, TlsListener, TlsMode, Transport, Trust};

use crate::proto::{ads, boolean, inline};

pub fn secret(certificate: &Certificate) -> Secret {
    let pair = TlsCertificate {
        certificate_chain: inline(&certificate.chain_pem),
        private_key: inline(&certificate.key_pem),
        ..Default::default()
    };
    Secret { name: certificate.name.to_string(), r#type: Some(Type::TlsCertificate(pair)) }
}

pub fn trust(trust: &Trust) -> Secret {
    let authorities = CertificateValidationContext { trusted_ca: inline(&trust.pem), ..Default::default() };
    Secret { name: trust.name.to_string(), r#type: Some(Type::ValidationContext(authorities)) }
}

/// The secrets that a port's listener waits for.
pub fn secret_names(port: &Port) -> BTreeSet<&Str> {
    let Transport::Tls(listeners) = &port.transport else { return BTreeSet::new() };
    let terminating = listeners.iter().filter(|listener| listener.mode != TlsMode::Passthrough);
    terminating
        .flat_map(|it| it.certificates.iter().chain(it.client_validation.as_ref().map(|it| &it.trust)))
        .collect()
}

/// Envoy picks the certificate that suits the client's server name and key types, or else the first.
pub(crate) fn termination(listener: &TlsListener) -> TransportSocket {
    let validation = listener.client_validation.as_ref();
    let protocols: &[&str] = if listener.mode == TlsMode::Https { &["h2", "http/1.1"] } else { &[] };
    let common = CommonTlsContext {
        tls_params: Some(TlsParameters {
            tls_minimum_protocol_version: TlsProtocol::TlSv12.into(),
            ..Default::default()
        }),
        tls_certificate_sds_secret_configs: listener.certificates.iter().map(discovered).collect(),
        validation_context_type: validation.map(validation_context),
        alpn_protocols: protocols.iter().map(ToString::to_string).collect(),
        ..Default::default()
    };
    let context = DownstreamTlsContext {
        common_tls_context: Some(common),
        require_client_certificate: validation.and_then(|validation| boolean(validation.is_required)),
        // A resumed session is not checked again, so it would outlast its certificate and its authority.
        session_ticket_keys_type: validation
            .and(Some(SessionTicketKeysType::DisableStatelessSessionResumption(true))),
        disable_stateful_session_resumption: validation.is_some(),
        ..Default::default()
    };
    TransportSocket {
        name: "envoy.transport_sockets.tls".into(),
        config_type: Some(transport_socket::ConfigType::TypedConfig(pack_any(context))),
    }
}

fn validation_context(validation: &ClientValidation) -> ValidationContextType {
    let mut context = CertificateValidationContext::default();
    if !validation.is_required {
        context.set_trust_chain_verification(TrustChainVerification::AcceptUntrusted);
    }
    ValidationContextType::CombinedValidationContext(CombinedCertificateValidationContext {
        default_validation_context: Some(context),
        validation_context_sds_secret_config: Some(discovered(&validation.trust)),
        ..Default::default()
    })
}

fn discovered(name: &Str) -> SdsSecretConfig {
    SdsSecretConfig { name: name.to_string(), sds_config: ads() }
}
