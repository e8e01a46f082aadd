//! Into how many route tables a port's hosts are split.

/// A power of two, from 1 to 64. A change then has the proxy rebuild one table, and each request pays to find its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shards {
    bits: u32,
}

impl Shards {
    pub const ONE: Self = Self { bits: 0 };
    /// For the proxies of an IngressClass, which rebuild a host in six times the time that one of a route takes.
    pub const EIGHT: Self = Self { bits: 3 };

    pub fn new(count: u8) -> Option<Self> {
        (count.is_power_of_two() && count <= 64).then(|| Self { bits: count.ilog2() })
    }

    pub fn count(self) -> usize {
        1 << self.bits
    }

    /// Of a shard's number.
    pub fn bits(self) -> u32 {
        self.bits
    }
}
