//! The TLS Secrets that every case may refer to.

use portico_api::{Kind, Object};
use rcgen::{CertificateParams, KeyPair, PKCS_ED25519};
use serde_json::json;

pub(crate) fn all() -> impl Iterator<Item = Object> {
    let key = KeyPair::generate().unwrap();
    let ed25519 = KeyPair::generate_for(&PKCS_ED25519).unwrap();
    let secrets = [
        ("default", "good", certificate(&key, 2040), key.serialize_pem()),
        ("default", "expired", certificate(&key, 2020), key.serialize_pem()),
        ("default", "mismatched", certificate(&key, 2040), KeyPair::generate().unwrap().serialize_pem()),
        ("default", "ed25519", certificate(&ed25519, 2040), ed25519.serialize_pem()),
        ("default", "garbage", "not PEM".to_owned(), key.serialize_pem()),
        ("certs", "granted", certificate(&key, 2040), key.serialize_pem()),
        ("certs", "private", certificate(&key, 2040), key.serialize_pem()),
    ];
    secrets.into_iter().map(|(namespace, name, chain, key)| {
        let metadata = json!({"namespace": namespace, "name": name});
        let document =
            json!({"metadata": metadata, "stringData": {"ca.crt": chain, "tls.crt": chain, "tls.key": key}});
        Object::decode(Kind::Secret, &document).unwrap()
    })
}

fn certificate(key: &KeyPair, last_year: i32) -> String {
    let mut parameters = CertificateParams::new(["example.com".to_owned()]).unwrap();
    parameters.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    parameters.self_signed(key).unwrap().pem()
}
