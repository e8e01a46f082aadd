//! What an edit of Gateways, classes and their policies does to the routes and Ingresses that the input lacks.

use std::sync::Arc;

use portico_admin::Diff;
use portico_api::gateway::AllowedRoutes;
use portico_api::{Kind, Object, ObjectId};
use portico_compiler::{Focus, Settings};
use portico_insight::Viewer;
use portico_manifest::Manifests;
use serde_json::{Value, json};

use super::{Edits, side_by_side};
use crate::commands::offline;
use crate::run::everywhere;

const BACKEND: &str = "any-backend";

/// Compares once more, with one plain route or Ingress on each parent in place of those of the input.
pub(super) fn add_changes(
    diff: &mut Diff,
    edits: &Edits,
    stand_ins: &[Object],
    settings: &Settings,
) -> anyhow::Result<()> {
    let is_of_apps = |kind: Kind| kind.is_route() || kind == Kind::Ingress;
    let is_backend = |kind: Kind| matches!(kind, Kind::Service | Kind::EndpointSlice);
    if edits.edited().all(|(id, _)| is_of_apps(id.kind) || is_backend(id.kind)) {
        return Ok(());
    }
    let lasting = edits.all().filter(|(_, pair)| pair.iter().all(Option::is_some));
    let documents = Vec::from_iter(lasting.filter_map(|(id, _)| tenant_of(id)).flatten());
    let tenants =
        documents.iter().map(|it| Manifests::from_text("tenant", &it.to_string())).collect::<Vec<_>>();
    if tenants.is_empty() {
        return Ok(());
    }
    let [old, new] = side_by_side([0, 1], |side| {
        let platform = Vec::from_iter(edits.side(side).filter(|it| !is_of_apps(it.id().kind)).map(opened));
        let objects = stand_ins.iter().chain(&platform).chain(tenants.iter().flat_map(Manifests::objects));
        offline::picture(objects, settings.clone(), &Focus::Everything)
    })?;
    if portico_insight::add_unseen(diff, portico_insight::diff(&old, &new, &Viewer::Everything).changes) {
        diff.notes
            .push("a route or an Ingress named `any-on-…` stands for those outside the input".to_owned());
    }
    Ok(())
}

/// A route or an Ingress with its Service, if `parent` can have one.
fn tenant_of(parent: &ObjectId) -> Option<[Value; 2]> {
    let name = &parent.name.name;
    let (version, kind, spec) = match parent.kind {
        Kind::Gateway | Kind::ListenerSet => {
            let rule = json!({"matches": [{"path": {"value": "/any"}}], "backendRefs": [{"name": BACKEND, "port": 80}]});
            let parents = json!([{"kind": parent.kind.as_str(), "name": name}]);
            ("gateway.networking.k8s.io/v1", "HTTPRoute", json!({"parentRefs": parents, "rules": [rule]}))
        }
        Kind::IngressClass => {
            let backend = json!({"service": {"name": BACKEND, "port": {"number": 80}}});
            let paths = json!([{"path": "/", "pathType": "Prefix", "backend": backend}]);
            let rules = json!([{"host": format!("{name}.example"), "http": {"paths": paths}}]);
            ("networking.k8s.io/v1", "Ingress", json!({"ingressClassName": name, "rules": rules}))
        }
        _ => return None,
    };
    let object = |version, kind, name: &str, spec| {
        let namespace = if parent.kind.is_namespaced() { parent.namespace().as_str() } else { "default" };
        json!({"apiVersion": version, "kind": kind, "metadata": {"namespace": namespace, "name": name}, "spec": spec})
    };
    let service = object("v1", "Service", BACKEND, json!({"ports": [{"port": 80}]}));
    Some([object(version, kind, &format!("any-on-{name}"), spec), service])
}

/// With listeners that admit every route.
fn opened(object: &Object) -> Object {
    let mut object = object.clone();
    let listeners = match &mut object {
        Object::Gateway(gateway) => &mut Arc::make_mut(gateway).spec.listeners,
        Object::ListenerSet(set) => &mut Arc::make_mut(set).spec.listeners,
        _ => return object,
    };
    for listener in listeners {
        listener.allowed_routes = AllowedRoutes { namespaces: everywhere(), kinds: Vec::new() };
    }
    object
}
