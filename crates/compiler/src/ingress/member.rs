//! An Ingress of one of Portico's classes, taken by itself.

use std::sync::Arc;

use itertools::Itertools;
use portico_api::ingress::{CLASS_ANNOTATION, IngressSpec};
use portico_api::{Name, Resource, Str};
use portico_ingress::{Findings, Options, hostnames};
use portico_model::Hostname;

use super::Class;

#[derive(PartialEq)]
pub(super) struct Member {
    pub(super) class: Str,
    pub(super) options: Arc<Options>,
    /// `None` if there are none.
    pub(super) findings: Option<Box<Findings>>,
    /// Those of its rules.
    pub(super) hosts: Box<[Hostname]>,
    /// Further names, each with the host that it stands for.
    pub(super) aliases: Box<[(Hostname, Hostname)]>,
    /// The same, for those that are redirected.
    pub(super) twins: Box<[(Hostname, Hostname)]>,
    pub(super) secrets: Box<[Name]>,
}

impl Member {
    /// A class that is not valid is `None`, and serves nothing.
    pub(super) fn new(ingress: &Resource<IngressSpec>, name: &Str, class: Option<&Class>) -> Self {
        let (spec, namespace) = (&ingress.spec, ingress.meta.id.namespace());
        let (options, findings) = match class {
            None => Default::default(),
            Some(class) if spec.annotations.iter().all(|(key, _)| key == CLASS_ANNOTATION) => {
                (class.config.defaults.clone(), Findings::default())
            }
            Some(class) if class.has_habits => {
                let (options, findings) = Options::read(spec, namespace, &class.config, &class.spec.tolerate);
                (options.into(), findings)
            }
            Some(class) => (class.config.defaults.clone(), Options::refuse(spec, &class.spec.tolerate)),
        };
        let hosts: Box<[_]> = hostnames(spec).filter(|_| class.is_some()).unique().collect();
        let named = || hosts.iter().filter(|host| !host.is_any() && options.canary.is_none());
        let aliases = named()
            .take(1)
            .cartesian_product(&options.aliases)
            .map(|(host, alias)| (Hostname::new(alias), host.clone()));
        let twins = named().filter(|host| options.redirects.from_twin && !host.is_wildcard()).map(|host| {
            let twin =
                host.as_str().strip_prefix("www.").map_or_else(|| format!("www.{host}"), str::to_owned);
            (Hostname::new(&twin), host.clone())
        });
        let served = spec.tls.iter().filter(|tls| !tls.secret_name.is_empty());
        let served = served.map(|tls| Name::new(namespace.clone(), tls.secret_name.clone()));
        Self {
            class: name.clone(),
            findings: (findings != Findings::default()).then(|| findings.into()),
            aliases: aliases.collect(),
            twins: twins.collect(),
            secrets: served.chain(options.upstream.tls.secret.clone()).collect(),
            hosts,
            options,
        }
    }

    /// Those of every site that it has a say in.
    pub(super) fn hostnames(&self) -> impl Iterator<Item = &Hostname> {
        self.hosts.iter().chain(self.aliases.iter().chain(&self.twins).map(|(name, _)| name))
    }
}
