//! The policies that hold in one place, and what they come to together.

use std::sync::Arc;

use portico_api::ObjectId;
use portico_model::{Clients, Cors, Guard, Handling};

use super::effects::{Effects, closed};
use super::merge::Merge;
use super::traffic::Tuning;

/// The widest first.
pub(crate) struct Holding<'a> {
    pub(super) policies: Vec<(&'a ObjectId, Option<&'a Effects>)>,
    /// Those that name a rule that the route lacks.
    pub(super) misaimed: Vec<&'a ObjectId>,
}

impl<'a> Holding<'a> {
    /// They add up.
    pub(crate) fn guards(&self) -> Vec<Guard> {
        let mut guards = Vec::from_iter(self.misaimed.iter().copied().map(closed));
        for (id, effects) in &self.policies {
            match effects {
                Some(effects) => guards.extend_from_slice(&effects.guards),
                None => guards.push(closed(id)),
            }
        }
        guards
    }

    /// A stream can pass no guard, so one that is meant for it closes it.
    pub(crate) fn closures(&self) -> Vec<Guard> {
        let ids = self.misaimed.iter().chain(self.policies.iter().map(|(id, _)| id));
        ids.filter(|id| id.kind.is_guard()).copied().map(closed).collect()
    }

    pub(crate) fn cors(&self) -> Option<Arc<Cors>> {
        self.effects().rev().find_map(|(_, effects)| effects.cors.clone())
    }

    pub(crate) fn tuning(&self) -> Option<Tuning> {
        let all = self.effects().filter_map(|(_, effects)| effects.tuning.clone());
        all.reduce(|wider, narrower| narrower.over(&wider))
    }

    /// The rate limits alone, which hold for Ingresses too.
    pub(crate) fn limits(&self) -> Handling {
        let all = self.tuning().and_then(|tuning| tuning.handling).unwrap_or_default();
        Handling {
            local_limits: all.local_limits.clone(),
            global_limits: all.global_limits.clone(),
            ..Handling::default()
        }
    }

    /// Over those of an IngressClass, and with the policies that they come from.
    pub(crate) fn clients(&self, of_class: Option<Clients>) -> (Option<Arc<Clients>>, Vec<&'a ObjectId>) {
        let (ids, all): (_, Vec<_>) =
            self.effects().filter_map(|(id, it)| Some((id, it.clients.clone()?))).unzip();
        (of_class.map(Arc::new).into_iter().chain(all).reduce(|wider, narrower| narrower.over(&wider)), ids)
    }

    /// Each policy, with whether it gives anything that the narrower ones do not override.
    pub(crate) fn contributions(&self, is_for_ingress: bool) -> Vec<(&'a ObjectId, bool)> {
        let from = |start: usize| {
            let rest = Self { policies: self.policies[start..].to_vec(), misaimed: Vec::new() };
            let tuning = rest.tuning().filter(|it| !is_for_ingress && !it.is_empty());
            let clients = rest.clients(None).0.filter(|it| **it != Clients::default());
            (rest.guards().len(), rest.cors().filter(|_| !is_for_ingress), tuning, rest.limits(), clients)
        };
        self.policies.iter().enumerate().map(|(at, (id, _))| (*id, from(at) != from(at + 1))).collect()
    }

    fn effects(&self) -> impl DoubleEndedIterator<Item = (&'a ObjectId, &'a Effects)> {
        self.policies.iter().filter_map(|&(id, effects)| Some((id, effects?)))
    }
}
