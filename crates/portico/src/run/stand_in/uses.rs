//! The ports of Services that routes, policies and Ingresses send traffic to.

use std::collections::BTreeMap;

use portico_api::core::ServicePort;
use portico_api::gateway::{ObjectReference, RouteRule};
use portico_api::ingress::{IngressClassParametersSpec, IngressSpec, qualified};
use portico_api::{Kind, Name, Object, ObjectId, Str};

use super::Written;
use crate::run::echo::Speech;

/// The first number for a port that is known only by its name.
const USUAL_PORT: u16 = 80;

/// How a port is asked for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Asked {
    Number(u16),
    /// An Ingress may also give the `targetPort`.
    NumberOrTarget(u16),
    Named(Str),
    First,
}

/// What is asked of one Service.
#[derive(Default)]
pub(super) struct Uses(Vec<(Asked, Speech)>);

impl Uses {
    /// The use of a Service's port, if it has one. `ports` are all of the Service's.
    pub(super) fn of(&self, port: &ServicePort, ports: &[ServicePort]) -> Option<Speech> {
        let uses = self.0.iter().filter(|(asked, speech)| asked.find(ports, *speech) == Some(port));
        uses.map(|(_, speech)| *speech).min()
    }

    /// Ports for a Service that is in no file.
    pub(super) fn made_up(&self) -> Vec<ServicePort> {
        let mut uses = self.0.clone();
        uses.sort();
        let mut ports: Vec<ServicePort> = Vec::new();
        for (asked, speech) in uses {
            if asked.find(&ports, speech).is_some() {
                continue;
            }
            let port = match asked {
                Asked::Number(number) | Asked::NumberOrTarget(number) => number,
                _ => (USUAL_PORT..u16::MAX).find(|it| ports.iter().all(|port| port.port != *it)).unwrap_or(1),
            };
            let is_udp = speech == Speech::Udp;
            let name = match asked {
                Asked::Named(name) => name,
                _ => format!("port-{port}{}", if is_udp { "/udp" } else { "" }).into(),
            };
            ports.push(ServicePort {
                name,
                port,
                protocol: is_udp.then(|| "UDP".into()),
                ..Default::default()
            });
        }
        ports
    }
}

impl Asked {
    fn parse(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Named(text.into()), Self::NumberOrTarget)
    }

    fn find<'a>(&self, ports: &'a [ServicePort], speech: Speech) -> Option<&'a ServicePort> {
        let mut carried =
            ports.iter().filter(|it| if speech == Speech::Udp { it.is_udp() } else { it.is_tcp() });
        carried.find(|port| match self {
            Self::Number(number) => port.port == *number,
            Self::NumberOrTarget(number) => port.port == *number || port.target_port.parse() == Ok(*number),
            Self::Named(name) => port.name == *name || port.target_port == *name,
            Self::First => true,
        })
    }
}

pub(super) fn all(written: &Written) -> BTreeMap<Name, Uses> {
    let mut found = Found::default();
    for (id, object) in &written.0 {
        object.servers().iter().for_each(|target| found.reference(id, target));
        match object {
            Object::Route(route) => {
                route.spec.rules.iter().flat_map(targets).for_each(|target| found.reference(id, target));
            }
            Object::Ingress(ingress) => found.ingress(id.namespace(), &ingress.spec),
            Object::IngressClassParameters(it) => found.class(id.namespace(), &it.spec, written),
            _ => {}
        }
    }
    found.0
}

#[derive(Default)]
struct Found(BTreeMap<Name, Uses>);

impl Found {
    fn note(&mut self, service: Name, asked: Asked, speech: Speech) {
        let (uses, new) = (&mut self.0.entry(service).or_default().0, (asked, speech));
        if !uses.contains(&new) {
            uses.push(new);
        }
    }

    fn reference(&mut self, user: &ObjectId, target: &ObjectReference) {
        if let Some(number) = target.port.filter(|_| target.is_to(Kind::Service)) {
            self.note(target.resolve(user.namespace()), Asked::Number(number), Speech::of(user.kind));
        }
    }

    fn ingress(&mut self, namespace: &Str, spec: &IngressSpec) {
        let of_paths = spec.rules.iter().flat_map(|rule| &rule.http.paths).map(|path| &path.backend);
        for service in of_paths.chain(spec.default_backend.as_deref()).filter_map(|it| it.service.as_ref()) {
            let named = service.port.name.clone().map(Asked::Named);
            let asked = service.port.number.map(Asked::NumberOrTarget).or(named).unwrap_or(Asked::First);
            self.note(Name::new(namespace.clone(), service.name.clone()), asked, Speech::Http);
        }
        for (key, value) in spec.nginx_annotations() {
            let named = match key {
                "default-backend" => Some((qualified(value, namespace), Asked::First)),
                "auth-url" | "mirror-target" => service_in(value),
                _ => None,
            };
            named.into_iter().for_each(|(service, asked)| self.note(service, asked, Speech::Http));
        }
    }

    fn class(&mut self, namespace: &Str, spec: &IngressClassParametersSpec, written: &Written) {
        if let Some(service) = &spec.default_backend {
            self.note(service.resolve(namespace), Asked::First, Speech::Http);
        }
        for (map, speech) in [(&spec.tcp_services, Speech::Tcp), (&spec.udp_services, Speech::Udp)] {
            let map =
                map.as_ref().and_then(|it| written.0.get(&it.resolve(namespace).of_kind(Kind::ConfigMap)));
            let Some(Object::ConfigMap(map)) = map else { continue };
            for mut parts in map.spec.data.values().map(|entry| entry.split(':')) {
                if let Some((service, port)) = parts.next().zip(parts.next()) {
                    self.note(qualified(service, namespace), Asked::parse(port.trim()), speech);
                }
            }
        }
    }
}

/// Of a URL such as `http://NAME.NAMESPACE.svc:PORT/`.
fn service_in(url: &str) -> Option<(Name, Asked)> {
    let authority = url.trim().strip_prefix("http://")?.split(['/', '?', '$']).next()?;
    let (host, port) = authority.split_once(':').unwrap_or((authority, "80"));
    let (name, namespace) = host.trim_end_matches(".cluster.local").strip_suffix(".svc")?.split_once('.')?;
    Some((Name::new(namespace, name), Asked::Number(port.parse().ok()?)))
}

/// A rule's backends, mirrors and authorization servers.
fn targets(rule: &RouteRule) -> impl Iterator<Item = &ObjectReference> {
    let filters = rule.filters.iter().chain(rule.backend_refs.iter().flat_map(|backend| &backend.filters));
    let of_filters = filters.flat_map(|filter| {
        let mirror = filter.request_mirror.iter().map(|mirror| &mirror.backend_ref);
        mirror.chain(filter.external_auth.iter().map(|auth| &auth.backend_ref))
    });
    rule.backend_refs.iter().map(|backend| &backend.target).chain(of_filters)
}
