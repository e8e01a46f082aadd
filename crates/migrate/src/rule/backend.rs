//! A path's backend, its canary and its mirror.

use portico_api::core::ServicePort;
use portico_api::ingress::BackendPort;
use portico_api::{Kind, Name, ObjectId};
use portico_ingress::options::{BackendProtocol, Canary, CanaryHeader};
use portico_ingress::{Claim, Location, Place, Url};
use serde_json::{Value, json};

use super::{Action, Loss, Rule, Scope, paths};
use crate::Input;
use crate::class::Member;
use crate::output::{Output, Subject, is_made_for};
use crate::site::{annotation, id};
use crate::value::{items, target};

fn find_port<'a>(
    input: &'a Input,
    service: &Name,
    wanted: &BackendPort,
    is_udp: bool,
) -> Option<&'a ServicePort> {
    let fits = |port: &&ServicePort| match (wanted.number, &wanted.name) {
        (Some(number), _) => port.port == number || port.target_port.parse() == Ok(number),
        (_, Some(name)) => port.name == *name || port.target_port == *name,
        _ => true,
    };
    let ports =
        input.service(service)?.ports.iter().filter(|it| if is_udp { it.is_udp() } else { it.is_tcp() });
    ports.clone().find(|it| Some(it.port) == wanted.number).or_else(|| ports.clone().find(fits))
}

/// A route names the Service's own number, where an Ingress may have a name or the pods' number.
pub(crate) fn port_number(
    input: &Input,
    service: &Name,
    wanted: &BackendPort,
    is_udp: bool,
    subject: &Subject,
    out: &mut Output,
) -> u16 {
    if input.service(service).is_some_and(|it| it.r#type.as_deref() == Some("ExternalName")) {
        let message =
            format!("routes reach the ExternalName Service {service} only where external backends are on");
        out.needs_person(
            subject,
            message,
            "set `externalBackends` in Portico's chart, and give `check` --external-backends",
        );
    }
    find_port(input, service, wanted, is_udp).map(|it| it.port).or(wanted.number).unwrap_or_else(|| {
        let port = wanted.name.as_ref().map_or("first port".to_owned(), |name| format!("port `{name}`"));
        let message =
            format!("the number of the {port} of Service {service} is not in the input, so the route has 80");
        out.needs_person(subject, message, "add the Service to the input, or correct the number");
        80
    })
}

/// Of a URL such as `http://NAME.NAMESPACE.svc:PORT/`.
pub(crate) fn service_at(url: &Url) -> Option<(Name, u16)> {
    let (host, port) = url.host()?;
    let (name, namespace) = host.trim_end_matches(".cluster.local").strip_suffix(".svc")?.split_once('.')?;
    (!namespace.contains('.')).then(|| (Name::new(namespace, name), port))
}

impl Scope<'_, '_, '_> {
    /// The Service of a path, or else the class's.
    pub(crate) fn service(&mut self, place: &Place) -> Option<(Name, u16)> {
        let subject = Subject(id(place.claim).clone(), place.field());
        let own = place.backend.and_then(|it| it.service.as_ref());
        if place.backend.is_some() && own.is_none() {
            self.out.differs(
                &subject,
                "the backend is no Service, so the path gets the default answer",
                "name a Service",
            );
        }
        let (service, port) = match own {
            Some(own) => (Name::new(id(place.claim).namespace().clone(), own.name.clone()), own.port.clone()),
            None => (self.class.default_backend.clone()?, BackendPort::default()),
        };
        let number = port_number(self.input, &service, &port, false, &subject, self.out);
        Some((service, number))
    }

    pub(super) fn backend_ref(
        &mut self,
        from: Kind,
        owner: &ObjectId,
        (service, port): &(Name, u16),
    ) -> Value {
        let mut reference = self.out.refer(from, owner.namespace(), Kind::Service, service);
        reference["port"] = (*port).into();
        reference
    }

    /// One rule for each way that a request may go, the most specific first.
    pub(super) fn rules_for_backends(
        &mut self,
        location: &Location,
        matcher: &Value,
        action: Action,
    ) -> Result<Vec<Rule>, Loss> {
        let claim = location.main.claim;
        let Some(main) = self.checked_backend(&location.main, claim) else {
            return Ok(vec![Rule {
                matches: vec![matcher.clone()],
                action: self.respond(claim, "not-found", 404),
            }]);
        };
        let to = |matches, backends| Rule { matches, action: Action { backends, ..action.clone() } };
        let canary = location.canary.and_then(|place| Some((place, place.claim.options.canary.as_ref()?)));
        let Some((place, canary)) = canary else { return Ok(vec![to(vec![matcher.clone()], vec![main])]) };
        let Some(other) = self.checked_backend(&place, claim) else {
            return Ok(vec![to(vec![matcher.clone()], vec![main])]);
        };

        let mut rules = Vec::new();
        for (header, is_canary) in deciders(canary).map_err(|fault| {
            Loss::new(annotation(place.claim, "canary-by-header-pattern"), fault, "write it in RE2")
        })? {
            let mut matcher = matcher.clone();
            matcher["headers"] = json!([header]);
            rules.push(to(vec![matcher], vec![if is_canary { other.clone() } else { main.clone() }]));
        }
        let weighed = |mut backend: Value, weight: u32| {
            backend["weight"] = weight.into();
            backend
        };
        let shares = match canary.weight {
            0 if !rules.is_empty() => vec![main],
            weight => vec![weighed(main, canary.total - weight), weighed(other, weight)],
        };
        if canary.weight > 0 || !rules.is_empty() {
            let message =
                "while the canary has no ready pod, its requests get 503 and do not go to the main Service";
            self.out.differs(
                &annotation(place.claim, "canary"),
                message,
                "take it out of the route before you scale it to zero",
            );
        }
        rules.push(to(vec![matcher.clone()], shares));
        Ok(rules)
    }

    /// `owner` has the say on the protocol.
    fn checked_backend(&mut self, place: &Place, owner: Claim) -> Option<Value> {
        let (service, port) = self.service(place)?;
        let found = find_port(self.input, &service, &BackendPort { number: Some(port), name: None }, false);
        let protocol =
            owner.options.upstream.protocol.filter(|_| place.backend.is_some_and(|it| it.service.is_some()));
        let subject = annotation(owner, "backend-protocol");
        if speaks_tls(protocol) {
            self.backend_tls(owner, &service, found);
        }
        if matches!(protocol, Some(BackendProtocol::Http | BackendProtocol::Https))
            && found.is_some_and(speaks_http2)
        {
            let message =
                format!("the route speaks HTTP/2 to Service {service}, as its port's `appProtocol` says");
            self.out.differs(&subject, message, "remove the `appProtocol` if that is wrong");
        }
        let secures_it = |it: &&Member| {
            let mut backends = it
                .ingress
                .spec
                .rules
                .iter()
                .flat_map(|rule| &rule.http.paths)
                .filter_map(|path| path.backend.service.as_ref());
            speaks_tls(it.options.upstream.protocol)
                && *it.ingress.meta.id.namespace() == service.namespace
                && backends.any(|it| {
                    it.name == service.name
                        && find_port(self.input, &service, &it.port, false)
                            .map(|found| found.port)
                            .or(it.port.number)
                            == Some(port)
                })
        };
        if let Some(other) = self.class.members.iter().find(secures_it).filter(|_| !speaks_tls(protocol)) {
            let message = format!(
                "{} speaks TLS to Service {service}, and its BackendTLSPolicy holds for this route too",
                other.ingress.meta.id
            );
            self.out.needs_person(&subject, message, "give each protocol a port of its own");
        }
        Some(self.backend_ref(Kind::HttpRoute, id(owner), &(service, port)))
    }

    /// A route checks every backend that it speaks TLS to. Until it has the authority, it sends nothing.
    fn backend_tls(&mut self, claim: Claim, service: &Name, port: Option<&ServicePort>) {
        self.report_backend_tls(claim);
        let (tls, subject) = (&claim.options.upstream.tls, annotation(claim, "backend-protocol"));
        let is_ours = |name: &Name| {
            let document = self.input.document(Kind::BackendTlsPolicy.as_str(), name);
            document.is_some_and(|it| {
                self.class.members.iter().any(|member| is_made_for(it, &member.ingress.meta.id))
            })
        };
        // One for another port would leave this one in plain text.
        let names_port = |it: &Value| {
            let section = it["sectionName"].as_str();
            it["name"] == service.name.as_str()
                && section.is_none_or(|name| port.is_some_and(|it| it.name == name))
        };
        let has_port = |name: &Name| {
            let document = self.input.document(Kind::BackendTlsPolicy.as_str(), name);
            document.is_some_and(|it| items(&it["spec"]["targetRefs"]).any(names_port))
        };
        if self
            .input
            .policies_on(Kind::BackendTlsPolicy, &service.of_kind(Kind::Service))
            .any(|it| !is_ours(it) && has_port(it))
        {
            return;
        }
        let name =
            tls.name.as_ref().filter(|it| !it.has_variables()).map(|it| it.as_str().to_ascii_lowercase());
        let secret = tls.secret.as_ref().filter(|it| it.namespace == service.namespace && tls.verifies);
        let authority = match secret.filter(|_| name.is_some()) {
            Some(secret) => json!({"group": "", "kind": "Secret", "name": secret.name}),
            None => {
                let map = format!("{}-ca", service.name);
                let message = format!(
                    "a route checks the certificate of Service {service}, and answers 500 until it knows the authority"
                );
                let help = format!(
                    "put it in `ca.crt` of the ConfigMap `{map}` and correct the BackendTLSPolicy's `hostname`, or serve plain HTTP"
                );
                self.out.needs_person(&subject, message, help);
                json!({"group": "", "kind": "ConfigMap", "name": map})
            }
        };
        let has_others = self.input.service(service).is_some_and(|it| it.ports.len() > 1);
        let section = port.map(|it| it.name.as_str()).filter(|it| has_others && !it.is_empty());
        let hostname = name.unwrap_or_else(|| format!("{}.{}.svc", service.name, service.namespace));
        let spec = json!({
            "targetRefs": [target(Kind::Service, &service.name, section)],
            "validation": {"hostname": hostname, "caCertificateRefs": [authority]},
        });
        if !self.out.add_once(
            Kind::BackendTlsPolicy,
            &service.namespace,
            &id(claim).name.name,
            id(claim),
            spec,
        ) {
            let message = format!(
                "another Ingress checks Service {service} in another way, and its BackendTLSPolicy holds"
            );
            self.out.needs_person(&subject, message, "give both the same `proxy-ssl-` annotations");
        }
    }

    /// What no BackendTLSPolicy can say.
    fn report_backend_tls(&mut self, claim: Claim) {
        let (upstream, tls) = (&claim.options.upstream, &claim.options.upstream.tls);
        if tls
            .secret
            .as_ref()
            .is_some_and(|it| self.input.secret(it).is_none_or(|secret| secret.data.contains_key("tls.key")))
        {
            let message = "a client certificate in this Secret is not shown to the backend, since a Gateway has one for all";
            self.out.needs_person(
                &annotation(claim, "proxy-ssl-secret"),
                message,
                "name it in the Gateway's `spec.tls.backend`",
            );
        }
        let losses = [
            (
                tls.tuning.versions.is_some(),
                "proxy-ssl-protocols",
                "the backend is offered Envoy's versions of TLS",
            ),
            (!tls.tuning.ciphers.is_empty(), "proxy-ssl-ciphers", "the backend is offered Envoy's ciphers"),
            (
                upstream.protocol == Some(BackendProtocol::AsClient),
                "backend-protocol",
                "plain requests reach the backend over TLS too",
            ),
        ];
        for (_, key, message) in losses.into_iter().filter(|(holds, ..)| *holds) {
            self.out.differs(&annotation(claim, key), message, "have the backend accept only what it should");
        }
    }

    pub(super) fn mirror(&mut self, claim: Claim) -> Option<Value> {
        let (mirror, subject) = (claim.options.upstream.mirror.as_ref()?, annotation(claim, "mirror-target"));
        let Some(service) = service_at(&mirror.url).filter(|_| !mirror.url.is_tls) else {
            let help = "add a RequestMirror filter that names a Service or a Backend";
            self.out.needs_person(
                &subject,
                "the mirror is no Service that takes plain HTTP, so nothing is mirrored",
                help,
            );
            return None;
        };
        self.out.differs(
            &subject,
            "the mirror gets the request's own host",
            "make sure that it accepts that",
        );
        Some(
            json!({"type": "RequestMirror", "requestMirror": {"backendRef": self.backend_ref(Kind::HttpRoute, id(claim), &service)}}),
        )
    }
}

fn speaks_tls(protocol: Option<BackendProtocol>) -> bool {
    matches!(protocol, Some(BackendProtocol::Https | BackendProtocol::Grpcs | BackendProtocol::AsClient))
}

pub(super) fn speaks_http2(port: &ServicePort) -> bool {
    matches!(port.app_protocol.as_deref(), Some("kubernetes.io/h2c" | "h2c" | "http2" | "grpc"))
}

/// Each match of a header that picks a side, with whether that is the canary.
fn deciders(canary: &Canary) -> Result<Vec<(Value, bool)>, String> {
    let regex =
        |name: &str, value: String| json!({"type": "RegularExpression", "name": name, "value": value});
    let words =
        |has_later: bool| [("always", true), ("never", false)].into_iter().take(1 + usize::from(has_later));
    let mut deciders = Vec::new();
    match &canary.header {
        None => {}
        Some((name, CanaryHeader::AlwaysOrNever)) => {
            let words = words(canary.weight > 0 || canary.cookie.is_some());
            deciders.extend(words.map(|(word, side)| (json!({"name": name, "value": word}), side)));
        }
        Some((name, CanaryHeader::Value(value))) => {
            deciders.push((json!({"name": name, "value": value}), true))
        }
        Some((name, CanaryHeader::Pattern(pattern))) => {
            paths::groups(pattern)?;
            deciders.push((regex(name, paths::anywhere(pattern)), true));
        }
    }
    if let Some(cookie) = &canary.cookie {
        let matcher = |word| regex("cookie", format!("(.*; *)?{}={word}(;.*)?", paths::escape(cookie)));
        deciders.extend(words(canary.weight > 0).map(|(word, side)| (matcher(word), side)));
    }
    Ok(deciders)
}
