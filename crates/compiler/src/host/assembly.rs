//! One host: its own rules, then those of the wider hostnames that its requests fall through to.

use std::sync::Arc;

use portico_api::Name;
use portico_incremental::{Reads, Table};
use portico_model::{Host, Match, Rule, Traffic};

use super::{Group, HostKey, disguise};
use crate::gateway::{Facets, ListenerId, Owners, Serving};
use crate::inputs::Inputs;

/// Envoy tries one host only, so falling through means copying rules, and each copy costs it time and memory.
const MAX_COPIES_PER_LISTENER: usize = 65_536;

#[derive(PartialEq)]
pub(crate) struct AssembledHost {
    pub(crate) model: Arc<Host>,
    /// Whether rules were left out for want of allowance.
    pub(super) is_cut: bool,
}

#[derive(Default)]
struct Gathered {
    rules: Vec<Arc<Rule>>,
    /// Where each hostname's rules start.
    tiers: Vec<usize>,
    is_cut: bool,
}

/// How many rules each host may copy. It moves in steps of two, so that a new host rarely touches the others.
pub(super) fn allowance(open_hosts: usize) -> usize {
    (MAX_COPIES_PER_LISTENER / open_hosts.next_power_of_two()).max(1)
}

pub(super) struct Assembler<'a> {
    pub(super) inputs: &'a Inputs,
    pub(super) owners: &'a Table<Name, Owners>,
    pub(super) facets: &'a Facets,
    pub(super) groups: &'a Table<HostKey, Group>,
    pub(super) allowances: &'a Table<Arc<ListenerId>, usize>,
}

impl Assembler<'_> {
    pub(super) fn host(&self, reads: &mut Reads, key: &HostKey) -> Option<AssembledHost> {
        let listener = reads.get(&self.facets.serving, &key.listener)?;
        if *self.facets.holder(reads, &key.listener.gateway, listener.port, &key.hostname)? != key.listener {
            return None;
        }
        // A listener that is not served keeps its hostname, or a wider one would serve it without its guards.
        let Gathered { mut rules, tiers, is_cut } =
            if listener.is_served { self.rules(reads, key, listener) } else { Gathered::default() };
        let traffic = listener.protocol.traffic();
        if traffic == Traffic::Stream {
            rules.truncate(1);
        }
        let mut rules = disguise::add_refusals(rules, &tiers);
        rules.shrink_to_fit();
        let host = Host {
            port: listener.port,
            hostname: key.hostname.clone(),
            listener: key.listener.label(),
            traffic,
            rules,
        };
        Some(AssembledHost { model: Arc::new(host), is_cut })
    }

    fn rules(&self, reads: &mut Reads, key: &HostKey, listener: &Serving) -> Gathered {
        let mut rules: Vec<Arc<Rule>> = Vec::new();
        let mut tiers = Vec::new();
        let mut copies = 0;
        let owners =
            reads.get(self.owners, &key.listener.gateway).filter(|_| listener.protocol.has_hostnames());
        for hostname in key.hostname.widening() {
            let is_own = hostname == key.hostname;
            let Some(group) = reads.get(self.groups, &HostKey { listener: key.listener.clone(), hostname })
            else {
                continue;
            };
            tiers.push(rules.len());
            let mut found = Vec::from_iter(group.iter().map(|placed| &placed.rule));
            if let Some(owners) = owners {
                found.retain(|rule| {
                    owners.objector(self.inputs, reads, &key.hostname, &rule.origin.namespace).is_none()
                });
            }
            let is_total = found.iter().rev().any(|rule| rule.matcher == Match::EVERYTHING);
            // The listener's own host is the first home of every wider hostname, so those are no copies.
            if is_own || key.hostname == listener.hostname {
                rules.extend(found.into_iter().cloned());
            } else {
                let allowance = reads.get(self.allowances, &key.listener).copied().unwrap_or_default();
                for rule in found {
                    if rules.iter().any(|earlier| earlier.matcher.covers(&rule.matcher)) {
                        continue;
                    }
                    // Only the tail may go: past a gap, a request could miss its guard and meet a later rule.
                    if copies == allowance {
                        return Gathered { rules, tiers, is_cut: true };
                    }
                    copies += 1;
                    rules.push(rule.clone());
                }
            }
            if is_total {
                break;
            }
        }
        Gathered { rules, tiers, is_cut: false }
    }
}
