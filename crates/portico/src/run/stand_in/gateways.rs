//! The Gateways that an app team's routes name, and that its platform team keeps elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use portico_api::core::Secret;
use portico_api::gateway::{
    AllowedListeners, AllowedRoutes, GatewaySpec, Listener, ListenerTls, ObjectReference, ParentReference,
    RouteNamespaces,
};
use portico_api::{Kind, Meta, Name, Object, ObjectId, Str};

use super::{Overlay, Written};

const DEFAULT_CLASS: &str = "portico";
const SECRET: &str = "portico-self-signed";
const MOST_NAMES_IN_CERTIFICATE: usize = 100;

pub(super) struct Gateways {
    class: Str,
    /// Made once, so that an edit does not undo a browser's exception for it.
    certificate: Option<Secret>,
}

/// A route's wish for a listener.
struct Wish<'a> {
    kind: Kind,
    parent: &'a ParentReference,
    hostname: Option<&'a Str>,
}

impl Gateways {
    pub(super) fn new(class: Option<&Str>) -> Self {
        Self { class: class.cloned().unwrap_or(DEFAULT_CLASS.into()), certificate: None }
    }

    pub(super) fn supply(&mut self, written: &Written, overlay: &mut Overlay) {
        let shared = shared_by_classes(written);
        let mut wishes = BTreeMap::<Name, Vec<Wish<'_>>>::new();
        for (gateway, parent) in &shared {
            wishes.entry(gateway.clone()).or_default().push(Wish {
                kind: Kind::Ingress,
                parent,
                hostname: None,
            });
        }
        for route in written.routes() {
            for parent in &route.spec.parent_refs {
                if let Some(gateway) = parent.gateway(route.meta.id.namespace()) {
                    wishes.entry(gateway).or_default().push(Wish {
                        kind: route.meta.id.kind,
                        parent,
                        hostname: route.spec.hostnames.first(),
                    });
                }
            }
        }
        for object in written.of_kind(Kind::ListenerSet) {
            if let Object::ListenerSet(set) = object
                && let Some(gateway) = set.spec.parent_ref.gateway(set.meta.id.namespace())
            {
                wishes.entry(gateway).or_default();
            }
        }

        for (gateway, wishes) in wishes {
            let listeners = listeners(wishes);
            let secure = listeners.iter().any(|listener| !listener.certificate_refs().is_empty());
            let mut described =
                listeners.iter().map(|it| format!("{} ({} on {})", it.name, it.protocol, it.port));
            overlay.notes.push(format!(
                "the input has no Gateway, so Portico supplies Gateway {gateway}, with {}{}",
                if listeners.is_empty() { "only its ListenerSets".into() } else { described.join(", ") },
                if secure { " and a self-signed certificate" } else { "" },
            ));
            if secure {
                match self.certificate(written) {
                    Ok(secret) => {
                        let id = ObjectId::new(Kind::Secret, gateway.namespace.clone(), SECRET);
                        overlay.put(Object::Secret, Meta::new(id), secret);
                    }
                    Err(error) => overlay.notes.push(format!("no certificate could be made: {error}")),
                }
            }
            let spec = GatewaySpec {
                gateway_class_name: self.class.clone(),
                listeners,
                allowed_listeners: AllowedListeners { namespaces: everywhere() },
                ..Default::default()
            };
            overlay.put(Object::Gateway, Meta::new(gateway.of_kind(Kind::Gateway)), spec);
        }
    }

    fn certificate(&mut self, written: &Written) -> Result<Secret, rcgen::Error> {
        if let Some(secret) = &self.certificate {
            return Ok(secret.clone());
        }
        let hostnames = written.routes().flat_map(|route| &route.spec.hostnames).map(Str::as_str);
        let names = ["localhost", "127.0.0.1"].into_iter().chain(hostnames).filter(|name| name.is_ascii());
        let names: Vec<_> = names.unique().take(MOST_NAMES_IN_CERTIFICATE).map(String::from).collect();
        let pair = rcgen::generate_simple_self_signed(names)?;
        let entries = [("tls.crt", pair.cert.pem()), ("tls.key", pair.signing_key.serialize_pem())];
        let data = entries.into_iter().map(|(key, pem)| (key.into(), pem.into_bytes())).collect();
        Ok(self.certificate.insert(Secret { data }).clone())
    }
}

impl Wish<'_> {
    /// Those of the listeners that it may attach to, the plain one first.
    fn protocols(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::TlsRoute => &["TLS"],
            Kind::TcpRoute => &["TCP"],
            Kind::UdpRoute => &["UDP"],
            _ => &["HTTP", "HTTPS"],
        }
    }

    fn likeliest_protocol(&self) -> &'static str {
        let section = self.parent.section_name.as_deref().unwrap_or_default();
        match self.protocols() {
            [_, secure] if sounds_secure(section, self.parent.port) => secure,
            protocols => protocols[0],
        }
    }
}

/// The two listeners of each Gateway that an IngressClass shares.
fn shared_by_classes(written: &Written) -> Vec<(Name, ParentReference)> {
    let mut parents = Vec::new();
    for object in written.of_kind(Kind::IngressClassParameters) {
        let Object::IngressClassParameters(parameters) = object else { continue };
        let Some(shared) = &parameters.spec.gateway_ref else { continue };
        let gateway = shared.gateway.resolve(object.id().namespace());
        for (name, port) in
            [("http", shared.http_port.unwrap_or(80)), ("https", shared.https_port.unwrap_or(443))]
        {
            let (section_name, port) = (Some(name.into()), Some(port));
            parents.push((
                gateway.clone(),
                ParentReference { section_name, port, ..ParentReference::to_gateway(&gateway) },
            ));
        }
    }
    parents
}

/// The fewest listeners that give every route one to attach to.
fn listeners(mut wishes: Vec<Wish<'_>>) -> Vec<Listener> {
    // Those with the least choice go first.
    wishes.sort_by_key(|wish| (wish.parent.port.is_none(), wish.parent.section_name.is_none()));
    let mut listeners: Vec<Listener> = Vec::new();
    for wish in wishes {
        let ParentReference { section_name: name, port, .. } = wish.parent;
        let has = |wanted: &dyn Fn(&Listener) -> bool| listeners.iter().any(wanted);
        let suits = |listener: &Listener| wish.protocols().contains(&listener.protocol.as_str());
        let missing = match (name, port) {
            (Some(name), _) if has(&|it| it.name == *name) => continue,
            (None, Some(port)) if has(&|it| it.port == *port && it.hostname.is_none() && suits(it)) => {
                continue;
            }
            (None, None) => {
                let lacking = |protocol: &&str| !has(&|it| it.protocol == *protocol);
                wish.protocols().iter().copied().filter(lacking).collect()
            }
            _ => vec![wish.likeliest_protocol()],
        };
        for protocol in missing {
            let port = port.unwrap_or_else(|| unused_port(&listeners, protocol));
            let neighbour =
                listeners.iter().find(|it| it.port == port && (it.protocol == "UDP") == (protocol == "UDP"));
            let listener = match neighbour {
                // Listeners can share a port only if their hostnames tell them apart.
                Some(neighbour) => Listener {
                    hostname: wish.hostname.cloned(),
                    ..listener(
                        name.clone(),
                        port,
                        if suits(neighbour) { &neighbour.protocol } else { protocol },
                    )
                },
                None => listener(name.clone(), port, protocol),
            };
            listeners.push(listener);
        }
    }
    listeners
}

/// A parent reference does not say the protocol, but its port or section name usually gives it away.
fn sounds_secure(section: &str, port: Option<u16>) -> bool {
    port.is_some_and(|port| port % 1000 == 443)
        || !section.contains("insecure")
            && ["https", "tls", "secure"].iter().any(|word| section.contains(word))
}

fn usual_port(protocol: &str) -> u16 {
    match protocol {
        "HTTP" => 80,
        "HTTPS" | "TLS" => 443,
        _ => 9000,
    }
}

fn unused_port(listeners: &[Listener], protocol: &str) -> u16 {
    let taken: BTreeSet<_> = listeners.iter().map(|listener| listener.port).collect();
    let usual = usual_port(protocol);
    (usual..=u16::MAX).find(|port| !taken.contains(port)).unwrap_or(usual)
}

fn listener(name: Option<Str>, port: u16, protocol: &str) -> Listener {
    let name = name.unwrap_or_else(|| {
        let suffix = if port == usual_port(protocol) { String::new() } else { format!("-{port}") };
        format!("{}{suffix}", protocol.to_lowercase()).into()
    });
    let certificate_refs = vec![ObjectReference { name: SECRET.into(), ..Default::default() }];
    let tls = match protocol {
        "TLS" if !name.contains("terminat") => {
            Some(ListenerTls { mode: Some("Passthrough".into()), ..Default::default() })
        }
        "TLS" | "HTTPS" => Some(ListenerTls { certificate_refs, ..Default::default() }),
        _ => None,
    };
    Listener {
        name,
        hostname: None,
        port,
        protocol: protocol.into(),
        tls,
        allowed_routes: AllowedRoutes { namespaces: everywhere(), kinds: Vec::new() },
        filters: Default::default(),
    }
}

pub(crate) fn everywhere() -> RouteNamespaces {
    RouteNamespaces { from: Some("All".into()), selector: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each wish is a section name and a port, where empty and 0 mean none.
    fn supplied(wishes: &[(&str, u16)]) -> String {
        supplied_for(Kind::HttpRoute, wishes)
    }

    fn supplied_for(kind: Kind, wishes: &[(&str, u16)]) -> String {
        let parent = |&(section, port): &(&str, u16)| ParentReference {
            section_name: (!section.is_empty()).then(|| section.into()),
            port: (port != 0).then_some(port),
            ..ParentReference::to_gateway(&Name::default())
        };
        let parents: Vec<_> = wishes.iter().map(parent).collect();
        let hostname = Str::from("shop.test");
        let listeners = listeners(
            parents.iter().map(|parent| Wish { kind, parent, hostname: Some(&hostname) }).collect(),
        );
        let described = listeners.iter().map(|it| {
            format!("{} {}://{}:{}", it.name, it.protocol, it.hostname.as_deref().unwrap_or("*"), it.port)
        });
        described.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn every_wish_gets_a_listener_and_none_conflict() {
        assert_eq!(supplied(&[("", 0), ("", 0)]), "http HTTP://*:80, https HTTPS://*:443");
        assert_eq!(supplied(&[("", 0), ("websecure", 0)]), "websecure HTTPS://*:443, http HTTP://*:80");
        assert_eq!(supplied(&[("web", 0), ("api", 0)]), "web HTTP://*:80, api HTTP://*:81");
        assert_eq!(supplied(&[("web", 0), ("", 80)]), "http HTTP://*:80, web HTTP://*:81");
        assert_eq!(supplied(&[("", 8443), ("", 8443)]), "https-8443 HTTPS://*:8443");
        assert_eq!(supplied(&[("a", 443), ("b", 443)]), "a HTTPS://*:443, b HTTPS://shop.test:443");
    }

    #[test]
    fn a_stream_route_gets_a_listener_of_its_own_protocol() {
        assert_eq!(supplied_for(Kind::TlsRoute, &[("", 0), ("", 0)]), "tls TLS://*:443");
        assert_eq!(supplied_for(Kind::TcpRoute, &[("a", 0), ("b", 0)]), "a TCP://*:9000, b TCP://*:9001");
        assert_eq!(supplied_for(Kind::UdpRoute, &[("", 53)]), "udp-53 UDP://*:53");
    }
}
