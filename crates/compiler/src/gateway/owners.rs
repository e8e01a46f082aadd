//! Which namespaces may use which hostnames.

use std::collections::BTreeMap;

use portico_api::envoy_proxy::EnvoyProxySpec;
use portico_api::{Kind, Name, Resource, Str};
use portico_incremental::Reads;
use portico_model::Hostname;

use super::namespaces::{Admission, NamespaceRule};
use crate::fault::{Fault, Place};
use crate::inputs::Inputs;

/// A table for each EnvoyProxy that has one. A namespace must pass each, by any rule of its most specific entry.
#[derive(PartialEq)]
pub(crate) struct Owners(Vec<(Name, BTreeMap<Hostname, Vec<NamespaceRule>>)>);

impl Owners {
    /// `None` if every hostname is anyone's.
    pub(super) fn new<'p>(proxies: impl Iterator<Item = &'p Resource<EnvoyProxySpec>>) -> Option<Self> {
        let table = |proxy: &Resource<EnvoyProxySpec>| {
            let mut table = BTreeMap::<_, Vec<_>>::new();
            for entry in &proxy.spec.hostname_owners {
                let named = entry.namespaces.iter().cloned().map(NamespaceRule::Only);
                let rules = named.chain(entry.namespace_selector.clone().map(NamespaceRule::Selected));
                for hostname in &entry.hostnames {
                    table.entry(Hostname::new(hostname)).or_default().extend(rules.clone());
                }
            }
            (!table.is_empty()).then(|| (proxy.meta.id.name.clone(), table))
        };
        Some(Self(proxies.filter_map(table).collect())).filter(|owners| !owners.0.is_empty())
    }

    pub(crate) fn hostnames(&self) -> impl Iterator<Item = &Hostname> {
        self.0.iter().flat_map(|(_, table)| table.keys())
    }

    /// The EnvoyProxy that keeps the hostname from the namespace, if one does.
    pub(crate) fn objector(
        &self,
        inputs: &Inputs,
        reads: &mut Reads,
        hostname: &Hostname,
        namespace: &Str,
    ) -> Option<&Name> {
        let objecting = self.0.iter().find(|(_, table)| {
            hostname.widening().find_map(|name| table.get(&name)).is_some_and(|rules| {
                !rules.iter().any(|rule| matches!(rule.judge(inputs, reads, namespace), Admission::Admitted))
            })
        });
        objecting.map(|(proxy, _)| proxy)
    }

    /// Checks that the object of `place` may use the hostname.
    pub(crate) fn require(
        &self,
        inputs: &Inputs,
        reads: &mut Reads,
        hostname: &Hostname,
        place: &Place,
    ) -> Result<(), Fault> {
        let namespace = place.object.namespace();
        let Some(proxy) = self.objector(inputs, reads, hostname, namespace) else { return Ok(()) };
        Err(place.fault(
            "NotAllowedByListeners",
            "hostname-not-allowed",
            format!("namespace `{namespace}` may not use the hostname `{hostname}`"),
            format!("ask for it in `spec.hostnameOwners` of {}", proxy.of_kind(Kind::EnvoyProxy)),
        ))
    }
}
