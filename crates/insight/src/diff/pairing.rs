//! What on one side is to be compared with what on the other.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

use itertools::Itertools;
use portico_api::Name;
use portico_compiler::{Picture, Served};
use portico_model::{Hostname, PortId, TlsMode, Traffic, Transport};

use crate::journey::Scheme;
use crate::space::Region;

pub(super) struct Pair<'p> {
    pub(super) names: [Option<&'p Name>; 2],
    pub(super) served: [&'p Served; 2],
}

/// By name, and then by the hosts that they have in common. One that has no partner is paired with `nothing`.
pub(super) fn gateways<'p>(old: &'p Picture, new: &'p Picture, nothing: &'p Served) -> Vec<Pair<'p>> {
    let mut arrived = new.gateways.iter().filter(|(name, _)| !old.gateways.contains_key(name)).collect_vec();
    let mut pairs = Vec::new();
    for (name, before) in &old.gateways {
        let successor = new.gateways.get_key_value(name).or_else(|| {
            let shared = |(_, after): &(&Name, &Served)| {
                before.hosts.keys().filter(|key| after.hosts.contains_key(key)).count()
            };
            let best =
                arrived.iter().rev().position_max_by_key(|it| shared(it)).map(|at| arrived.len() - 1 - at)?;
            (shared(&arrived[best]) > 0).then(|| arrived.remove(best))
        });
        pairs.push(Pair {
            names: [Some(name), successor.map(|it| it.0)],
            served: [before, successor.map_or(nothing, |it| it.1)],
        });
    }
    pairs.extend(
        arrived.into_iter().map(|(name, after)| Pair { names: [None, Some(name)], served: [nothing, after] }),
    );
    pairs
}

/// Between them they hold every request, and each has one host on either side.
pub(crate) fn regions<const SIDES: usize>(served: [&Served; SIDES]) -> Vec<Region<'_>> {
    let mut names = BTreeMap::<PortId, BTreeMap<&Hostname, BTreeSet<Scheme>>>::new();
    for served in served {
        for ((id, hostname), host) in &served.hosts {
            let scheme = match (served.ports.get(id).map(|port| &port.transport), host.model.traffic) {
                (Some(Transport::Udp), _) => Scheme::Udp,
                (Some(Transport::Tls(_)), Traffic::Stream) => Scheme::Tls,
                (_, Traffic::Stream) => Scheme::Tcp,
                (_, Traffic::Https) => Scheme::Https,
                (_, Traffic::Http) => Scheme::Http,
            };
            names.entry(*id).or_default().entry(hostname).or_default().insert(scheme);
        }
        for (id, port) in &served.ports {
            let Transport::Tls(listeners) = &port.transport else { continue };
            for listener in listeners {
                let scheme = if listener.mode == TlsMode::Https { Scheme::Https } else { Scheme::Tls };
                names.entry(*id).or_default().entry(&listener.hostname).or_default().insert(scheme);
            }
        }
    }
    let mut regions = Vec::new();
    for (port, hosts) in &names {
        let wider = |name: &Hostname| name.widening().filter_map(|it| hosts.get_key_value(&it)).collect_vec();
        let mut narrower =
            hosts.keys().filter_map(|name| Some((*wider(name).get(1)?.0, *name))).into_group_map();
        for &hostname in hosts.keys() {
            // The other side may serve it from a wider host, in another way.
            let mut schemes =
                BTreeSet::from_iter(wider(hostname).into_iter().flat_map(|(_, schemes)| schemes).copied());
            if schemes.contains(&Scheme::Https) {
                schemes.remove(&Scheme::Tls);
            }
            let narrower = narrower.remove(hostname).unwrap_or_default();
            regions.extend(schemes.into_iter().map(|scheme| Region {
                scheme,
                port: port.number,
                hostname,
                narrower: narrower.clone(),
            }));
        }
    }
    // Examples are best on hosts that have names.
    regions.sort_by_key(|region| (region.hostname.is_any(), region.hostname.is_wildcard()));
    regions
}

/// Marks all that is not in a longest sequence that both have. A request that matches nothing marked meets equal rules.
pub(super) fn changed<Key: Eq + Hash>(old: &[Key], new: &[Key]) -> [Vec<bool>; 2] {
    let mut places = HashMap::<_, VecDeque<_>>::new();
    old.iter().enumerate().for_each(|(at, key)| places.entry(key).or_default().push_back(at));
    let shared = new
        .iter()
        .enumerate()
        .filter_map(|(at, key)| Some((places.get_mut(key)?.pop_front()?, at)))
        .collect_vec();

    // By length, the last pair of the rising sequence that ends lowest; and for each pair, the one before it.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, (place, _)) in shared.iter().enumerate() {
        let length = ends.partition_point(|&end| shared[end].0 < *place);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut marks = [vec![true; old.len()], vec![true; new.len()]];
    for index in std::iter::successors(ends.last().copied(), |&index| previous[index]) {
        (marks[0][shared[index].0], marks[1][shared[index].1]) = (false, false);
    }
    marks
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_has_moved_come_or_gone_is_marked() {
        let marks = super::changed(b"abcde", b"bcaef");
        assert_eq!(marks, [[true, false, false, true, false], [false, false, true, false, true]]);
    }
}
