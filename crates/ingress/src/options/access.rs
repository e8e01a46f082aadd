//! Address lists and rate limits.

use portico_model::Network;

use crate::reader::Reader;
use crate::value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AddressRules {
    pub denied: Vec<Network>,
    /// With none, every address is.
    pub allowed: Vec<Network>,
}

/// For each client address.
#[derive(Clone, Debug, PartialEq)]
pub struct RateLimits {
    /// Zero is no limit, for both.
    pub per_second: u32,
    pub per_minute: u32,
    pub burst_multiplier: u32,
    pub exempt: Vec<Network>,
}

impl AddressRules {
    pub(super) fn read(&mut self, reader: &mut Reader) {
        for key in ["whitelist-source-range", "allowlist-source-range"] {
            self.allowed = reader.guard(key, value::networks).unwrap_or(std::mem::take(&mut self.allowed));
        }
        self.denied = reader
            .guard("denylist-source-range", value::networks)
            .unwrap_or(std::mem::take(&mut self.denied));
    }

    /// Each network with whether it is allowed. The first that has the address decides.
    pub fn in_order(&self) -> Vec<(Network, bool)> {
        let rest = if self.allowed.is_empty() { Vec::new() } else { value::everywhere() };
        let lists = [(&self.denied, false), (&self.allowed, true), (&rest, false)];
        lists
            .into_iter()
            .flat_map(|(networks, allows)| networks.iter().map(move |it| (*it, allows)))
            .collect()
    }
}

impl Default for RateLimits {
    fn default() -> Self {
        Self { per_second: 0, per_minute: 0, burst_multiplier: 5, exempt: Vec::new() }
    }
}

impl RateLimits {
    pub(super) fn read(&mut self, reader: &mut Reader) {
        self.per_second = reader.guard("limit-rps", value::number).unwrap_or_default();
        self.per_minute = reader.guard("limit-rpm", value::number).unwrap_or_default();
        reader.set(&mut self.burst_multiplier, "limit-burst-multiplier", value::number);
        for key in ["limit-whitelist", "limit-allowlist"] {
            reader.set(&mut self.exempt, key, value::networks);
        }
    }

    /// Each limit's requests, its period in seconds, and how many may pass at once.
    pub fn each(&self) -> impl Iterator<Item = (u32, u64, u32)> {
        let set =
            [(self.per_second, 1), (self.per_minute, 60)].into_iter().filter(|(requests, _)| *requests > 0);
        set.map(|(requests, period)| {
            (requests, period, requests.saturating_mul(self.burst_multiplier).saturating_add(1))
        })
    }
}
