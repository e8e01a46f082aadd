//! The certificate authorities: one that signs, and around a rotation its successor or its predecessor.
//!
//! ```text
//! old  ── signs ─────────────────────┤ still trusted ┤
//! new                ├ only trusted  ├ signs ─────────────
//!                    └─── overlap ───┴─── overlap ───┘
//! ```

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use serde::{Deserialize, Serialize};

/// How far a node's clock may be behind the controller's.
const CLOCK_SKEW: Duration = Duration::from_hours(1);
/// An authority is valid for this many terms, so that controllers may be down when it should be replaced.
const VALID_TERMS: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifetimes {
    /// How long an authority signs.
    pub term: Duration,
    /// How long it is trusted before that, and after.
    pub overlap: Duration,
    /// Of a replica's own certificate.
    pub serving: Duration,
}

impl Default for Lifetimes {
    fn default() -> Self {
        let days = |count: u64| Duration::from_hours(24 * count);
        Self { term: days(90), overlap: days(7), serving: days(1) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CertificateError {
    #[error("it is not a list of certificate authorities")]
    Format,
    #[error(transparent)]
    Pem(#[from] pem::Error),
    #[error(transparent)]
    Certificate(#[from] rcgen::Error),
    #[error(transparent)]
    Key(#[from] rustls::Error),
}

/// Oldest first, and never empty.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Keyring(Vec<Signer>);

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Signer {
    /// In Unix seconds, of a type too small for any sum to overflow.
    signs_from: u32,
    certificate: String,
    key: String,
}

impl Keyring {
    pub(crate) fn new(now: SystemTime, lifetimes: Lifetimes) -> Result<Self, CertificateError> {
        Ok(Self(vec![Signer::new(now, now, lifetimes)?]))
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, CertificateError> {
        // serde's errors quote the text that they refuse, which may be a key.
        let mut signers: Vec<Signer> = serde_json::from_slice(bytes).map_err(|_| CertificateError::Format)?;
        signers.sort_by_key(|signer| signer.signs_from);
        for signer in &signers {
            signer.issuer()?;
            let key = PrivateKeyDer::from_pem_slice(signer.key.as_bytes())?;
            certified(CertificateDer::from_pem_slice(signer.certificate.as_bytes())?, key)?;
        }
        if signers.is_empty() { Err(CertificateError::Format) } else { Ok(Self(signers)) }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        serde_json::json!(self.0).to_string().into_bytes()
    }

    pub(crate) fn trust_bundle(&self) -> Arc<str> {
        self.0.iter().map(|signer| signer.certificate.as_str()).collect::<String>().into()
    }

    pub(crate) fn signer(&self, now: SystemTime) -> &Signer {
        self.0.iter().rfind(|signer| signer.start() <= now).unwrap_or(&self.0[0])
    }

    /// Adds a successor and drops predecessors, when their time has come.
    pub(crate) fn rotated(&self, now: SystemTime, lifetimes: Lifetimes) -> Result<Self, CertificateError> {
        let Lifetimes { term, overlap, .. } = lifetimes;
        let start = self.signer(now).start();
        if now >= start + term * VALID_TERMS - overlap {
            // It would expire before a successor could take over.
            return Self::new(now, lifetimes);
        }
        let mut signers = self.0.clone();
        signers.retain(|signer| signer.start() >= start || now < start + overlap);
        if now + overlap >= start + term && signers.iter().all(|signer| signer.start() <= start) {
            // Counted from now, however late that is: the bundle needs its time to reach every proxy.
            signers.push(Signer::new(now, now + overlap, lifetimes)?);
        }
        Ok(Self(signers))
    }
}

impl Signer {
    fn new(now: SystemTime, start: SystemTime, lifetimes: Lifetimes) -> Result<Self, CertificateError> {
        let signs_from = since_epoch(start).as_secs().try_into().unwrap_or(u32::MAX);
        let name = format!("Portico xDS CA {signs_from}");
        let mut params = parameters(&name, Vec::new(), now, start + lifetimes.term * VALID_TERMS)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::generate()?;
        Ok(Self { signs_from, certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
    }

    /// A certificate for `server_name`, a DNS name or an IP address, with a new key.
    pub(crate) fn issue(
        &self,
        server_name: &str,
        now: SystemTime,
        lifetime: Duration,
    ) -> Result<CertifiedKey, CertificateError> {
        let mut params = parameters("Portico xDS", vec![server_name.into()], now, now + lifetime)?;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let certificate = params.signed_by(&key, &self.issuer()?)?;
        certified(certificate.into(), key.into())
    }

    fn start(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.signs_from.into())
    }

    fn issuer(&self) -> Result<Issuer<'static, KeyPair>, rcgen::Error> {
        Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)
    }
}

fn parameters(
    common_name: &str,
    names: Vec<String>,
    from: SystemTime,
    until: SystemTime,
) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, common_name);
    (params.not_before, params.not_after) = ((from - CLOCK_SKEW).into(), until.into());
    Ok(params)
}

/// Fails unless the key is the certificate's.
pub(crate) fn certified(
    certificate: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
) -> Result<CertifiedKey, CertificateError> {
    Ok(CertifiedKey::from_der(vec![certificate], key, &rustls::crypto::aws_lc_rs::default_provider())?)
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_hours(24);

    /// After a rotation on each of `days`: the days from which the trusted authorities sign, and that of the signer.
    fn after(days: impl IntoIterator<Item = u32>) -> (Vec<u32>, u32) {
        let (lifetimes, origin) = (Lifetimes::default(), UNIX_EPOCH + DAY * 20_000);
        let (mut keyring, mut now) = (Keyring::new(origin, lifetimes).unwrap(), origin);
        for day in days {
            now = origin + DAY * day;
            keyring = Keyring::decode(&keyring.rotated(now, lifetimes).unwrap().encode()).unwrap();
        }
        let day = |signer: &Signer| signer.signs_from / 86_400 - 20_000;
        (keyring.0.iter().map(day).collect(), day(keyring.signer(now)))
    }

    #[test]
    fn an_authority_is_trusted_for_a_week_before_it_signs_and_after() {
        assert_eq!(after([82]), (vec![0], 0));
        assert_eq!(after(82..=89), (vec![0, 90], 0));
        assert_eq!(after(82..=96), (vec![0, 90], 90));
        assert_eq!(after(82..=97), (vec![90], 90));
    }

    #[test]
    fn a_late_rotation_keeps_its_overlap_unless_the_authority_has_run_out() {
        assert_eq!(after([400]), (vec![0, 407], 0));
        assert_eq!(after([1000]), (vec![1000], 1000));
    }

    #[test]
    fn a_damaged_keyring_is_refused() {
        let fresh = || Keyring::new(SystemTime::now(), Lifetimes::default()).unwrap();
        let mut mismatched = fresh();
        mismatched.0[0].key = fresh().0.remove(0).key;
        for bytes in [b"".to_vec(), b"[]".to_vec(), fresh().encode()[..300].to_vec(), mismatched.encode()] {
            assert!(Keyring::decode(&bytes).is_err());
        }
    }
}
