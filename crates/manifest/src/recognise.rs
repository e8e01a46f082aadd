//! Tells the kinds that Portico reads from slips for them, and from those that are none of its business.

use portico_api::{Diagnostic, ENVOY_GATEWAY_GROUP, FieldPath, GATEWAY_API_GROUP, GROUP, Kind};

use crate::kinds;
use crate::spelling::{likely, quote};

const GATEWAY_GROUPS: [&str; 4] =
    [GATEWAY_API_GROUP, "gateway.networking.x-k8s.io", GROUP, ENVOY_GATEWAY_GROUP];

/// Real kinds of those groups, which must not be taken for slips.
const UNSUPPORTED: [&str; 2] = ["EnvoyGateway", "EnvoyPatchPolicy"];

/// The code for an Ingress of a version that Kubernetes has dropped. Its fields are another schema's.
pub(crate) const REMOVED_VERSION: &str = "removed-version";

pub(crate) enum Recognition {
    Known(Kind),
    /// No cluster would take it, and this is what was likely meant.
    Misspelt(Kind, Diagnostic),
    /// No cluster would take it, and there is no telling what was meant.
    Unknown(Diagnostic),
    Unsupported(Diagnostic),
    Unrelated,
}

pub(crate) fn recognise(api_version: &str, kind: &str) -> Recognition {
    let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
    if let Some(known) = Kind::find(group, kind).filter(|&known| kinds::is_served(known, version)) {
        return Recognition::Known(known);
    }
    if kind == Kind::Ingress.as_str()
        && ["extensions/v1beta1", "networking.k8s.io/v1beta1"].contains(&api_version)
    {
        let message = format!("Kubernetes 1.22 removed the Ingress of {}", quote(api_version));
        let help = "use `networking.k8s.io/v1`: give each path a `pathType`, write each backend as \
                    `service: {name: NAME, port: {number: PORT}}`, and rename `spec.backend` to `defaultBackend`";
        let removed = Diagnostic::error(REMOVED_VERSION, message, help);
        return Recognition::Misspelt(Kind::Ingress, at("apiVersion", removed));
    }
    let names = UNSUPPORTED.into_iter().chain(Kind::ALL.iter().map(|kind| kind.as_str()));
    match likely(kind, names).and_then(Kind::named) {
        Some(meant) if meant.as_str() == kind && could_be_meant_for(group, meant) => {
            let message = format!("there is no {kind} in {}", quote(api_version));
            let help = format!("did you mean `{}`?", meant.api_version());
            Recognition::Misspelt(meant, at("apiVersion", Diagnostic::error("unknown-kind", message, help)))
        }
        Some(meant) if Kind::find(group, meant.as_str()).is_some() => {
            let message = format!("there is no kind {} in {}", quote(kind), quote(api_version));
            let help = format!("did you mean `{meant}`?");
            Recognition::Misspelt(meant, at("kind", Diagnostic::error("unknown-kind", message, help)))
        }
        // The other groups may have gained kinds since this was written.
        _ if group == GROUP && !UNSUPPORTED.contains(&kind) => {
            let message = format!("there is no kind {} in {}", quote(kind), quote(api_version));
            let help = "`portico crds` prints Portico's kinds";
            Recognition::Unknown(at("kind", Diagnostic::error("unknown-kind", message, help)))
        }
        _ if GATEWAY_GROUPS.contains(&group) => {
            let message = format!("Portico does not implement the kind {}", quote(kind));
            let help = "the object has no effect; remove it, unless another controller serves it";
            Recognition::Unsupported(at("kind", Diagnostic::warning("unsupported-kind", message, help)))
        }
        _ => Recognition::Unrelated,
    }
}

/// Other projects use the same names: Istio has a Gateway, and Knative a Service.
fn could_be_meant_for(group: &str, kind: Kind) -> bool {
    !group.contains('.')
        || group.ends_with("k8s.io")
        || ["portico", "envoyproxy"].iter().any(|name| group.contains(name))
        || likely(group, GATEWAY_GROUPS.into_iter().chain([kind.group()])).is_some()
}

fn at(field: &str, diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { field: FieldPath::new(field), ..diagnostic }
}
