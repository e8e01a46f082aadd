//! Guards of the input that hold for the Ingresses, and that the routes could slip past.

use portico_api::{Kind, Name, ObjectId};
use serde_json::Value;

use crate::Input;
use crate::value::items;

fn all(input: &Input) -> impl Iterator<Item = (&Name, &Value)> {
    let kinds = [Kind::SecurityPolicy, Kind::EnvoyExtensionPolicy].into_iter();
    kinds.flat_map(|kind| input.documents(kind.as_str())).map(|(name, policy)| (name, &policy["spec"]))
}

/// Those of a policy's targets that may be the object. Any selector of its kind may.
fn targets<'a>(policy: &'a Value, kind: Kind, name: &'a str) -> impl Iterator<Item = &'a Value> {
    let named =
        items(&policy["targetRefs"]).chain([&policy["targetRef"]]).filter(move |it| it["name"] == name);
    named.chain(items(&policy["targetSelectors"])).filter(move |it| it["kind"] == kind.as_str())
}

/// One on a class's own proxies, which count as a Gateway, that is not on `destination` too.
pub(crate) fn on_class<'a>(input: &'a Input, class: &str, destination: &Name) -> Option<&'a Name> {
    let implied = format!("ingress-{class}");
    let is_left_behind = |(name, policy): &(&Name, &Value)| {
        targets(policy, Kind::Gateway, &implied).any(|it| it["name"].is_string())
            && (name.namespace != destination.namespace
                || targets(policy, Kind::Gateway, &destination.name).next().is_none())
    };
    all(input).find(is_left_behind).map(|(name, _)| name)
}

/// One that holds for a listener, and not for all of its Gateway.
pub(crate) fn on_listener<'a>(input: &'a Input, holder: &ObjectId, listener: &str) -> Option<&'a Name> {
    let covers = |target: &Value| {
        target["sectionName"].as_str().map_or(holder.kind != Kind::Gateway, |it| it == listener)
    };
    let mut nearby = all(input).filter(|(name, _)| name.namespace == *holder.namespace());
    nearby
        .find(|(_, policy)| targets(policy, holder.kind, &holder.name.name).any(covers))
        .map(|(name, _)| name)
}

/// Whether a route's SecurityPolicy might take the place of a wider one, which an Ingress's login never does.
pub(crate) fn may_give_way(input: &Input, gateway: &Name) -> bool {
    let mut nearby = input
        .documents(Kind::SecurityPolicy.as_str())
        .filter(|(name, _)| name.namespace == gateway.namespace);
    input.document("Gateway", gateway).is_none() || nearby.any(|(_, it)| it["spec"]["overridable"] == true)
}
