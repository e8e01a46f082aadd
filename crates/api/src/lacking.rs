//! The fields of Envoy Gateway's that Portico lacks.
//!
//! Without some, an object would let through what its author meant to keep out. Those are errors. The CRDs keep them,
//! so that no API server drops one unseen, and an object that sets one is refused. The others are warnings.

use serde_json::Value;

use crate::Severity::{Error, Warning};
use crate::{Diagnostic, FieldPath, Kind, Severity};

/// A field below `spec`. Its path passes through lists.
#[derive(Clone, Copy)]
pub struct Lacking {
    pub severity: Severity,
    /// The path, then perhaps `=` and, as JSON, the value that asks for nothing.
    entry: &'static str,
}

type Entries = &'static [(Severity, &'static str)];

const ENVOY_PROXY: Entries = &[(
    Warning,
    "backendTLS bootstrap dynamicModules extraArgs filterOrder geoIP logging mergeBackends mergeGateways mergeType
    preserveRouteOrder routingType shutdown.healthCheckFailureDelay provider.host
    provider.kubernetes.envoyServiceAccount provider.kubernetes.useListenerPortAsContainerPort=true
    provider.kubernetes.envoyDeployment.initContainers provider.kubernetes.envoyDeployment.name
    provider.kubernetes.envoyDeployment.container.imageRepository provider.kubernetes.envoyDaemonSet.name
    provider.kubernetes.envoyDaemonSet.container.imageRepository provider.kubernetes.envoyHpa.name
    provider.kubernetes.envoyPDB.name telemetry.healthCheckLog telemetry.requestID
    telemetry.accessLog.settings.matches telemetry.accessLog.settings.type telemetry.accessLog.settings.sinks.als
    telemetry.accessLog.settings.sinks.openTelemetry.backendSettings
    telemetry.accessLog.settings.sinks.openTelemetry.headers telemetry.metrics.clusterStatName
    telemetry.metrics.enableGRPCStats=false telemetry.metrics.enablePerEndpointStats=false
    telemetry.metrics.enableRequestResponseSizesStats=false telemetry.metrics.enableVirtualHostStats=false
    telemetry.metrics.matches telemetry.metrics.prometheus={} telemetry.metrics.sinks
    telemetry.tracing.clientSamplingFraction telemetry.tracing.overallSamplingFraction telemetry.tracing.spanName
    telemetry.tracing.provider.backendSettings telemetry.tracing.provider.openTelemetry
    telemetry.tracing.provider.zipkin",
)];

const EVERY_POLICY: Entries = &[(Error, r#"targetSelectors.namespaces={"from":"Same"}"#)];

const EXTENSION: Entries = &[(
    Error,
    "dynamicModule extProc.backendRef extProc.backendSettings extProc.backendRefs.fallback=false
    extProc.backendRefs.weight=1 wasm.code.image",
)];

const SECURITY: Entries = &[
    (
        Error,
        "csrf jwt.providers.recomputeRoute=false extAuth.recomputeRoute=false extAuth.contextExtensions
        extAuth.includeRouteMetadata=false authorization.rules.cel authorization.rules.operation.path
        authorization.rules.principal.clientIPGeoLocations",
    ),
    (
        Warning,
        "jwt.failOpen=false jwt.providers.remoteJWKS.backendSettings jwt.providers.remoteJWKS.failedRefetchDuration
        jwt.providers.remoteJWKS.backendRefs.weight=1 jwt.providers.remoteJWKS.backendRefs.fallback=false
        oidc.provider.backendSettings oidc.provider.backendRefs.weight=1 oidc.provider.backendRefs.fallback=false
        extAuth.grpc.backendSettings extAuth.grpc.backendRefs.weight=1 extAuth.grpc.backendRefs.fallback=false
        extAuth.http.backendSettings extAuth.http.backendRefs.weight=1 extAuth.http.backendRefs.fallback=false",
    ),
];

const BACKEND_TRAFFIC: Entries = &[(
    Warning,
    "admissionControl bandwidthLimit connection dns http2 httpUpgrade routingType telemetry useClientProtocol=false
    circuitBreaker.perEndpoint circuitBreaker.retryBudget healthCheck.active.healthCheckLog
    healthCheck.active.initialJitter healthCheck.active.overrides healthCheck.active.http.method=\"GET\"
    healthCheck.active.http.requestBody healthCheck.active.http.retriableStatuses
    healthCheck.passive.failurePercentageThreshold loadBalancer.backendUtilization loadBalancer.dynamicModule
    loadBalancer.endpointOverride loadBalancer.zoneAware rateLimit.local.rules.cost
    rateLimit.local.rules.xRateLimitHeaders rateLimit.local.rules.limit.fromMetadata rateLimit.global.rules.cost
    rateLimit.global.rules.xRateLimitHeaders rateLimit.global.rules.limit.fromMetadata responseOverride.redirect
    responseOverride.match.responseHeaders retry.numAttemptsPerPriority",
)];

const CLIENT_TRAFFIC: Entries = &[
    (Error, "tls.clientValidation headers.earlyRequestHeaders.removeOnMatch"),
    (
        Warning,
        "grpc healthCheck scheme=\"Preserve\" connection.maxAcceptPerSocketEvent=1 connection.socketBufferLimit
        headers.disableRateLimitHeaders=false headers.enableEnvoyHeaders=false headers.xForwardedClientCert
        headers.host={\"stripTrailingHostDot\":true} headers.earlyRequestHeaders.addIfAbsent
        headers.lateResponseHeaders.addIfAbsent headers.lateResponseHeaders.removeOnMatch
        http1.disableSafeMaxConnectionDuration=false http1.http10={} http1.ignoredUpgradeTypes
        http1.preserveHeaderCase=false http2.connectionKeepalive http2.onInvalidMessage
        timeout.tcp.connectionInspectionTimeout tls.fingerprints tls.session tls.signatureAlgorithms",
    ),
];

const ROUTE_FILTER: Entries = &[(Error, "credentialInjection matches urlRewrite.hostname.pathRegex")];

const BACKEND: Entries = &[
    (Error, "tls fallback=false type=\"Endpoints\" endpoints.unix"),
    (Warning, "endpoints.hostname endpoints.zone"),
];

impl Lacking {
    pub fn all(kind: Kind) -> impl Iterator<Item = Self> {
        let own = match kind {
            Kind::EnvoyProxy => ENVOY_PROXY,
            Kind::EnvoyExtensionPolicy => EXTENSION,
            Kind::SecurityPolicy => SECURITY,
            Kind::BackendTrafficPolicy => BACKEND_TRAFFIC,
            Kind::ClientTrafficPolicy => CLIENT_TRAFFIC,
            Kind::HttpRouteFilter => ROUTE_FILTER,
            Kind::Backend => BACKEND,
            _ => &[],
        };
        let shared = if kind.is_policy() { EVERY_POLICY } else { &[] };
        own.iter().chain(shared).flat_map(|&(severity, entries)| {
            entries.split_whitespace().map(move |entry| Self { severity, entry })
        })
    }

    /// The fields that lead to it, and its own name.
    pub fn path(self) -> (Vec<&'static str>, &'static str) {
        let mut parents = Vec::from_iter(self.entry.split('=').next().unwrap_or_default().split('.'));
        let name = parents.pop().unwrap_or_default();
        (parents, name)
    }

    /// The value that asks for nothing, as an empty list does too.
    pub fn harmless(self) -> Option<Value> {
        serde_json::from_str(self.entry.split_once('=')?.1).ok()
    }

    /// Takes the field out of `spec`. Gives each place where it asked for something.
    pub fn remove_from(self, spec: &mut Value) -> Vec<FieldPath> {
        let ((parents, name), harmless) = (self.path(), self.harmless());
        let mut found = Vec::new();
        visit(spec, &parents, FieldPath::new("spec"), &mut |parent, at| {
            let value = parent.as_object_mut().and_then(|fields| fields.remove(name));
            let asks = |value: &Value| {
                !value.is_null()
                    && Some(value) != harmless.as_ref()
                    && !value.as_array().is_some_and(Vec::is_empty)
            };
            found.extend(value.filter(asks).map(|_| at.field(name)));
        });
        found
    }

    /// The first reason to refuse an object with this `spec`.
    pub(crate) fn refusal(kind: Kind, spec: &Value) -> Option<Diagnostic> {
        let mut errors = Self::all(kind).filter(|field| field.severity == Error).peekable();
        let mut spec = errors.peek().map(|_| spec.clone())?;
        errors
            .find_map(|field| field.remove_from(&mut spec).pop())
            .map(|field| Self::diagnostic(field, Error))
    }

    pub fn diagnostic(field: FieldPath, severity: Severity) -> Diagnostic {
        let message = format!("Portico does not implement Envoy Gateway's `{field}`");
        let help = match severity {
            Error => "remove it; the object is refused, since its routes would be served without it",
            Warning => "remove it; it has no effect, and the rest of the object is used",
        };
        Diagnostic { field, severity, ..Diagnostic::error("unsupported-field", message, help) }
    }
}

fn visit(value: &mut Value, path: &[&str], at: FieldPath, act: &mut dyn FnMut(&mut Value, &FieldPath)) {
    match (value, path) {
        (Value::Array(items), _) => {
            items.iter_mut().enumerate().for_each(|(index, item)| visit(item, path, at.item(index), act));
        }
        (value, []) => act(value, &at),
        (value, [step, rest @ ..]) => {
            if let Some(inner) = value.get_mut(step) {
                visit(inner, rest, at.field(step), act);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_is_found_through_lists_unless_it_asks_for_nothing() {
        let spec = |value| json!({"jwt": {"providers": [{"name": "a"}, {"recomputeRoute": value}]}});
        let refusal =
            |value| Lacking::refusal(Kind::SecurityPolicy, &spec(value)).map(|it| it.field.to_string());
        assert_eq!(refusal(true).as_deref(), Some("spec.jwt.providers[1].recomputeRoute"));
        assert_eq!(refusal(false), None);
    }

    #[test]
    fn every_harmless_value_is_json() {
        for field in Kind::ALL.iter().flat_map(|&kind| Lacking::all(kind)) {
            assert_eq!(field.entry.contains('='), field.harmless().is_some(), "{}", field.entry);
        }
    }
}
