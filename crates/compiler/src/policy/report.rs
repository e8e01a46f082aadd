//! Status and diagnostics of policies.

use portico_api::gateway::ParentReference;
use portico_api::status::{AncestorStatus, ConditionStatus, Report, Status};
use portico_api::{Kind, Name, ObjectId};
use portico_incremental::Reads;

use super::selection::SelectorId;
use super::target::{Ancestor, Target};
use super::{EffectsKey, PolicyStage, outage};
use crate::compiler::Stages;
use crate::fault::{Conditions, Fault, Place, diagnostics, summaries};
use crate::inputs::Inputs;

/// The most that `PolicyStatus` may list.
const MAX_ANCESTORS: usize = 16;

pub(crate) fn policy(inputs: &Inputs, stages: &Stages, reads: &mut Reads, id: &ObjectId) -> Option<Report> {
    let stage = &stages.policies;
    let writer = Conditions::of(&reads.get(&inputs.policies, id)?.meta);
    let targets = reads.get(&stage.targets, id)?;
    let key = |gateway| EffectsKey { policy: id.clone(), gateway };

    let mut found = targets.unplaced.clone();
    for effects in targets.gateways().filter_map(|gateway| reads.get(&stage.effects, &key(gateway))) {
        let all = diagnostics(effects.faults.iter().chain(&effects.bypassed).chain(&effects.left_out))
            .chain(effects.warnings.clone());
        found.extend(Vec::from_iter(all.filter(|diagnostic| !found.contains(diagnostic))));
    }

    let mut ancestors = Vec::new();
    for (gateway, ancestor) in &targets.ancestors {
        let effects = reads.get(&stage.effects, &key(Some(gateway.clone())))?;
        let mut conflicts = conflicts(inputs, stage, reads, id, gateway, ancestor);
        if id.kind == Kind::ClientTrafficPolicy {
            let overruled = reads.get(&stages.ports.served, gateway).into_iter().flat_map(|it| &it.overruled);
            conflicts.extend(overruled.filter(|fault| fault.diagnostic.object.as_ref() == Some(id)).cloned());
        }
        let unreachable = outage::faults(inputs, reads, id, effects);
        found.extend(diagnostics(&unreachable));
        found.extend(diagnostics(ancestor.faults.iter().chain(&conflicts)));

        let mut faults = effects
            .faults
            .iter()
            .chain(&effects.left_out)
            .chain(&ancestor.faults)
            .chain(&conflicts)
            .peekable();
        let accepted = if effects.is_pending && faults.peek().is_none() {
            writer.make(
                "Accepted",
                ConditionStatus::Unknown,
                "Pending",
                "Scripts are being checked, or files downloaded",
            )
        } else if !effects.bypassed.is_empty() && faults.peek().is_none() {
            writer.make("Accepted", ConditionStatus::True, "FailedOpen", summaries(&effects.bypassed))
        } else {
            writer.unless("Accepted", "The policy is accepted", faults)
        };
        let availability =
            (!unreachable.is_empty()).then(|| writer.unless("BackendsAvailable", "", &unreachable));
        ancestors.push(AncestorStatus {
            ancestor_ref: ParentReference::to_gateway(gateway),
            controller_name: inputs.settings.controller_name.clone(),
            conditions: [accepted].into_iter().chain(availability).collect(),
        });
    }
    Some(Report { status: Some(status(ancestors)), diagnostics: found })
}

pub(crate) fn status(mut ancestors: Vec<AncestorStatus>) -> Status {
    // A policy applies under every Gateway, so the ones to show are those under which something is wrong.
    if ancestors.len() > MAX_ANCESTORS {
        ancestors.sort_by_key(|ancestor| ancestor.conditions[0].status == ConditionStatus::True);
        ancestors.truncate(MAX_ANCESTORS);
    }
    Status::Policy { ancestors }
}

fn conflicts(
    inputs: &Inputs,
    stage: &PolicyStage,
    reads: &mut Reads,
    id: &ObjectId,
    gateway: &Name,
    ancestor: &Ancestor,
) -> Vec<Fault> {
    let selectors = reads.get(&inputs.policies, id).map_or(0, |it| it.spec.targets.target_selectors.len());
    let mut selected = Vec::new();
    for index in 0..selectors {
        let path = Place::new(id, "spec").item("targetSelectors", index).path;
        let routes =
            reads.members(&stage.routes_lost, &(SelectorId { policy: id.clone(), index }, gateway.clone()));
        selected.extend(routes.map(|route| (path.clone(), Target { object: route.clone(), section: None })));
    }
    let lost = ancestor.targets.iter().chain(&selected).filter_map(|(path, target)| {
        let winners = stage.contest(inputs).winners(reads, target);
        let winner = winners.into_iter().find(|winner| winner.kind == id.kind && *winner != id)?;
        Some(Place { object: id, path: path.clone() }.fault(
            "Conflicted",
            "policy-conflict",
            format!("{winner} came first on {target}, so this policy does not apply there"),
            "merge the two into one policy",
        ))
    });
    lost.collect()
}
