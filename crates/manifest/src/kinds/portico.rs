//! Portico's own kinds: their CRDs, plus the fields that only Envoy Gateway has, so that those are named as
//! such.

use portico_api::{Kind, Severity, crds};
use serde_json::json;

use crate::schema::{Schema, openapi, unsupported};

pub(super) fn envoy_proxy_spec() -> Schema {
    let lacking = [
        "backendTLS",
        "bootstrap",
        "dynamicModules",
        "extraArgs",
        "filterOrder",
        "geoIP",
        "logging",
        "mergeBackends",
        "mergeGateways",
        "mergeType",
        "preserveRouteOrder",
        "routingType",
        "telemetry",
    ];
    let lacking_below: [(&[&str], &str); 10] = [
        (&["shutdown"], "healthCheckFailureDelay"),
        (&["provider"], "host"),
        (&["provider", "kubernetes"], "envoyServiceAccount"),
        (&["provider", "kubernetes", "envoyDeployment"], "initContainers"),
        (&["provider", "kubernetes", "envoyDeployment"], "name"),
        (&["provider", "kubernetes", "envoyDeployment", "container"], "imageRepository"),
        (&["provider", "kubernetes", "envoyDaemonSet"], "name"),
        (&["provider", "kubernetes", "envoyDaemonSet", "container"], "imageRepository"),
        (&["provider", "kubernetes", "envoyHpa"], "name"),
        (&["provider", "kubernetes", "envoyPDB"], "name"),
    ];
    let warning = || unsupported(Severity::Warning);
    let spec = spec_from_crd(Kind::EnvoyProxy).with(lacking.map(|field| (field, warning()))).with_at(
        &["provider", "kubernetes"],
        "useListenerPortAsContainerPort",
        warning().default(true),
    );
    lacking_below.into_iter().fold(spec, |spec, (path, field)| spec.with_at(path, field, warning()))
}

/// A guard that ran with a part left out would let requests through, so these are errors.
pub(super) fn extension_policy_spec() -> Schema {
    let own_namespace = json!({"from": "Same"});
    let error = || unsupported(Severity::Error);
    spec_from_crd(Kind::EnvoyExtensionPolicy)
        .with(["dynamicModule", "mergeType"].map(|field| (field, error())))
        .with_at(&["targetSelectors"], "namespaces", error().default(own_namespace))
        .with_at(&["extProc"], "backendRef", error())
        .with_at(&["extProc"], "backendSettings", error())
        .with_at(&["extProc", "backendRefs"], "fallback", error().default(false))
        .with_at(&["extProc", "backendRefs"], "weight", error().default(1))
        .with_at(&["wasm", "code"], "image", error())
}

fn spec_from_crd(kind: Kind) -> Schema {
    let crd = crds::all().into_iter().find(|crd| crd.spec.names.kind == kind.as_str());
    let crd = json!(crd.expect("each of Portico's kinds has a CRD"));
    openapi::convert(&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"])
}
