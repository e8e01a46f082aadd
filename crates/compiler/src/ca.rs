//! References to certificate authorities.

use portico_api::gateway::ObjectReference;
use portico_api::{Kind, ObjectId};
use portico_incremental::Reads;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer};
use x509_parser::prelude::{CertificateRevocationList, FromDer, X509Certificate};

use crate::fault::{Fault, Place};
use crate::grant;
use crate::inputs::Inputs;

const KEY: &str = "ca.crt";

/// The condition's reasons, which the spec names apart for each kind that holds such references.
#[derive(Clone, Copy)]
pub(crate) struct Reasons {
    pub(crate) kind: &'static str,
    pub(crate) reference: &'static str,
}

/// The PEM text of at least one certificate, ending in a line break.
pub(crate) fn bundle(
    inputs: &Inputs,
    reads: &mut Reads,
    place: &Place,
    reference: &ObjectReference,
    reasons: Reasons,
) -> Result<String, Fault> {
    let kind =
        [Kind::ConfigMap, Kind::Secret].into_iter().find(|kind| reference.is_to(*kind)).ok_or_else(|| {
            let message =
                format!("a certificate authority cannot come from `{}`", reference.kind_and_group());
            place.fault(reasons.kind, "invalid-kind", message, "name a ConfigMap or a Secret")
        })?;
    let id = reference.resolve(place.object.namespace()).of_kind(kind);
    grant::require(inputs, reads, place, &id)?;
    read(inputs, reads, place, &id, reasons.reference)
}

/// As [`bundle`], from a Secret or ConfigMap that the object of `place` may read.
pub(crate) fn read(
    inputs: &Inputs,
    reads: &mut Reads,
    place: &Place,
    id: &ObjectId,
    reason: &'static str,
) -> Result<String, Fault> {
    let found = match id.kind {
        Kind::Secret => {
            reads.get(&inputs.secrets, &id.name).map(|it| it.spec.data.get(KEY).map(Vec::as_slice))
        }
        _ => reads
            .get(&inputs.config_maps, &id.name)
            .map(|it| it.spec.data.get(KEY).map(|text| text.as_bytes())),
    };
    let bytes = found.ok_or_else(|| place.missing(&inputs.settings, reason, id))?;
    let text = bytes
        .and_then(|bytes| std::str::from_utf8(bytes).ok())
        .map(|text| text.trim_start_matches('\u{feff}'));
    text.filter(|text| holds_certificates(text)).map(|text| format!("{}\n", text.trim_end())).ok_or_else(
        || {
            let message = format!("{id} has no key `{KEY}` with PEM certificates and nothing else");
            place.fault(reason, "invalid-certificate", message, "put the authorities' certificates there")
        },
    )
}

/// The PEM text of a Secret's lists of revoked certificates, if it has any.
pub(crate) fn revocations(
    inputs: &Inputs,
    reads: &mut Reads,
    place: &Place,
    secret: &ObjectId,
) -> Result<Option<String>, Fault> {
    let Some(bytes) = reads.get(&inputs.secrets, &secret.name).and_then(|it| it.spec.data.get("ca.crl"))
    else {
        return Ok(None);
    };
    let parsed = CertificateRevocationListDer::pem_slice_iter(bytes)
        .take_while(|der| der.as_ref().is_ok_and(|der| CertificateRevocationList::from_der(der).is_ok()))
        .count();
    let text = std::str::from_utf8(bytes)
        .ok()
        .filter(|text| parsed > 0 && parsed == text.matches("-----BEGIN").count());
    let help = "put the authority's lists there, as PEM";
    text.map(|text| Some(text.to_owned()))
        .ok_or_else(|| place.invalid(format!("`ca.crl` of {secret} is no revocation list"), help))
}

/// Other kinds of block are refused, since the text is not redacted as keys are.
fn holds_certificates(pem: &str) -> bool {
    let parsed = CertificateDer::pem_slice_iter(pem.as_bytes())
        .take_while(|der| der.as_ref().is_ok_and(|der| X509Certificate::from_der(der).is_ok()))
        .count();
    parsed > 0 && parsed == pem.matches("-----BEGIN").count()
}
