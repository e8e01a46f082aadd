//! Portico's own kinds: their CRDs, plus the fields that only Envoy Gateway has, so that those are named as
//! such.

use portico_api::{Kind, Lacking, crds};

use crate::schema::{Schema, openapi, unsupported};

pub(super) fn spec(kind: Kind) -> Schema {
    let crd = crds::of(kind).expect("each of Portico's kinds has a CRD");
    let own = openapi::convert(crd.pointer(crds::SPEC).expect("each CRD has a spec"));
    Lacking::all(kind).fold(own, |spec, field| {
        let ((parents, name), refusal) = (field.path(), unsupported(field.severity));
        spec.with_at(&parents, name, field.harmless().into_iter().fold(refusal, Schema::default))
    })
}
