//! What else an object needs.

use std::collections::BTreeSet;

use crate::gateway::{Listener, ObjectReference};
use crate::policy::{LuaScript, PolicySettings};
use crate::{Kind, Object, ObjectId, ingress};

impl Object {
    /// The servers that a policy's guards ask.
    pub fn servers(&self) -> Vec<ObjectReference> {
        let Self::Policy(policy) = self else { return Vec::new() };
        let references: Vec<_> = match &policy.spec.settings {
            PolicySettings::Extension { lua, ext_proc, .. } => {
                let of_scripts = lua.iter().flat_map(|script| &script.backends).map(|it| &it.backend_ref);
                of_scripts.chain(ext_proc.iter().flat_map(|it| &it.backend_refs)).collect()
            }
            PolicySettings::Security(spec) => {
                spec.servers().flat_map(|it| it.backend_refs.iter().chain(&it.backend_ref)).collect()
            }
            _ => Vec::new(),
        };
        references.into_iter().map(ObjectReference::from).collect()
    }

    /// Its Secrets and ConfigMaps. No others have to be held in memory. A reference that lacks its grant is here too.
    pub fn references(&self) -> BTreeSet<ObjectId> {
        let namespace = self.id().namespace();
        let local = |kind, name: &str| ObjectId::new(kind, namespace.clone(), name);
        let held = |reference: &ObjectReference| {
            let kind = [Kind::Secret, Kind::ConfigMap].into_iter().find(|kind| reference.is_to(*kind))?;
            Some(reference.resolve(namespace).of_kind(kind))
        };
        match self {
            Self::Gateway(gateway) => {
                let tls = &gateway.spec.tls;
                let validations = tls.frontend.iter().flat_map(|frontend| frontend.validations());
                (gateway.spec.listeners.iter().flat_map(Listener::certificate_refs))
                    .chain(validations.flat_map(|(.., validation)| &validation.ca_certificate_refs))
                    .chain(&tls.backend.client_certificate_ref)
                    .filter_map(held)
                    .collect()
            }
            Self::ListenerSet(set) => {
                set.spec.listeners.iter().flat_map(Listener::certificate_refs).filter_map(held).collect()
            }
            Self::BackendTlsPolicy(policy) => (policy.spec.validation.ca_certificate_refs.iter().flatten())
                .filter_map(|reference| {
                    let kind = Kind::find(&reference.group, &reference.kind)?;
                    matches!(kind, Kind::Secret | Kind::ConfigMap).then(|| local(kind, &reference.name))
                })
                .collect(),
            Self::Policy(policy) => match &policy.spec.settings {
                PolicySettings::Extension { lua, wasm, .. } => {
                    let scripts =
                        lua.iter().flat_map(LuaScript::references).map(|(kind, name)| local(kind, name));
                    let authorities =
                        wasm.iter().filter_map(|module| held(&module.code.http.as_ref()?.authority()?));
                    scripts.chain(authorities).collect()
                }
                PolicySettings::Security(spec) => spec.references().filter_map(|it| held(&it)).collect(),
                PolicySettings::BackendTraffic(spec) => {
                    spec.references().filter_map(|it| held(&it)).collect()
                }
                PolicySettings::ClientTraffic(_) | PolicySettings::Refused(_) => BTreeSet::new(),
            },
            Self::RouteFilter(filter) => filter
                .spec
                .direct_response
                .iter()
                .filter_map(|response| held(&response.reference()?))
                .collect(),
            Self::Ingress(ingress) => ingress.spec.references(namespace).collect(),
            Self::IngressClassParameters(parameters) => parameters.spec.references(namespace).collect(),
            Self::IngressClass(class) if class.spec.controller == ingress::NGINX_CONTROLLER_NAME => {
                BTreeSet::from([ingress::usual_config_map().of_kind(Kind::ConfigMap)])
            }
            Self::ConfigMap(config_map) => (ingress::NAMING_KEYS.iter())
                .filter_map(|key| config_map.spec.data.get(*key))
                .map(|name| ingress::qualified(name, namespace).of_kind(Kind::ConfigMap))
                .collect(),
            _ => BTreeSet::new(),
        }
    }
}
