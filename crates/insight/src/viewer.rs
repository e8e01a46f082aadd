//! Whose objects a caller may learn of.

use std::collections::BTreeSet;

use portico_api::{Kind, Str};
use portico_compiler::{Focus, Picture};
use portico_model::Rule;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Viewer {
    Everything,
    /// Objects that have no namespace are in none of these.
    Namespaces(BTreeSet<Str>),
}

impl Viewer {
    /// The namespaces that an answer about `picture` could tell of, so that a caller's rights are asked for only in those.
    pub fn candidates(picture: &Picture, focus: &Focus) -> BTreeSet<Str> {
        let is_whole = matches!(focus, Focus::Everything);
        let objects = picture
            .routes
            .keys()
            .chain(picture.ingresses.keys())
            .chain(picture.reports.keys().filter(|_| is_whole));
        let mut all = BTreeSet::from_iter(objects.map(|id| id.namespace()));
        all.extend(
            picture.gateways.keys().chain(picture.foreign_gateways.keys()).map(|name| &name.namespace),
        );
        for served in picture.gateways.values() {
            all.extend(served.listeners.iter().filter(|it| !it.is_served).map(|it| &it.origin.namespace));
            for host in served.hosts.values() {
                all.insert(&host.listener.origin.namespace);
                all.extend(
                    host.listener
                        .certificates
                        .iter()
                        .filter_map(|it| Some(&served.certificates.get(it)?.origin.namespace)),
                );
                for (position, rule) in host.model.rules.iter().enumerate() {
                    all.extend(rule.clusters().map(|it| &it.namespace).chain([&rule.origin.namespace]));
                    all.extend(host.policies(position).iter().map(|it| it.policy.namespace()));
                }
            }
        }
        // Portico's own servers and certificate are in one that cannot exist.
        all.into_iter().filter(|it| !it.is_empty() && !it.starts_with('_')).cloned().collect()
    }

    pub fn sees(&self, namespace: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Namespaces(own) => own.contains(namespace),
        }
    }

    /// Those of an Ingress may come from its class's ConfigMap, and hold a token.
    pub(crate) fn sees_headers_of(&self, rule: &Rule) -> bool {
        !self.is_limited() || rule.origin.kind != Kind::Ingress.as_str()
    }

    pub fn is_limited(&self) -> bool {
        matches!(self, Self::Namespaces(_))
    }

    /// Takes out of a message the objects that the caller cannot have named, such as a rival route.
    pub(crate) fn censor(&self, message: &str) -> String {
        let can_be_named = |kind| {
            use Kind::*;
            matches!(kind, Gateway | ListenerSet | Service | Secret | ConfigMap | Backend)
        };
        let (mut words, mut kept) = (message.split(' ').peekable(), Vec::new());
        while let Some(word) = words.next() {
            let is_hidden = |name: &&str| {
                Kind::named(word).is_some_and(|kind| !can_be_named(kind))
                    && name
                        .split_once('/')
                        .is_some_and(|(namespace, _)| !self.sees(namespace.trim_start_matches('`')))
            };
            kept.push(match words.next_if(is_hidden) {
                Some(name) => {
                    let punctuation = &name[name.trim_end_matches([',', ';', ':', '.']).len()..];
                    format!("another namespace's object{punctuation}")
                }
                None => word.to_owned(),
            });
        }
        kept.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rival_is_censored_and_a_reference_is_not() {
        let viewer = Viewer::Namespaces(["shop".into()].into());
        let message = "HTTPRoute bank/vault, not HTTPRoute shop/web, came first on Gateway infra/edge";
        let censored = "another namespace's object, not HTTPRoute shop/web, came first on Gateway infra/edge";
        assert_eq!(viewer.censor(message), censored);
        assert_eq!(Viewer::Everything.censor(message), message);
    }
}
