//! Hosts whose TLS is passed through. No guard sees those requests, so it is done only where it was for the Ingress.

use portico_api::Kind;
use portico_ingress::Server;
use portico_model::Hostname;
use serde_json::json;

use crate::class::Class;
use crate::listeners::Listeners;
use crate::output::Output;
use crate::rule::{Scope, security};
use crate::site::{annotation, id};
use crate::{Input, dns_and_certificates, guards, writing};

const KEY: &str = "ssl-passthrough";

pub(crate) fn holds(
    input: &Input,
    class: &Class,
    host: &Hostname,
    server: &Server,
    out: &mut Output,
) -> bool {
    let asking = server.setting(|it| it.tls.passes_through.then_some(()));
    let Some((claim, ())) = asking.filter(|_| class.passes_tls) else { return false };
    let guarded =
        || server.claims.iter().filter(|it| it.options.is_guarded() || it.options.tls.client_auth.is_some());
    let obstacle = if host.is_wildcard() {
        "it needs a whole host name"
    } else if guarded().any(|it| id(*it).namespace() != id(claim).namespace()) {
        "another namespace has guards on this host"
    } else if guards::sees_requests(input, &class.gateway.name, class.gateway.ports[1]) {
        "the Gateway's guards must see each request"
    } else {
        for other in guarded() {
            let message =
                "TLS is passed through, so no login and no address list holds over HTTPS, as before";
            out.advise(&annotation(*other, KEY), message, "have the backend check its clients");
        }
        return true;
    };
    let help = "if the backend must end TLS, write a TLSRoute for a host or a Gateway of its own";
    out.differs(&annotation(claim, KEY), format!("TLS is not passed through, since {obstacle}"), help);
    false
}

pub(crate) fn write(scope: &mut Scope, listeners: &Listeners) {
    let site = scope.site;
    let Some(place) = site.server.passed_to() else { return };
    let (owner, subject) = (id(place.claim), annotation(place.claim, KEY));
    let Some(listener) = listeners.secure(&site.hostname, "TLS") else {
        return scope.out.needs_person(
            &subject,
            "the host's listener ends TLS, so nothing is passed through",
            "give it `mode: Passthrough`",
        );
    };
    let is_blocking = !security::blocked(&scope.class.config).is_empty();
    if scope.class.is_closed || scope.class.findings(owner).is_some_and(|it| it.closes) {
        return;
    } else if is_blocking {
        scope.out.differs(
            &subject,
            "what the ConfigMap blocks is not blocked where TLS is passed through",
            "have the backend check its clients",
        );
    }
    let Some((service, port)) = scope.service(&place).filter(|(it, _)| it.namespace == *owner.namespace())
    else {
        return;
    };
    let spec = json!({
        "parentRefs": [listener.parent_ref(owner.namespace())],
        "hostnames": [site.hostname.as_str()],
        "rules": [{"backendRefs": [{"name": service.name, "port": port}]}],
    });
    let name = scope.out.name(Kind::TlsRoute, owner.namespace(), &owner.name.name, owner);
    writing::annotate(
        scope.out.put(Kind::TlsRoute, &name, spec),
        &dns_and_certificates::dns_annotations(scope.input, &owner.name),
    );
}
