//! Rules that a proxy has refused.

use std::sync::Arc;

use portico_model::{Match, PathMatch, Rule};

use super::closed;
use super::paths::Paths;
use crate::fault::{INVALID, Place};
use crate::ingress::site::SiteScope;
use crate::inputs::object_of;

impl SiteScope<'_> {
    pub(in crate::ingress) fn unless_rejected(&mut self, rule: Arc<Rule>) -> Arc<Rule> {
        let (inputs, Some(id)) = (self.earlier.inputs, object_of(&rule.origin)) else { return rule };
        let of_match = inputs.rejection(self.reads, &id, &rule.matcher);
        let mut own_guards = rule.guards.iter().filter_map(|guard| Some((object_of(guard.origin())?, guard)));
        let message = (of_match.or_else(|| inputs.rejection(self.reads, &id, &rule.action))).or_else(|| {
            own_guards.find_map(|(owner, guard)| inputs.guard_rejection(self.reads, &owner, guard))
        });
        let Some(message) = message else { return rule };
        self.note::<()>(Err(Place::new(&id, &rule.origin.field).rejected(INVALID, "this path", message)));
        let matcher = match &rule.matcher.path {
            _ if of_match.is_none() => rule.matcher.clone(),
            PathMatch::Regex(pattern) => Paths::widened(pattern.trim_start_matches("(?i)^(?:")),
            plain => Match::path(plain.clone()),
        };
        closed(Rule { matcher, ..Rule::clone(&rule) }, 503).into()
    }
}
