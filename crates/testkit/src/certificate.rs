//! Self-signed certificates, as Secrets.

use rcgen::{CertificateParams, DnType, KeyPair, SanType, SignatureAlgorithm, date_time_ymd};

/// Its name is its Secret's name and, unless it is renewed, the common name by which a client knows it.
pub struct Certificate {
    name: String,
    params: CertificateParams,
    algorithm: &'static SignatureAlgorithm,
}

impl Certificate {
    /// With an ECDSA key.
    pub fn new(name: &str, hostname: &str) -> Self {
        let params = CertificateParams::new([hostname.to_owned()]).expect("an ASCII hostname");
        Self { name: name.to_owned(), params, algorithm: &rcgen::PKCS_ECDSA_P256_SHA256 }.renewed_as(name)
    }

    pub fn renewed_as(mut self, common_name: &str) -> Self {
        self.params.distinguished_name.push(DnType::CommonName, common_name);
        self
    }

    pub fn with_uri(mut self, uri: &str) -> Self {
        self.params.subject_alt_names.push(SanType::URI(uri.try_into().expect("an ASCII URI")));
        self
    }

    pub fn rsa(self) -> Self {
        Self { algorithm: &rcgen::PKCS_RSA_SHA256, ..self }
    }

    pub fn expired(mut self) -> Self {
        self.params.not_after = date_time_ymd(2020, 1, 1);
        self
    }

    pub fn expiring_in(mut self, time: std::time::Duration) -> Self {
        self.params.not_after = (std::time::SystemTime::now() + time).into();
        self
    }

    /// Each call makes a new key.
    pub fn secret(&self, namespace: &str) -> String {
        let key = KeyPair::generate_for(self.algorithm).expect("a key can be made");
        let certificate = self.params.self_signed(&key).expect("a certificate can be made");
        let secret = serde_json::json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": namespace, "name": self.name},
            "type": "kubernetes.io/tls",
            "stringData": {"tls.crt": certificate.pem(), "tls.key": key.serialize_pem()},
        });
        format!("---\n{secret}\n")
    }
}
