//! Portico's own kinds: their CRDs, plus the fields that only Envoy Gateway has, so that those are named as
//! such.

use portico_api::{Kind, Severity, crds};
use serde_json::json;

use crate::schema::{Schema, openapi, unsupported};

pub(super) fn envoy_proxy_spec() -> Schema {
    let lacking = [
        "backendTLS",
        "bootstrap",
        "concurrency",
        "dynamicModules",
        "extraArgs",
        "filterOrder",
        "geoIP",
        "ipFamily",
        "logging",
        "mergeBackends",
        "mergeGateways",
        "mergeType",
        "preserveRouteOrder",
        "provider",
        "routingType",
        "shutdown",
        "telemetry",
    ];
    spec_from_crd(Kind::EnvoyProxy)
        .with(lacking.map(|field| (field, unsupported(Severity::Warning))))
        .with_at(&["lua"], "strictValidation", unsupported(Severity::Warning).default(json!({})))
}

/// A guard that ran with a part left out would let requests through, so these are errors.
pub(super) fn extension_policy_spec() -> Schema {
    let own_namespace = json!({"from": "Same"});
    spec_from_crd(Kind::EnvoyExtensionPolicy)
        .with(
            ["dynamicModule", "extProc", "mergeType", "wasm"]
                .map(|field| (field, unsupported(Severity::Error))),
        )
        .with_at(&["targetSelectors"], "namespaces", unsupported(Severity::Error).default(own_namespace))
}

fn spec_from_crd(kind: Kind) -> Schema {
    let crd = crds::all().into_iter().find(|crd| crd.spec.names.kind == kind.as_str());
    let crd = json!(crd.expect("each of Portico's kinds has a CRD"));
    openapi::convert(&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"])
}
