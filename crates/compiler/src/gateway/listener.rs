//! One listener, taken by itself.

use std::sync::Arc;

use portico_api::gateway::{self as api, GatewaySpec, ListenerTls, ObjectReference};
use portico_api::{Diagnostic, Kind, LabelSelector, Name, Str};
use portico_incremental::Reads;
use portico_model::Hostname;

use super::Scope;
use crate::changes::proxy_id;
use crate::fault::{Fault, Place};
use crate::grant;

const INVALID_CERTIFICATE: &str = "InvalidCertificateRef";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ListenerId {
    pub(crate) gateway: Name,
    pub(crate) name: Str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Http,
    Https,
}

/// Whose routes may attach.
#[derive(PartialEq)]
pub(crate) enum NamespaceRule {
    Same,
    All,
    Selected(LabelSelector),
    None,
}

#[derive(PartialEq)]
pub(crate) struct Listener {
    pub(crate) id: Arc<ListenerId>,
    pub(crate) port: u16,
    /// `None` if it is not one that Portico supports.
    pub(crate) protocol: Option<Protocol>,
    pub(crate) hostname: Hostname,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) namespaces: NamespaceRule,
    /// Those of its certificates that can be served.
    pub(super) secrets: Vec<Name>,
    pub(super) refusal: Option<Fault>,
    pub(super) conflict: Option<Fault>,
    pub(super) unresolved: Vec<Fault>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl Listener {
    pub(crate) fn is_tls(&self) -> bool {
        self.protocol == Some(Protocol::Https)
    }

    /// One bad certificate among several does not take the others' hosts down.
    pub(crate) fn is_served(&self) -> bool {
        self.refusal.is_none() && self.conflict.is_none() && !(self.is_tls() && self.secrets.is_empty())
    }
}

impl Scope<'_> {
    pub(super) fn listener(
        &self,
        reads: &mut Reads,
        gateway: &GatewaySpec,
        spec: &api::Listener,
        place: &Place,
    ) -> Listener {
        let mut listener = Listener {
            id: Arc::new(ListenerId { gateway: place.object.name.clone(), name: spec.name.clone() }),
            port: spec.port,
            protocol: None,
            hostname: spec.hostname.as_deref().map_or(Hostname::ANY, Hostname::new),
            kinds: Vec::new(),
            namespaces: namespace_rule(spec),
            secrets: Vec::new(),
            refusal: None,
            conflict: None,
            unresolved: Vec::new(),
            warnings: Vec::new(),
        };
        match spec.protocol.as_str() {
            "HTTP" => listener.protocol = Some(Protocol::Http),
            "HTTPS" => {
                listener.protocol = Some(Protocol::Https);
                let tls = spec.tls.clone().unwrap_or_default();
                listener.refusal = tls_refusal(gateway, &tls, place);
                self.add_certificates(reads, &mut listener, &tls, &place.field("tls"));
            }
            other => {
                let fault = place.field("protocol").unknown_value(other, "HTTP or HTTPS");
                listener.refusal = Some(fault.with_reason("UnsupportedProtocol"));
            }
        }
        add_kinds(&mut listener, spec, place);
        listener
    }

    fn add_certificates(&self, reads: &mut Reads, listener: &mut Listener, tls: &ListenerTls, place: &Place) {
        if !tls.options.is_empty() {
            listener.warnings.push(place.field("options").not_implemented("no option has any effect"));
        }
        for (index, reference) in tls.certificate_refs.iter().enumerate() {
            let place = place.item("certificateRefs", index);
            match self.certificate(reads, reference, &place, &mut listener.warnings) {
                Ok(secret) if listener.secrets.contains(&secret) => {}
                Ok(secret) => listener.secrets.push(secret),
                Err(fault) => listener.unresolved.push(fault),
            }
        }
    }

    fn certificate(
        &self,
        reads: &mut Reads,
        reference: &ObjectReference,
        place: &Place,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Name, Fault> {
        if !reference.is_to(Kind::Secret) {
            let message = format!("a certificate cannot come from `{}`", reference.kind_and_group());
            return Err(place.fault(INVALID_CERTIFICATE, "invalid-kind", message, "name a Secret"));
        }
        let secret = reference.resolve(place.object.namespace()).of_kind(Kind::Secret);
        grant::require(self.inputs, reads, place, &secret)?;
        let key_pair = (reads.get(self.key_pairs, &secret.name))
            .ok_or_else(|| place.missing(&self.inputs.settings, INVALID_CERTIFICATE, &secret))?;
        let key_pair = key_pair.as_ref().map_err(|why| {
            let help = "make the Secret with `kubectl create secret tls --cert CHAIN --key KEY`";
            place.fault(
                INVALID_CERTIFICATE,
                "invalid-certificate",
                format!("{secret} cannot be served: {why}"),
                help,
            )
        })?;
        let piece = (proxy_id(&place.object.name), &key_pair.certificate);
        if let Some(message) = self.inputs.rejection(reads, &secret, &piece) {
            return Err(place.rejected(INVALID_CERTIFICATE, &secret.to_string(), message));
        }
        if let Some(lapse) = &key_pair.lapse {
            let message = format!("the certificate in {secret} {lapse}");
            warnings.push(place.warning("expired-certificate", message, "renew it; it is served until then"));
        }
        Ok(secret.name)
    }
}

fn tls_refusal(gateway: &GatewaySpec, tls: &ListenerTls, place: &Place) -> Option<Fault> {
    if gateway.tls.frontend.is_some() {
        let message =
            "Portico does not check client certificates, so this Gateway's HTTPS listeners stay closed";
        return Some(Place::new(place.object, "spec.tls.frontend").unsupported(message, "remove the field"));
    }
    match tls.mode.as_deref() {
        Some(mode) if mode != "Terminate" => Some(place.field("tls.mode").unknown_value(mode, "Terminate")),
        _ if tls.certificate_refs.is_empty() => {
            Some(place.unsupported("an HTTPS listener needs a certificate", "add `tls.certificateRefs`"))
        }
        _ => None,
    }
}

fn namespace_rule(spec: &api::Listener) -> NamespaceRule {
    let allowed = &spec.allowed_routes.namespaces;
    match (allowed.from.as_deref(), &allowed.selector) {
        (None | Some("Same"), _) => NamespaceRule::Same,
        (Some("All"), _) => NamespaceRule::All,
        (Some("Selector"), Some(selector)) => NamespaceRule::Selected(selector.clone()),
        _ => NamespaceRule::None,
    }
}

fn add_kinds(listener: &mut Listener, spec: &api::Listener, place: &Place) {
    let possible: &[Kind] =
        if listener.protocol.is_some() { &[Kind::HttpRoute, Kind::GrpcRoute] } else { &[] };
    if spec.allowed_routes.kinds.is_empty() {
        listener.kinds = possible.to_vec();
    }
    for (index, wanted) in spec.allowed_routes.kinds.iter().enumerate() {
        match Kind::find(&wanted.group, &wanted.kind).filter(|kind| possible.contains(kind)) {
            Some(kind) if listener.kinds.contains(&kind) => {}
            Some(kind) => listener.kinds.push(kind),
            None => listener.unresolved.push(place.item("allowedRoutes.kinds", index).fault(
                "InvalidRouteKinds",
                "invalid-kind",
                format!("a listener of protocol {} cannot take `{}` routes", spec.protocol, wanted.kind),
                "list HTTPRoute or GRPCRoute on an HTTP or HTTPS listener",
            )),
        }
    }
}
