//! A Gateway's JSON patches, applied to resources on their way out.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use portico_envoy::{from_json, to_json_with_secrets};
use portico_model::{Origin, Patch, Patched, Str};
use portico_xds::{Resource, ResourceType, Version};
use serde_json::Value;

type Key = (ResourceType, Str);
/// Each patch with its reason.
type Failures = Vec<(Origin, String)>;

#[derive(Default)]
pub(crate) struct Patches {
    all: Arc<[Patch]>,
    /// Each resource that a patch names, as it was made, with the patches that failed on it.
    named: BTreeMap<Key, (Arc<Resource>, Failures)>,
}

impl Patches {
    /// Gives those of the `emitted` resources that have to be patched anew, as they were made.
    pub(crate) fn replace<'r>(
        &mut self,
        all: Arc<[Patch]>,
        emitted: impl Iterator<Item = &'r Arc<Resource>>,
    ) -> Vec<Arc<Resource>> {
        self.all = all;
        let as_made =
            emitted.filter_map(|resource| match self.named.get(&(resource.r#type, resource.name.clone())) {
                Some((original, _)) => Some(original),
                None => self.naming(resource.r#type, &resource.name).next().map(|_| resource),
            });
        as_made.cloned().collect()
    }

    pub(crate) fn naming(&self, r#type: ResourceType, name: &str) -> impl Iterator<Item = &Patch> {
        self.all.iter().filter(move |patch| resource_type(patch.target) == r#type && patch.names(name))
    }

    /// A patch that fails is left out, and the others hold.
    pub(crate) fn apply(&mut self, key: &Key, resource: Option<Arc<Resource>>) -> Option<Arc<Resource>> {
        self.named.remove(key);
        let (original, mut failures) = (resource?, Vec::new());
        let mut patched = original.clone();
        for patch in self.naming(key.0, &key.1) {
            match patched_with(patch, &patched) {
                Ok(next) => patched = next.into(),
                Err(reason) => {
                    failures.push((patch.origin.clone(), format!("the patch fails on `{}`: {reason}", key.1)))
                }
            }
        }
        if self.naming(key.0, &key.1).next().is_some() {
            self.named.insert(key.clone(), (original, failures));
        }
        Some(patched)
    }

    /// The first of each patch.
    pub(crate) fn failures(&self) -> Failures {
        let failed =
            self.named.values().flat_map(|(_, failures)| failures).unique_by(|(origin, _)| origin).cloned();
        let names_any = |patch: &Patch| {
            self.named
                .keys()
                .any(|(r#type, name)| *r#type == resource_type(patch.target) && patch.names(name))
        };
        let idle = self.all.iter().filter(|patch| !names_any(patch));
        failed
            .chain(
                idle.map(|patch| {
                    (patch.origin.clone(), format!("no such resource is named `{}`", patch.name))
                }),
            )
            .collect()
    }
}

fn patched_with(patch: &Patch, resource: &Resource) -> Result<Resource, Box<dyn std::error::Error>> {
    let type_url = resource.r#type.type_url();
    let mut json: Value = to_json_with_secrets(type_url, &resource.body.to_vec())?;
    json_patch::patch(&mut json, &[serde_json::from_str(&patch.operation)?])?;
    if json["name"] != resource.name.as_str() {
        return Err("it changes the resource's name".into());
    }
    let mut patched = resource.clone();
    patched.body = from_json(type_url, &json)?.into();
    // The bytes' maps are in no fixed order, unlike those of the JSON.
    patched.version = Version::of(json.to_string().as_bytes());
    Ok(patched)
}

fn resource_type(target: Patched) -> ResourceType {
    match target {
        Patched::Listener => ResourceType::Listener,
        Patched::Routes => ResourceType::Routes,
        Patched::Cluster => ResourceType::Cluster,
    }
}
