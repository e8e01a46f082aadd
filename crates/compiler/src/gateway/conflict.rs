//! Listeners that get in each other's way. A port may have thousands, so none is compared with all the others.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use portico_api::Kind;
use portico_model::Hostname;

use super::{Listener, Protocol};
use crate::fault::Fault;

/// Between objects the earlier wins. Among what an object then has left, the spec forbids picking a winner.
pub(super) fn mark(sharers: &mut [&mut Listener]) {
    let mut holders = Holders::default();
    for own in sharers.chunk_by_mut(|a, b| a.id.owner == b.id.owner) {
        for listener in own.iter_mut() {
            listener.conflict = conflict(listener, holders.rivals(&listener.hostname));
        }
        let left = || own.iter().map(|listener| &**listener).filter(|listener| listener.conflict.is_none());
        let among_own =
            own.iter().map(|listener| conflict(listener, left().filter(|other| other.id != listener.id)));
        let among_own: Vec<_> = among_own.collect();
        for (listener, fault) in own.iter_mut().zip(among_own) {
            listener.conflict = listener.conflict.take().or(fault);
            if listener.conflict.is_none() || listener.id.owner.kind == Kind::Gateway {
                holders.push(listener);
            }
        }
    }
}

/// The listeners that have a port.
#[derive(Default)]
struct Holders<'l> {
    all: Vec<&'l Listener>,
    first_of_protocols: Vec<usize>,
    first_of_hostnames: HashMap<&'l Hostname, usize>,
}

impl<'l> Holders<'l> {
    fn push(&mut self, listener: &'l Listener) {
        if self.first_of_protocols.iter().all(|first| self.all[*first].protocol != listener.protocol) {
            self.first_of_protocols.push(self.all.len());
        }
        self.first_of_hostnames.entry(&listener.hostname).or_insert(self.all.len());
        self.all.push(listener);
    }

    /// Those that may be the first to conflict with a listener of this hostname, in order.
    fn rivals(&self, hostname: &Hostname) -> impl Iterator<Item = &'l Listener> + use<'l, '_> {
        let same_hostname = self.first_of_hostnames.get(hostname).copied();
        self.first_of_protocols.iter().copied().merge(same_hostname).map(|position| self.all[position])
    }
}

fn conflict<'l>(listener: &Listener, mut rivals: impl Iterator<Item = &'l Listener>) -> Option<Fault> {
    rivals.find_map(|other| {
        let (reason, clash, help) = if !other.protocol?.shares_port_with(listener.protocol?) {
            ("ProtocolConflict", "a protocol that cannot share it", "give each protocol a port of its own")
        } else if other.hostname == listener.hostname {
            (
                "HostnameConflict",
                "the same hostname",
                "give each listener a hostname of its own, or merge them",
            )
        } else {
            return None;
        };
        // A sibling's names are not this owner's to know.
        let rival = match other.id.owner.kind {
            _ if other.id.owner == listener.id.owner => format!("listener `{}`", other.id.name),
            Kind::Gateway => "the Gateway".to_owned(),
            _ => "an older ListenerSet".to_owned(),
        };
        let message = format!("{rival} has port {} too, with {clash}", listener.port);
        Some(listener.place().fault(reason, "listener-conflict", message, help))
    })
}

pub(super) fn mark_overlaps(listeners: &mut [Listener]) {
    let is_tls = |listener: &Listener| matches!(listener.protocol, Some(Protocol::Tls(_)));
    let names = listeners.iter().filter(|it| is_tls(it)).map(|it| (it.port, it.hostname.clone())).counts();
    let mut overlapping = HashSet::new();
    for (name @ (port, hostname), count) in &names {
        let wider = hostname.widening().skip(1).map(|wider| (*port, wider));
        let wider = wider.filter(|wider| names.contains_key(wider)).collect_vec();
        if *count > 1 || !wider.is_empty() {
            overlapping.insert(name.clone());
            overlapping.extend(wider);
        }
    }
    for listener in listeners.iter_mut().filter(|it| is_tls(it)) {
        listener.overlaps = overlapping.contains(&(listener.port, listener.hostname.clone()));
    }
}
