//! A route's rules on each of its listeners, with the guards that hold there.

use std::cmp::Ordering;
use std::sync::Arc;

use portico_api::{Kind, Name, ObjectId, Str};
use portico_incremental::Reads;
use portico_model::{Action, Guard, Rule};

use super::HostKey;
use crate::backend_tls::{BackendTlsStage, Securer, Use};
use crate::fault::Fault;
use crate::gateway::{GatewayStage, ListenerId};
use crate::inputs::Inputs;
use crate::policy::{PolicyStage, Target};
use crate::route::{Attachment, Precedence, RouteStage};

#[derive(PartialEq)]
pub(super) struct Placement {
    is_accepted: bool,
    pub(super) tls_uses: Box<[Use]>,
    /// Of rules that a proxy refused once they had their TLS settings.
    pub(super) rejected: Box<[Fault]>,
    listeners: Box<[(Attachment, PlacedRules)]>,
}

pub(super) type PlacedRules = Box<[Arc<PlacedRule>]>;

#[derive(PartialEq, Eq)]
pub(super) struct PlacedRule {
    precedence: Precedence,
    /// Its route's.
    seniority: (i64, String, Kind),
    /// Among its route's rules.
    position: usize,
    pub(super) rule: Arc<Rule>,
}

impl PlacedRule {
    /// The order in which a request tries the rules of one hostname.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        (other.precedence.cmp(&self.precedence))
            .then_with(|| (&self.seniority, self.position).cmp(&(&other.seniority, other.position)))
    }
}

impl Placement {
    pub(super) fn accepting_listeners(&self) -> impl Iterator<Item = Arc<ListenerId>> {
        self.listeners.iter().filter(|_| self.is_accepted).map(|(attachment, _)| attachment.listener.clone())
    }

    pub(super) fn rules_by_host(&self) -> impl Iterator<Item = (HostKey, &Arc<PlacedRule>)> {
        self.listeners.iter().flat_map(|(Attachment { listener, hostnames }, rules)| {
            hostnames.iter().flat_map(move |hostname| {
                let key = HostKey { listener: listener.clone(), hostname: hostname.clone() };
                rules.iter().map(move |rule| (key.clone(), rule))
            })
        })
    }

    /// What `pick` finds in the rules, each with the Gateway that needs it.
    pub(super) fn uses<'a, T: 'a, Found: Iterator<Item = &'a Arc<T>>>(
        &'a self,
        pick: fn(&'a Rule) -> Found,
    ) -> impl Iterator<Item = (Name, Arc<T>)> {
        self.listeners.iter().flat_map(move |(attachment, rules)| {
            let found = rules.iter().flat_map(move |placed| pick(&placed.rule));
            found.map(|used| (attachment.listener.gateway.clone(), used.clone()))
        })
    }
}

pub(super) fn place(
    inputs: &Inputs,
    gateways: &GatewayStage,
    routes: &RouteStage,
    policies: &PolicyStage,
    backend_tls: &BackendTlsStage,
    reads: &mut Reads,
    id: &ObjectId,
) -> Option<Placement> {
    let seniority = reads.get(&inputs.routes, id)?.meta.seniority();
    let rules = reads.get(&routes.rules, id)?;
    let mut listeners = Vec::new();
    let (mut tls_uses, mut rejected) = (Vec::new(), Vec::new());
    for attachment in reads.get(&routes.parents, id)?.attachments() {
        let name = &attachment.listener.gateway;
        let mut guarded = Vec::with_capacity(rules.ranked.len());
        let stopgaps = rules.stopgaps.iter().map(|ranked| (ranked, true));
        for (ranked, is_stopgap) in rules.ranked.iter().map(|ranked| (ranked, false)).chain(stopgaps) {
            let levels = levels(&attachment.listener, id, &ranked.rule.name);
            let guards = policies.guards_for(inputs, reads, &levels, name);
            let above_route = levels.partition_point(|level| level.object != *id);
            // The listener's guards are on every rule, so only the route's own can be skipped.
            if !is_stopgap
                || !ranked.rule.guards.is_empty()
                || guards != policies.guards_for(inputs, reads, &levels[..above_route], name)
            {
                guarded.push(PlacedRule {
                    precedence: ranked.precedence,
                    seniority: seniority.clone(),
                    position: guarded.len(),
                    rule: with_guards(&ranked.rule, guards),
                });
            }
        }
        if let Some(mut securer) =
            Securer::on(backend_tls, inputs, &gateways.facets, reads, &attachment.listener)
        {
            guarded.iter_mut().for_each(|placed| securer.secure(reads, id, &mut placed.rule));
            tls_uses.extend(securer.uses);
            rejected.extend(securer.rejected);
        }
        listeners.push((attachment.clone(), guarded.into_iter().map(Arc::new).collect()));
    }
    rejected.dedup();
    Some(Placement {
        is_accepted: !rules.is_wholly_invalid(),
        tls_uses: tls_uses.into(),
        rejected: rejected.into(),
        listeners: listeners.into(),
    })
}

/// All that a policy could target to reach a rule, the widest first. Streams have no guards.
fn levels(listener: &ListenerId, route: &ObjectId, rule: &Option<Str>) -> Vec<Target> {
    if !route.kind.is_http_route() {
        return Vec::new();
    }
    let mut levels = vec![
        Target { object: listener.gateway.of_kind(Kind::Gateway), section: None },
        Target { object: listener.owner.clone(), section: None },
        Target { object: listener.owner.clone(), section: Some(listener.name.clone()) },
        Target { object: route.clone(), section: None },
    ];
    levels.dedup();
    levels.extend(rule.is_some().then(|| Target { object: route.clone(), section: rule.clone() }));
    levels
}

/// Policies come before the rule's own guards.
fn with_guards(rule: &Arc<Rule>, mut guards: Vec<Guard>) -> Arc<Rule> {
    if guards.is_empty() {
        return rule.clone();
    }
    let mut rule = Rule::clone(rule);
    guards.append(&mut rule.guards);
    if guards.iter().any(|guard| matches!(guard, Guard::Closed(_))) {
        guards.retain(|guard| matches!(guard, Guard::Closed(_)));
        rule.action = Arc::new(Action::respond(500));
    }
    Arc::new(Rule { guards, ..rule })
}
