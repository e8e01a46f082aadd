//! Removes what is no longer wanted.

use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, Preconditions};
use portico_api::Kind as ApiKind;
use portico_model::ProxyId;
use serde_json::json;

use super::apply::amend;
use super::{Failure, Writer};
use crate::kind::{self, Kind};
use crate::names;
use crate::seen::Seen;
use crate::store::Entry;

impl Writer {
    /// That the compiler does not know a Gateway proves nothing: it may be starting, or unable to read it. So the API
    /// server has the last word.
    pub(super) async fn remove_all(&self, proxy: &ProxyId, entry: &Entry) -> Result<(), Failure> {
        if entry.objects.keys().all(|(kind, _)| *kind == Kind::Pod) {
            return Ok(());
        }
        if self.is_ours(proxy).await? {
            return Err(Failure::Waiting("the Gateway is still Portico's"));
        }
        for ((kind, name), seen) in &entry.objects {
            self.remove(proxy, *kind, name, seen).await?;
        }
        Ok(())
    }

    /// Gives back a borrowed Service, and leaves what has no owner, as after `kubectl delete --cascade=orphan`.
    pub(super) async fn remove(
        &self,
        proxy: &ProxyId,
        kind: Kind,
        name: &str,
        seen: &Seen,
    ) -> Result<(), Failure> {
        let api = self.api(proxy, kind);
        let outcome = if seen.is_on_loan() {
            let metadata = json!({
                "resourceVersion": seen.version,
                "labels": {names::CONTROLLER: null, names::GATEWAY_NAME: null, names::CLASS_NAME: null},
                "annotations": {names::GATEWAY: null, names::APPLIED: null, names::BORROWED: null},
            });
            amend(&api, name, json!({"metadata": metadata})).await.map(drop)
        } else if seen.owner.is_some() && !seen.is_terminating {
            let unchanged = Preconditions {
                uid: Some(seen.uid.to_string()),
                resource_version: Some(seen.version.to_string()),
            };
            api.delete(name, &DeleteParams::background().preconditions(unchanged)).await.map(drop)
        } else {
            return Ok(());
        };
        match outcome {
            Ok(()) => tracing::info!(gateway = %proxy, ?kind, %name, "let go"),
            Err(kube::Error::Api(status)) if status.is_not_found() => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    async fn is_ours(&self, proxy: &ProxyId) -> kube::Result<bool> {
        let gateway = self.read(ApiKind::Gateway, Some(&proxy.namespace), &proxy.name).await?;
        let Some(class) =
            gateway.as_ref().and_then(|gateway| gateway.data["spec"]["gatewayClassName"].as_str())
        else {
            return Ok(false);
        };
        let class = self.read(ApiKind::GatewayClass, None, class).await?;
        // A class may be gone for a moment only, and a deleted Service loses its address for good.
        Ok(class.is_none_or(|class| class.data["spec"]["controllerName"] == self.settings.controller_name))
    }

    async fn read(
        &self,
        kind: ApiKind,
        namespace: Option<&str>,
        name: &str,
    ) -> kube::Result<Option<DynamicObject>> {
        let names = GroupVersionKind::gvk(kind.group(), kind.version(), kind.as_str());
        kind::api(&self.client, namespace, &ApiResource::from_gvk_with_plural(&names, kind.plural()))
            .get_opt(name)
            .await
    }
}
