//! The third stage: what each policy targets, which policies hold for a rule, and the guards that they give.

mod lua;
pub(crate) mod report;
mod target;

use itertools::Itertools;
use portico_api::policy::PolicySettings;
use portico_api::{Diagnostic, FieldPath, Name, ObjectId};
use portico_incremental::{Index, Pass, Reads, Step};
use portico_model::{Guard, ScriptCheck, ValidationMode};

pub(crate) use self::target::Target;
use self::target::Targets;
use crate::fault::Fault;
use crate::gateway::GatewayStage;
use crate::inputs::{Inputs, origin};
use crate::route::RouteStage;

/// A policy is judged once for each mode among its Gateways.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GuardsKey {
    pub(crate) policy: ObjectId,
    mode: ValidationMode,
}

#[derive(Default, PartialEq)]
struct PolicyGuards {
    guards: Vec<Guard>,
    /// Any of these closes the policy's targets.
    faults: Vec<Fault>,
    warnings: Vec<Diagnostic>,
    checks: Vec<ScriptCheck>,
    /// Whether any of `checks` still has no verdict.
    is_pending: bool,
}

#[derive(Default)]
pub(crate) struct PolicyStage {
    pub(crate) targets: Step<ObjectId, Targets>,
    by_target: Index<Target, ObjectId>,
    misaimed: Index<Target, ObjectId>,
    wanted: Index<GuardsKey, ObjectId>,
    guards: Step<GuardsKey, PolicyGuards>,
    pub(crate) checks: Index<ScriptCheck, GuardsKey>,
    pending: Index<(), GuardsKey>,
}

impl PolicyStage {
    pub(crate) fn run(
        &mut self,
        pass: &mut Pass,
        inputs: &Inputs,
        gateways: &GatewayStage,
        routes: &RouteStage,
    ) {
        self.targets.run("policy targets", pass, &*inputs.policies, |reads, id| {
            target::resolve(inputs, gateways, routes, reads, id)
        });
        self.by_target.follow(pass, &self.targets, |_, targets| targets.attached().cloned());
        self.misaimed.follow(pass, &self.targets, |_, targets| targets.misaimed.iter().cloned());
        self.wanted.follow(pass, &self.targets, |id, targets| {
            targets.modes().map(|mode| GuardsKey { policy: id.clone(), mode })
        });
        self.guards.run_with_memory("policy guards", pass, &self.wanted, |reads, key, last| {
            policy_guards(inputs, reads, key, last)
        });
        self.checks.follow(pass, &self.guards, |_, guards| guards.checks.iter().cloned());
        self.pending.follow(pass, &self.guards, |_, guards| guards.is_pending.then_some(()));
    }

    /// The guards of a rule that lies within `levels`, the widest first.
    pub(crate) fn guards_for(
        &self,
        inputs: &Inputs,
        reads: &mut Reads,
        levels: &[Target],
        mode: ValidationMode,
    ) -> Vec<Guard> {
        let mut holding: Vec<(&ObjectId, bool)> = Vec::new();
        for id in levels.iter().flat_map(|level| self.winners(inputs, reads, level)).collect_vec() {
            if holding.iter().any(|(held, _)| *held == id) {
                continue;
            }
            holding.retain(|(held, overridable)| !(*overridable && held.kind == id.kind));
            holding.push((id, reads.get(&inputs.policies, id).is_some_and(|policy| policy.spec.overridable)));
        }
        let whole_routes =
            levels.iter().filter(|level| level.object.kind.is_route() && level.section.is_none());
        let mut guards =
            whole_routes.flat_map(|route| reads.members(&self.misaimed, route)).map(closed).collect_vec();
        for (id, _) in holding {
            match reads.get(&self.guards, &GuardsKey { policy: id.clone(), mode }) {
                Some(policy) => guards.extend_from_slice(&policy.guards),
                None => guards.push(closed(id)),
            }
        }
        guards
    }

    pub(crate) fn awaits_verdicts(&self, gateway: &Name) -> bool {
        let mut waiting = self.pending.peek(&()).filter_map(|key| self.targets.peek(&key.policy));
        waiting.any(|targets| targets.ancestors.contains_key(gateway))
    }

    /// The oldest policy of each kind on exactly this target.
    fn winners<'s>(&'s self, inputs: &Inputs, reads: &mut Reads, target: &Target) -> Vec<&'s ObjectId> {
        let mut policies = reads.members(&self.by_target, target).collect_vec();
        policies.sort_by_cached_key(|id| {
            (id.kind, reads.get(&inputs.policies, id).map(|policy| policy.meta.seniority()))
        });
        policies.dedup_by_key(|id| id.kind);
        policies
    }
}

fn policy_guards(
    inputs: &Inputs,
    reads: &mut Reads,
    key: &GuardsKey,
    last: Option<&PolicyGuards>,
) -> Option<PolicyGuards> {
    let mut result = PolicyGuards::default();
    match &reads.get(&inputs.policies, &key.policy)?.spec.settings {
        PolicySettings::Extension { lua } => lua::add_scripts(inputs, reads, key, lua, &mut result),
        PolicySettings::Refused(diagnostic) => {
            result.faults.push(Fault { reason: "Invalid", diagnostic: diagnostic.clone() });
        }
    }
    if !result.faults.is_empty() {
        result.guards = vec![closed(&key.policy)];
    } else if result.is_pending {
        // An edit must not fail requests, so the guards that were last accepted serve until the verdict.
        let accepted = last.map(|last| last.guards.clone()).filter(|guards| !guards.is_empty());
        result.guards = accepted.unwrap_or_else(|| vec![closed(&key.policy)]);
    }
    Some(result)
}

fn closed(policy: &ObjectId) -> Guard {
    Guard::Closed(origin(policy, &FieldPath::ROOT))
}
