//! A certificate authority for clients.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::TlsClient;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new(common_name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, common_name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = KeyPair::generate().expect("a key can be made");
        Self(CertifiedIssuer::self_signed(params, key).expect("a certificate can be made"))
    }

    pub fn config_map(&self, name: &str) -> String {
        let config_map = serde_json::json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name},
            "data": {"ca.crt": self.0.pem()},
        });
        format!("---\n{config_map}\n")
    }

    /// One that shows a certificate of this authority's.
    pub fn client(&self) -> TlsClient {
        let key = KeyPair::generate().expect("a key can be made");
        let certificate =
            CertificateParams::default().signed_by(&key, &self.0).expect("a certificate can be made");
        TlsClient::showing(certificate.into(), key.into())
    }
}
