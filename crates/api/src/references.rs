//! Which Secrets and ConfigMaps an object needs.

use std::collections::BTreeSet;

use crate::policy::PolicySettings;
use crate::{Kind, Object, ObjectId};

impl Object {
    /// The Secrets and ConfigMaps that this refers to. In a cluster, the compiler is given no others.
    pub fn references(&self) -> BTreeSet<ObjectId> {
        let namespace = self.id().namespace();
        match self {
            Self::Gateway(gateway) => {
                let tls = gateway.spec.listeners.iter().filter_map(|listener| listener.tls.as_ref());
                tls.flat_map(|tls| &tls.certificate_refs)
                    .filter(|reference| reference.is_to(Kind::Secret))
                    .map(|reference| reference.resolve(namespace).of_kind(Kind::Secret))
                    .collect()
            }
            Self::Policy(policy) => match &policy.spec.settings {
                PolicySettings::Extension { lua } => lua
                    .iter()
                    .filter_map(|script| script.value_ref.as_ref())
                    .map(|reference| {
                        ObjectId::new(Kind::ConfigMap, namespace.clone(), reference.name.clone())
                    })
                    .collect(),
                PolicySettings::Refused(_) => BTreeSet::new(),
            },
            _ => BTreeSet::new(),
        }
    }
}
