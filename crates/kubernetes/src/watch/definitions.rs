//! Which CRDs are installed, and of which release of Gateway API.

use std::collections::BTreeMap;

use kube::Client;
use kube::core::Request;
use portico_api::{GATEWAY_API_GROUP, GROUP, Kind, Str};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::watch;

use super::follow::{Collection, Follower, Head};
use super::health::Metrics;
use crate::api::Error;
use crate::backoff::Backoff;

const KNOWN_RELEASES: [&str; 4] = ["v1.4.", "v1.5.", "v1.6.", "v1.7."];
/// A CRD's metadata may hold a copy of it all, of up to 256 KB.
const PAGE_SIZE: u32 = 10;

/// The installed kinds, each with its bundle version. `None` until they have been listed.
pub(super) type Installed = Option<BTreeMap<Kind, Option<Str>>>;

pub(super) fn is_custom(kind: Kind) -> bool {
    [GATEWAY_API_GROUP, GROUP].contains(&kind.group())
}

pub(super) fn unknown_version(installed: &Installed) -> Option<Str> {
    let of_gateway_api = installed.iter().flatten().filter(|(kind, _)| kind.group() == GATEWAY_API_GROUP);
    let mut versions =
        of_gateway_api.map(|(_, version)| version.clone().unwrap_or(Str::new_static("of no stated version")));
    versions.find(|version| !KNOWN_RELEASES.iter().any(|known| version.starts_with(known)))
}

pub(super) async fn follow(client: Client, installed: watch::Sender<Installed>, metrics: Metrics) {
    let request = Request::new("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    let collection = Collection { client, request, metadata_only: true };
    let health = metrics.health("CustomResourceDefinition", &Str::default());
    let (mut definitions, mut backoff) = (Definitions(installed), Backoff::default());
    loop {
        health.failed(&collection.follow(&mut definitions, &health).await);
        backoff.pause().await;
    }
}

struct Definitions(watch::Sender<Installed>);

impl Follower for Definitions {
    async fn list(&mut self, collection: &Collection) -> Result<Str, Error> {
        let mut installed = BTreeMap::new();
        let note = |head: Head, crd: &RawValue| {
            installed.extend(defined_kind(&head).map(|kind| (kind, bundle_version(crd))));
        };
        let version = collection.list(PAGE_SIZE, note).await?;
        self.0.send_replace(Some(installed));
        Ok(version)
    }

    async fn changed(&mut self, head: Head, crd: Option<&RawValue>) {
        let Some(kind) = defined_kind(&head) else { return };
        self.0.send_modify(|installed| {
            let installed = installed.get_or_insert_default();
            match crd {
                Some(crd) => installed.insert(kind, bundle_version(crd)),
                None => installed.remove(&kind),
            };
        });
    }
}

fn defined_kind(head: &Head) -> Option<Kind> {
    let name = head.name().name;
    let (plural, group) = name.split_once('.')?;
    Kind::ALL.iter().copied().find(|kind| kind.plural() == plural && kind.group() == group)
}

fn bundle_version(crd: &RawValue) -> Option<Str> {
    #[derive(Deserialize)]
    struct Crd {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        annotations: Annotations,
    }
    #[derive(Deserialize)]
    struct Annotations {
        #[serde(rename = "gateway.networking.k8s.io/bundle-version")]
        version: Str,
    }
    Some(serde_json::from_str::<Crd>(crd.get()).ok()?.metadata.annotations.version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_outside_the_known_ones_are_named() {
        for (version, is_known) in
            [("v1.4.0", true), ("v1.7.0-rc.1", true), ("v1.3.0", false), ("v1.40.0", false)]
        {
            let installed = [(Kind::Gateway, Some(version.into())), (Kind::EnvoyProxy, None)];
            assert_eq!(unknown_version(&Some(installed.into())), (!is_known).then(|| version.into()));
        }
        assert!(unknown_version(&Some([(Kind::Gateway, None)].into())).is_some());
    }
}
