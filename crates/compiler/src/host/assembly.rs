//! One host: its own rules, then those of the wider hostnames that its requests fall through to.

use std::sync::Arc;

use portico_incremental::{Reads, Table};
use portico_model::{Host, Rule, Traffic};

use super::{Group, HostKey, disguise, is_total};
use crate::gateway::{Facets, ListenerId, Serving};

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
        for hostname in key.hostname.widening() {
            let is_own = hostname == key.hostname;
            let Some(group) = reads.get(self.groups, &HostKey { listener: key.listener.clone(), hostname })
            else {
                continue;
            };
            tiers.push(rules.len());
            let found = group.iter().map(|placed| &placed.rule);
            // The listener's own host is the first home of every wider hostname, so those are no copies.
            if is_own || key.hostname == listener.hostname {
                rules.extend(found.cloned());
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
            if is_total(group) {
                break;
            }
        }
        Gathered { rules, tiers, is_cut: false }
    }
}
