//! Which `targetSelectors` select each route.
//!
//! The route asks, not the policy, so that a change to one route does not go through all the others.

use itertools::Itertools;
use portico_api::policy::{Policy, TargetSelector};
use portico_api::{Kind, Name, ObjectId, Str};
use portico_incremental::{Index, Pass, Projection, Reads, Step};

use crate::inputs::Inputs;
use crate::route::RouteStage;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SelectorId {
    pub(super) policy: ObjectId,
    /// Its position in `targetSelectors`.
    pub(super) index: usize,
}

/// Of a route that is selected at all.
#[derive(PartialEq)]
pub(super) struct Selection {
    pub(super) selectors: Vec<SelectorId>,
    /// Those that the route is under. `None` if it is another controller's.
    gateways: Option<Box<[Name]>>,
}

impl Selection {
    pub(super) fn gateways(&self) -> impl Iterator<Item = &Name> {
        self.gateways.iter().flatten()
    }
}

/// Where some of a selector's routes are.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Reach {
    selector: SelectorId,
    /// As in [`Selection`].
    pub(super) gateways: Option<Box<[Name]>>,
}

#[derive(Default)]
pub(super) struct Selections {
    selectors: Projection<SelectorId, TargetSelector>,
    /// By the kind and the namespace that they select from.
    by_scope: Index<(Kind, Str), SelectorId>,
    pub(super) routes: Step<ObjectId, Selection>,
    routes_by_reach: Index<Reach, ObjectId>,
    /// A row for each reach, so that a policy does not depend on every route behind it.
    reaches: Step<Reach, ()>,
    pub(super) reaches_by_selector: Index<SelectorId, Reach>,
}

impl Selections {
    pub(super) fn run(&mut self, pass: &mut Pass, inputs: &Inputs, routes: &RouteStage) {
        self.selectors.follow(pass, &inputs.policies, |id, policy| selectors(id, &policy.spec));
        self.by_scope.follow(pass, &self.selectors, |id, selector| {
            let kind = Kind::find(&selector.group, &selector.kind)
                .filter(|&kind| kind.is_route() && id.policy.kind.can_target(kind))?;
            Some((kind, id.policy.namespace().clone()))
        });
        self.routes.run("route selection", pass, &*inputs.routes, |reads, id| {
            let mut selectors = Vec::new();
            for candidate in reads.members(&self.by_scope, &(id.kind, id.namespace().clone())) {
                let labels = &reads.get(&inputs.routes, id)?.meta.labels;
                if reads.get(&self.selectors, candidate)?.selector.selects(labels) {
                    selectors.push(candidate.clone());
                }
            }
            selectors.shrink_to_fit();
            (!selectors.is_empty()).then(|| Selection { selectors, gateways: gateways(routes, reads, id) })
        });
        self.routes_by_reach.follow(pass, &self.routes, |_, Selection { selectors, gateways }| {
            selectors.iter().map(|selector| Reach { selector: selector.clone(), gateways: gateways.clone() })
        });
        self.reaches.run("selector reach", pass, &self.routes_by_reach, |_, _| Some(()));
        self.reaches_by_selector.follow(pass, &self.reaches, |reach, ()| [reach.selector.clone()]);
    }
}

fn selectors(id: &ObjectId, policy: &Policy) -> impl Iterator<Item = (SelectorId, TargetSelector)> {
    let selectors = policy.targets.target_selectors.iter().cloned().enumerate();
    selectors.map(|(index, selector)| (SelectorId { policy: id.clone(), index }, selector))
}

/// The Gateways that a route is under. `None` if it is another controller's.
pub(super) fn gateways(routes: &RouteStage, reads: &mut Reads, route: &ObjectId) -> Option<Box<[Name]>> {
    Some(reads.get(&routes.parents, route)?.gateways().sorted().dedup().cloned().collect())
}
