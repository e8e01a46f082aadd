//! The third stage: what each policy targets, which policies hold for a rule, and the guards that they give.

mod ext_proc;
mod guards;
mod lua;
pub(crate) mod report;
mod selection;
mod target;
mod wasm;

use itertools::Itertools;
use portico_api::{Name, ObjectId};
use portico_incremental::{Index, Pass, Reads, Step};
use portico_model::{Download, Guard, ScriptCheck};

use self::guards::{GuardsKey, PolicyGuards, closed};
use self::selection::{Selections, SelectorId};
pub(crate) use self::target::Target;
use self::target::Targets;
use crate::gateway::GatewayStage;
use crate::inputs::Inputs;
use crate::route::RouteStage;

#[derive(Default)]
pub(crate) struct PolicyStage {
    selections: Selections,
    pub(crate) targets: Step<ObjectId, Targets>,
    by_target: Index<Target, ObjectId>,
    misaimed: Index<Target, ObjectId>,
    /// By route: the selectors whose policy yields to an older one there, under each Gateway.
    lost_selections: Step<ObjectId, Vec<(SelectorId, Name)>>,
    routes_lost: Index<(SelectorId, Name), ObjectId>,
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
        self.selections.run(pass, inputs, routes);
        self.targets.run("policy targets", pass, &*inputs.policies, |reads, id| {
            target::resolve(inputs, gateways, routes, &self.selections, reads, id)
        });
        self.by_target.follow(pass, &self.targets, |_, targets| targets.attached().cloned());
        self.misaimed.follow(pass, &self.targets, |_, targets| targets.misaimed.iter().cloned());
        let contest = Contest { inputs, by_target: &self.by_target, selections: &self.selections };
        self.lost_selections
            .run("lost selections", pass, &*self.selections.routes, |reads, id| contest.lost(reads, id));
        self.routes_lost.follow(pass, &self.lost_selections, |_, lost| lost.clone());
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
        for id in levels.iter().flat_map(|level| self.contest(inputs).winners(reads, level)).collect_vec() {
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

    fn contest<'a>(&'a self, inputs: &'a Inputs) -> Contest<'a> {
        Contest { inputs, by_target: &self.by_target, selections: &self.selections }
    }
}

/// Decides between policies of one kind on one target.
struct Contest<'a> {
    inputs: &'a Inputs,
    by_target: &'a Index<Target, ObjectId>,
    selections: &'a Selections,
}

impl<'a> Contest<'a> {
    /// The oldest policy of each kind on exactly this target.
    fn winners(&self, reads: &mut Reads, target: &Target) -> Vec<&'a ObjectId> {
        let mut policies = reads.members(self.by_target, target).collect_vec();
        if target.object.kind.is_route()
            && target.section.is_none()
            && let Some(selection) = reads.get(&self.selections.routes, &target.object)
        {
            policies.extend(selection.selectors.iter().map(|selector| &selector.policy));
        }
        policies.sort_by_cached_key(|id| {
            (id.kind, reads.get(&self.inputs.policies, id).map(|policy| policy.meta.seniority()))
        });
        policies.dedup_by_key(|id| id.kind);
        policies
    }

    fn lost(&self, reads: &mut Reads, route: &ObjectId) -> Option<Vec<(SelectorId, Name)>> {
        let selection = reads.get(&self.selections.routes, route)?;
        let winners = self.winners(reads, &Target { object: route.clone(), section: None });
        let losers = selection.selectors.iter().filter(|selector| !winners.contains(&&selector.policy));
        let lost = losers.flat_map(|loser| selection.gateways().map(|name| (loser.clone(), name.clone())));
        Some(lost.collect_vec()).filter(|lost| !lost.is_empty())
    }
}
