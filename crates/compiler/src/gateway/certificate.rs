//! TLS Secrets, checked as Envoy would check them.

use std::sync::Arc;

use portico_api::core::Secret;
use portico_api::{FieldPath, Name};
use portico_incremental::Reads;
use portico_model::Certificate;
use rustls::SignatureAlgorithm;
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use x509_parser::prelude::{ASN1Time, FromDer, X509Certificate};

use crate::inputs::{Inputs, origin};

#[derive(PartialEq)]
pub(super) struct KeyPair {
    pub(super) certificate: Arc<Certificate>,
    /// How the present lies outside its validity, if it does.
    pub(super) lapse: Option<String>,
}

/// `None` if the Secret is missing.
pub(super) fn key_pair(inputs: &Inputs, reads: &mut Reads, name: &Name) -> Option<Result<KeyPair, String>> {
    let secret = reads.get(&inputs.secrets, name)?;
    let now = reads.get(&inputs.now, &()).and_then(|now| ASN1Time::from_timestamp(*now).ok());
    let load = || {
        let certificate = Certificate {
            origin: origin(&secret.meta.id, &FieldPath::ROOT),
            name: name.to_string().into(),
            chain_pem: text(&secret.spec, "tls.crt")?,
            key_pem: text(&secret.spec, "tls.key")?,
        };
        let lapse = check(&certificate, now)?;
        Ok(KeyPair { certificate: Arc::new(certificate), lapse })
    };
    Some(load())
}

fn text(secret: &Secret, key: &str) -> Result<String, String> {
    let bytes = secret.data.get(key).ok_or_else(|| format!("it has no `{key}`"))?;
    let text = std::str::from_utf8(bytes).map_err(|_| format!("`{key}` is not PEM text"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// No message may quote the key, so the parsers' own are left out.
fn check(certificate: &Certificate, now: Option<ASN1Time>) -> Result<Option<String>, String> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(certificate.chain_pem.as_bytes()).collect();
    let chain = chain.map_err(|_| "`tls.crt` is not valid PEM")?;
    let parsed: Result<Vec<_>, _> = chain.iter().map(|der| X509Certificate::from_der(der)).collect();
    let parsed = parsed.map_err(|_| "`tls.crt` holds a certificate that is not X.509")?;
    let (_, leaf) = parsed.first().ok_or("`tls.crt` holds no PEM certificate")?;

    let key = PrivateKeyDer::from_pem_slice(certificate.key_pem.as_bytes())
        .map_err(|_| "`tls.key` holds no unencrypted PEM private key")?;
    let key = any_supported_type(&key)
        .ok()
        .filter(|key| matches!(key.algorithm(), SignatureAlgorithm::RSA | SignatureAlgorithm::ECDSA))
        .ok_or("`tls.key` is neither RSA of 2,048 to 8,192 bits nor ECDSA on P-256, P-384 or P-521")?;
    if key.public_key().is_none_or(|public| *public != *leaf.public_key().raw) {
        return Err("`tls.key` is not the key of the first certificate in `tls.crt`".to_owned());
    }

    let validity = leaf.validity();
    Ok(match now {
        Some(now) if now > validity.not_after => {
            Some(format!("expired on {}", validity.not_after.to_datetime().date()))
        }
        _ => None,
    })
}
