//! The third stage: what each policy targets, which policies hold for a rule, and the guards that they give.

mod ext_proc;
mod guards;
mod lua;
pub(crate) mod report;
mod target;
mod wasm;

use itertools::Itertools;
use portico_api::{Name, ObjectId};
use portico_incremental::{Index, Pass, Reads, Step};
use portico_model::{Download, Guard, ScriptCheck};

use self::guards::{GuardsKey, PolicyGuards, closed};
pub(crate) use self::target::Target;
use self::target::Targets;
use crate::gateway::GatewayStage;
use crate::inputs::Inputs;
use crate::route::RouteStage;

#[derive(Default)]
pub(crate) struct PolicyStage {
    pub(crate) targets: Step<ObjectId, Targets>,
    by_target: Index<Target, ObjectId>,
    misaimed: Index<Target, ObjectId>,
    wanted: Index<GuardsKey, ObjectId>,
    guards: Step<GuardsKey, PolicyGuards>,
    pub(crate) checks: Index<ScriptCheck, GuardsKey>,
    pub(crate) downloads: Index<Download, GuardsKey>,
    pending: Index<Name, GuardsKey>,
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
            targets.gateways().map(|gateway| GuardsKey { policy: id.clone(), gateway })
        });
        self.guards.run_with_memory("policy guards", pass, &self.wanted, |reads, key, last| {
            guards::compile(inputs, gateways, reads, key, last)
        });
        self.checks.follow(pass, &self.guards, |_, guards| guards.checks.iter().cloned());
        self.downloads.follow(pass, &self.guards, |_, guards| guards.downloads.iter().cloned());
        self.pending
            .follow(pass, &self.guards, |key, guards| key.gateway.clone().filter(|_| guards.is_pending));
    }

    /// The guards of a rule that lies within `levels`, the widest first.
    pub(crate) fn guards_for(
        &self,
        inputs: &Inputs,
        reads: &mut Reads,
        levels: &[Target],
        gateway: &Name,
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
            match reads.get(&self.guards, &GuardsKey { policy: id.clone(), gateway: Some(gateway.clone()) }) {
                Some(policy) => guards.extend_from_slice(&policy.guards),
                None => guards.push(closed(id)),
            }
        }
        guards
    }

    pub(crate) fn awaits_verdicts(&self, gateway: &Name) -> bool {
        self.pending.peek(gateway).next().is_some()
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
