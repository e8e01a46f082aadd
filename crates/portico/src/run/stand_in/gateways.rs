//! The Gateways that an app team's routes name, and that its platform team keeps elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use portico_api::core::Secret;
use portico_api::gateway::{
    AllowedRoutes, GatewaySpec, Listener, ListenerTls, ObjectReference, ParentReference, RouteNamespaces,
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
    parent: &'a ParentReference,
    hostname: Option<&'a Str>,
}

impl Gateways {
    pub(super) fn new(class: Option<&Str>) -> Self {
        Self { class: class.cloned().unwrap_or(DEFAULT_CLASS.into()), certificate: None }
    }

    pub(super) fn supply(&mut self, written: &Written, overlay: &mut Overlay) {
        let mut wishes = BTreeMap::<Name, Vec<Wish<'_>>>::new();
        for route in written.routes() {
            for parent in &route.spec.parent_refs {
                if let Some(gateway) = parent.gateway(route.meta.id.namespace()) {
                    wishes
                        .entry(gateway)
                        .or_default()
                        .push(Wish { parent, hostname: route.spec.hostnames.first() });
                }
            }
        }

        for (gateway, wishes) in wishes {
            let listeners = listeners(wishes);
            let secure = listeners.iter().any(|listener| listener.tls.is_some());
            let mut described =
                listeners.iter().map(|it| format!("{} ({} on {})", it.name, it.protocol, it.port));
            overlay.notes.push(format!(
                "the input has no Gateway, so Portico supplies Gateway {gateway}, with {}{}",
                described.join(", "),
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
            let spec =
                GatewaySpec { gateway_class_name: self.class.clone(), listeners, ..Default::default() };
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

/// The fewest listeners that give every route one to attach to.
fn listeners(mut wishes: Vec<Wish<'_>>) -> Vec<Listener> {
    // Those with the least choice go first.
    wishes.sort_by_key(|wish| (wish.parent.port.is_none(), wish.parent.section_name.is_none()));
    let mut listeners: Vec<Listener> = Vec::new();
    for Wish { parent, hostname } in wishes {
        let has = |wanted: &dyn Fn(&Listener) -> bool| listeners.iter().any(wanted);
        let open = |listener: &Listener| listener.hostname.is_none();
        let missing: Vec<_> = match (&parent.section_name, parent.port) {
            (Some(name), _) if has(&|it| it.name == *name) => continue,
            (Some(name), port) => vec![(Some(name.clone()), port, sounds_secure(name, port))],
            (None, Some(port)) if has(&|it| it.port == port && open(it)) => continue,
            (None, Some(port)) => vec![(None, Some(port), sounds_secure("", Some(port)))],
            (None, None) => {
                let lacking = |secure: &bool| !has(&|it| it.tls.is_some() == *secure);
                [false, true].into_iter().filter(lacking).map(|secure| (None, None, secure)).collect()
            }
        };
        for (name, port, secure) in missing {
            let listener = match port.and_then(|port| listeners.iter().find(|it| it.port == port)) {
                // Listeners can share a port only if their hostnames tell them apart.
                Some(neighbour) => Listener {
                    hostname: hostname.cloned(),
                    ..listener(name, neighbour.port, neighbour.tls.is_some())
                },
                None => listener(name, port.unwrap_or_else(|| unused_port(&listeners, secure)), secure),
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

fn unused_port(listeners: &[Listener], secure: bool) -> u16 {
    let taken: BTreeSet<_> = listeners.iter().map(|listener| listener.port).collect();
    let usual = if secure { 443 } else { 80 };
    (usual..=u16::MAX).find(|port| !taken.contains(port)).unwrap_or(usual)
}

fn listener(name: Option<Str>, port: u16, secure: bool) -> Listener {
    let protocol = if secure { "HTTPS" } else { "HTTP" };
    let certificate_refs = vec![ObjectReference { name: SECRET.into(), ..Default::default() }];
    let namespaces = RouteNamespaces { from: Some("All".into()), selector: None };
    Listener {
        name: name.unwrap_or_else(|| match (secure, port) {
            (false, 80) | (true, 443) => protocol.to_lowercase().into(),
            _ => format!("{}-{port}", protocol.to_lowercase()).into(),
        }),
        hostname: None,
        port,
        protocol: protocol.into(),
        tls: secure.then(|| ListenerTls { certificate_refs, ..Default::default() }),
        allowed_routes: AllowedRoutes { namespaces, kinds: Vec::new() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each wish is a section name and a port, where empty and 0 mean none.
    fn supplied(wishes: &[(&str, u16)]) -> String {
        let parent = |&(section, port): &(&str, u16)| ParentReference {
            section_name: (!section.is_empty()).then(|| section.into()),
            port: (port != 0).then_some(port),
            ..ParentReference::to_gateway(&Name::default())
        };
        let parents: Vec<_> = wishes.iter().map(parent).collect();
        let hostname = Str::from("shop.test");
        let listeners =
            listeners(parents.iter().map(|parent| Wish { parent, hostname: Some(&hostname) }).collect());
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
}
