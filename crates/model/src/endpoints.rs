//! A cluster's addresses, and which of them one proxy uses.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use crate::Str;

/// The addresses that take a cluster's requests. Every list is sorted, distinct, and perhaps empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Endpoints {
    /// A dual-stack pod is here once for each family.
    pub addresses: Vec<SocketAddr>,
    /// Those that the proxies of an area should prefer.
    pub preferred: BTreeMap<(Family, Area), Vec<SocketAddr>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    V4,
    V6,
}

impl Family {
    pub const ALL: [Self; 2] = [Self::V4, Self::V6];

    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::V4 } else { Self::V6 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Area {
    Node(Str),
    Zone(Str),
}

/// All about a proxy that matters to some [`Endpoints`]. `None` if it can reach none of them.
pub type Selection = Option<(Family, Option<Area>)>;

impl Endpoints {
    /// Whether proxies in different places may use different addresses.
    pub fn vary(&self) -> bool {
        !self.preferred.is_empty() || Family::ALL.into_iter().all(|family| self.has(family))
    }

    /// For a proxy with these `families` and `areas`, each best first. It uses one family, so that no pod
    /// counts twice.
    pub fn select(&self, families: &[Family], areas: &[Area]) -> Selection {
        let family = families.iter().copied().find(|&family| self.has(family))?;
        let area = areas.iter().find(|&area| self.preferred.contains_key(&(family, area.clone())));
        Some((family, area.cloned()))
    }

    /// The addresses for requests and then, if there are others, those for retries.
    pub fn tiers(&self, selection: &Selection) -> Vec<Vec<SocketAddr>> {
        let Some((family, area)) = selection.clone() else { return vec![Vec::new()] };
        let preferred =
            area.and_then(|area| self.preferred.get(&(family, area))).cloned().unwrap_or_default();
        let others = self.of(family).filter(|address| preferred.binary_search(address).is_err()).collect();
        [preferred, others].into_iter().filter(|tier| !tier.is_empty()).collect()
    }

    fn has(&self, family: Family) -> bool {
        self.of(family).next().is_some()
    }

    fn of(&self, family: Family) -> impl Iterator<Item = SocketAddr> {
        self.addresses.iter().copied().filter(move |address| Family::of(address.ip()) == family)
    }
}
