//! Secrets that take the place of the real ones, which a trial never sees.

use std::collections::BTreeMap;

use portico_api::Name;
use portico_migrate::{BACKEND_NAME, Trial};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use serde_json::{Value, json};

/// These three say `portico` and `password`.
const USER: &str = "portico";
const HASH: &str = "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=";
pub(super) const AUTHORIZATION: &str = "Basic cG9ydGljbzpwYXNzd29yZA==";

pub(super) struct Keys {
    pub(super) secrets: Vec<Value>,
    /// The Secret that each certificate is in.
    pub(super) holders: BTreeMap<Vec<u8>, Name>,
    /// For the backends and for the client.
    own: CertificateDer<'static>,
    key: KeyPair,
}

impl Keys {
    pub(super) fn new(trial: &Trial) -> Result<Self, rcgen::Error> {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "portico migrate --verify");
        let (authority, key) =
            (CertifiedIssuer::self_signed(params, KeyPair::generate()?)?, KeyPair::generate()?);
        let issue = |serial: u64, names: &mut dyn Iterator<Item = &String>| {
            let names = names.filter(|it| it.is_ascii()).cloned().chain([BACKEND_NAME.to_owned()]);
            let mut params = CertificateParams::new(Vec::from_iter(names))?;
            params.serial_number = Some(serial.into());
            params.signed_by(&key, &authority)
        };
        let (mut secrets, mut holders) = (Vec::new(), BTreeMap::new());
        for ((name, wanted), serial) in trial.secrets.iter().zip(2..) {
            let certificate = issue(serial, &mut wanted.hosts.iter())?;
            let data = match wanted.is_user_map {
                true => json!({USER: HASH}),
                false => json!({
                    "tls.crt": certificate.pem(),
                    "tls.key": key.serialize_pem(),
                    "ca.crt": authority.pem(),
                    "auth": format!("{USER}:{HASH}"),
                }),
            };
            let metadata = json!({"name": name.name, "namespace": name.namespace});
            secrets.push(
                json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}),
            );
            holders.insert(certificate.der().to_vec(), name.clone());
        }
        let own = issue(1, &mut trial.backend_names.iter())?.into();
        Ok(Self { secrets, holders, own, key })
    }

    pub(super) fn identity(&self) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
        (vec![self.own.clone()], PrivatePkcs8KeyDer::from(self.key.serialize_der()).into())
    }
}
