//! A certificate authority for clients and backends.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, SanType};
use rustls::RootCertStore;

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
        self.client_named(&[])
    }

    /// The same, with names as [`issue`](Self::issue) takes them.
    pub fn client_named(&self, names: &[&str]) -> TlsClient {
        let (certificate, key) = self.issue(names);
        TlsClient::showing(certificate.into(), key.into())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn roots(&self) -> RootCertStore {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).expect("the certificate is valid");
        roots
    }

    /// Each name is a URI or a DNS name. The subject is always `CN=client-a,O=Acme`.
    pub fn issue(&self, names: &[&str]) -> (rcgen::Certificate, KeyPair) {
        let mut params = CertificateParams::default();
        params.subject_alt_names.extend(names.iter().map(|name| {
            let kind = if name.contains("://") { SanType::URI } else { SanType::DnsName };
            kind((*name).try_into().expect("the name is ASCII"))
        }));
        params.distinguished_name.push(DnType::OrganizationName, "Acme");
        params.distinguished_name.push(DnType::CommonName, "client-a");
        let key = KeyPair::generate().expect("a key can be made");
        (params.signed_by(&key, &self.0).expect("a certificate can be made"), key)
    }
}
