//! Removes what is no longer wanted.

use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, Preconditions};
use portico_api::ingress::NGINX_CONTROLLER_NAME;
use portico_api::{GROUP, Kind as ApiKind};
use portico_model::ProxyId;
use serde_json::{Value, json};

use super::apply::amend;
use super::{Failure, Writer};
use crate::kind::{self, Kind};
use crate::names;
use crate::seen::Seen;
use crate::store::Entry;

/// Before a class's name, in that of the Gateway that stands for its proxies.
const IMPLIED_PREFIX: &str = "ingress-";

impl Writer {
    /// That the compiler does not know a Gateway proves nothing: it may be starting, or unable to read it. So the API
    /// server has the last word.
    pub(super) async fn remove_all(&self, proxy: &ProxyId, entry: &Entry) -> Result<(), Failure> {
        if entry.objects.keys().all(|(kind, _)| *kind == Kind::Pod) {
            return Ok(());
        }
        let is_ours = if entry.objects.values().any(|seen| seen.is_for_ingress) {
            self.is_class_ours(proxy).await?
        } else {
            self.is_ours(proxy).await?
        };
        if is_ours {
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

    /// Whether an IngressClass may still want these proxies. In doubt they stay, and go with their owner.
    async fn is_class_ours(&self, proxy: &ProxyId) -> kube::Result<bool> {
        let name = proxy.name.strip_prefix(IMPLIED_PREFIX);
        let Some((settings, name)) = self.settings.ingress.as_ref().zip(name) else { return Ok(true) };
        // An adopted class goes when ingress-nginx is uninstalled.
        let Some(class) = self.read(ApiKind::IngressClass, None, name).await? else { return Ok(true) };
        let (controller, reference) = (&class.data["spec"]["controller"], &class.data["spec"]["parameters"]);
        let is_adopted =
            *controller == NGINX_CONTROLLER_NAME && settings.adopted_classes.iter().any(|it| it == name);
        if *controller != settings.controller_name.as_str() && !is_adopted {
            return Ok(false);
        }
        // Those of an adopted class may be for the controller that it had.
        let reference = if is_adopted && reference["apiGroup"] != GROUP { &Value::Null } else { reference };
        let (namespace, name) = match (reference["namespace"].as_str(), reference["name"].as_str()) {
            (Some(namespace), Some(name)) => (namespace, name),
            (None, None) => (settings.namespace.as_str(), name),
            _ => return Ok(true),
        };
        Ok(match self.read(ApiKind::IngressClassParameters, Some(namespace), name).await? {
            Some(parameters) => {
                parameters.data["spec"]["gatewayRef"].is_null() && namespace == proxy.namespace
            }
            None => !reference.is_null() || namespace == proxy.namespace,
        })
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
