//! References across namespaces, which need a ReferenceGrant.

use portico_api::{Kind, ObjectId};
use portico_incremental::Reads;

use crate::fault::{Fault, Place};
use crate::inputs::Inputs;

/// Checks that the object of `place` may refer to `target`.
pub(crate) fn require(
    inputs: &Inputs,
    reads: &mut Reads,
    place: &Place,
    target: &ObjectId,
) -> Result<(), Fault> {
    let from = place.object;
    if from.namespace() == target.namespace() || is_granted(inputs, reads, from, target) {
        return Ok(());
    }
    // The platform team's parameters say what such a Gateway names.
    if from.kind == Kind::Gateway
        && reads.get(&inputs.gateways, &from.name).is_some_and(|it| it.spec.implied_by.is_some())
    {
        return Ok(());
    }
    // A grant is kept with its target. Where the target is not at hand, neither would the grant be.
    if inputs.settings.is_partial() && !is_at_hand(inputs, reads, target) {
        return Err(place.missing(&inputs.settings, "RefNotPermitted", target));
    }
    Err(place.fault(
        "RefNotPermitted",
        "ref-not-permitted",
        format!("no ReferenceGrant allows this reference to {target}"),
        format!(
            "ask the owner of namespace `{}` for a ReferenceGrant from {} in `{}` to {}",
            target.namespace(),
            from.kind,
            from.namespace(),
            target.kind
        ),
    ))
}

fn is_granted(inputs: &Inputs, reads: &mut Reads, from: &ObjectId, to: &ObjectId) -> bool {
    let names = reads.members(&inputs.grants_by_namespace, to.namespace());
    names.filter_map(|name| reads.get(&inputs.grants, name)).any(|grant| {
        let mut sources = grant.spec.from.iter();
        let mut targets = grant.spec.to.iter();
        sources.any(|source| {
            Kind::find(&source.group, &source.kind) == Some(from.kind)
                && source.namespace == *from.namespace()
        }) && targets.any(|target| {
            Kind::find(&target.group, &target.kind) == Some(to.kind)
                && target.name.as_ref().is_none_or(|name| *name == to.name.name)
        })
    })
}

fn is_at_hand(inputs: &Inputs, reads: &mut Reads, target: &ObjectId) -> bool {
    match target.kind {
        Kind::Service => reads.get(&inputs.services, &target.name).is_some(),
        Kind::Secret => reads.get(&inputs.secrets, &target.name).is_some(),
        Kind::ConfigMap => reads.get(&inputs.config_maps, &target.name).is_some(),
        Kind::Backend => reads.get(&inputs.backends, &target.name).is_some(),
        _ => true,
    }
}
