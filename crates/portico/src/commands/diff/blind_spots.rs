//! Edits whose effect the two inputs cannot show.

use std::collections::BTreeSet;

use portico_api::envoy_proxy::EnvoyProxySpec;
use portico_api::gateway::Listener;
use portico_api::{Diagnostic, Kind, Object, ObjectId};
use portico_compiler::{OUTSIDE_INPUT, Picture};

use super::Edits;

pub(super) fn all(edits: &Edits, pictures: &[Picture; 2], has_stand_ins: bool) -> BTreeSet<String> {
    let mut doubts = unfollowed(edits, pictures, has_stand_ins);
    doubts.extend(edits.edited().filter_map(|(id, pair)| {
        let edit =
            new_terms(pair).or_else(|| is_grant_for_outsiders(edits, pair).then_some("grants otherwise"))?;
        Some(format!("{id} {edit}, which may affect routes outside the input"))
    }));
    doubts
}

/// Where something outside the input keeps a rule from being served on both sides, an edit of it does not show.
fn unfollowed(edits: &Edits, pictures: &[Picture; 2], has_stand_ins: bool) -> BTreeSet<String> {
    let has_edits = edits.edited().next().is_some();
    let may_hide = |id: &ObjectId, it: &Diagnostic| {
        let is_outside = it.code == OUTSIDE_INPUT
            || (has_stand_ins && it.code == "ref-not-permitted" && edits.is_edited(id));
        // An Ingress is served without its certificate, and a route's other objects matter only through it.
        let is_certificate = id.kind == Kind::Ingress && it.field.as_str().starts_with("spec.tls");
        is_outside && if is_certificate { edits.is_edited(id) } else { has_edits }
    };
    let reported = pictures.iter().flat_map(|picture| &picture.reports);
    let hiding = reported.flat_map(|(id, report)| {
        report.diagnostics.iter().filter(move |it| may_hide(id, it)).map(move |it| (id, it))
    });
    hiding.map(|(id, it)| format!("{id} cannot be followed: {}", it.message)).collect()
}

/// What a platform team's object allows depends on what routes ask for, so no stand-in shows it.
fn new_terms(pair: [Option<&Object>; 2]) -> Option<&'static str> {
    let admits_others = |old: &[Listener], new: &[Listener]| {
        let is_same = |old: &Listener, new: &Listener| (old.port, &old.hostname) == (new.port, &new.hostname);
        old.iter()
            .any(|old| new.iter().any(|new| is_same(old, new) && old.allowed_routes != new.allowed_routes))
    };
    let without_pods = |spec: &EnvoyProxySpec| EnvoyProxySpec { provider: None, ..spec.clone() };
    let (has_changed, edit) = match (pair[0]?, pair[1]?) {
        (Object::Gateway(old), Object::Gateway(new)) => {
            let (old, new) = (&old.spec, &new.spec);
            if (&old.gateway_class_name, &old.addresses) != (&new.gateway_class_name, &new.addresses) {
                return Some("has another class or address");
            }
            let admits_other_sets = old.allowed_listeners != new.allowed_listeners;
            (admits_other_sets || admits_others(&old.listeners, &new.listeners), "admits otherwise")
        }
        (Object::ListenerSet(old), Object::ListenerSet(new)) => {
            (admits_others(&old.spec.listeners, &new.spec.listeners), "admits otherwise")
        }
        (Object::Policy(old), Object::Policy(new)) => {
            (old.spec.overridable != new.spec.overridable, "changes whether it can be overridden")
        }
        (Object::EnvoyProxy(old), Object::EnvoyProxy(new)) => {
            (without_pods(&old.spec) != without_pods(&new.spec), "has other settings")
        }
        (Object::IngressClassParameters(old), Object::IngressClassParameters(new)) => {
            (old.spec != new.spec, "has other settings")
        }
        (Object::Namespace(old), Object::Namespace(new)) => {
            (old.meta.labels != new.meta.labels, "has other labels")
        }
        _ => return None,
    };
    has_changed.then_some(edit)
}

/// One that the other side lacks under any name, for a namespace of which the input has nothing.
fn is_grant_for_outsiders(edits: &Edits, pair: [Option<&Object>; 2]) -> bool {
    (0..2).any(|side| {
        let Some(Object::ReferenceGrant(grant)) = pair[side] else { return false };
        let is_twin = |other: &Object| {
            matches!(other, Object::ReferenceGrant(it) if it.spec == grant.spec && it.meta.id.namespace() == grant.meta.id.namespace())
        };
        let is_outside = |namespace: &str| edits.all().all(|(id, _)| id.namespace() != namespace);
        !edits.side(1 - side).any(is_twin) && grant.spec.from.iter().any(|from| is_outside(&from.namespace))
    })
}
