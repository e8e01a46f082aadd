//! Ranges of addresses, and those that a tenant's config may not lead to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

pub use ipnet::IpNet as Network;

/// This machine, its link, multicast, and the metadata services of Alibaba, Amazon and Google that are not link-local.
const LOCAL: [&str; 12] = [
    "0.0.0.0/8",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "224.0.0.0/4",
    "255.255.255.255/32",
    "100.100.100.200/32",
    "::/128",
    "::1/128",
    "fe80::/10",
    "ff00::/8",
    "fd00:ec2::254/128",
    "fd20:ce::254/128",
];

/// A NAT64 gateway forwards to the IPv4 address in the last 32 bits.
const NAT64: Ipv6Addr = Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0);

/// A lone address stands for itself.
pub fn parse_network(text: &str) -> Option<Network> {
    text.parse::<Network>()
        .ok()
        .or_else(|| text.parse::<IpAddr>().ok().map(Network::from))
        .map(|it| it.trunc())
}

/// Where a URL or an external backend may lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    /// For a cluster, whose pods' own ports and whose nodes' services are not for tenants.
    Network,
    /// For a user's own machine.
    AlsoLoopback,
}

impl Reach {
    pub fn includes(self, address: IpAddr) -> bool {
        (self == Self::AlsoLoopback && address.to_canonical().is_loopback())
            || !Self::beyond_network().iter().any(|range| range.contains(&address))
    }

    /// With every IPv6 spelling of the IPv4 ranges.
    pub fn beyond_network() -> &'static [Network] {
        static RANGES: LazyLock<Vec<Network>> = LazyLock::new(|| {
            let spellings = |range: Network| {
                let IpAddr::V4(start) = range.addr() else { return vec![range] };
                let inside = |prefix: Ipv6Addr| {
                    let start = Ipv6Addr::from_bits(prefix.to_bits() | u128::from(start.to_bits()));
                    Network::new_assert(start.into(), 96 + range.prefix_len())
                };
                vec![range, inside(Ipv4Addr::UNSPECIFIED.to_ipv6_mapped()), inside(NAT64)]
            };
            LOCAL.into_iter().flat_map(|text| spellings(text.parse().expect("these are ranges"))).collect()
        });
        &RANGES
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    fn judge(addresses: &str, in_cluster: bool, locally: bool) {
        for text in addresses.split_whitespace() {
            let address = text.parse().expect("an address");
            let verdicts = [Reach::Network, Reach::AlsoLoopback].map(|reach| reach.includes(address));
            assert_eq!(verdicts, [in_cluster, locally], "{text}");
        }
    }

    #[test]
    fn only_other_machines_are_in_a_controllers_reach() {
        judge("192.0.2.1 10.96.0.7 2001:db8::1 fd12::7 ::ffff:192.0.2.1 64:ff9b::192.0.2.1", true, true);
        judge("127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1", false, true);
        judge(
            "169.254.169.254 ::ffff:169.254.0.1 fe80::1 64:ff9b::169.254.0.1 64:ff9b::127.0.0.1",
            false,
            false,
        );
        judge("0.0.0.0 0.1.2.3 :: 224.0.0.1 ff02::1 255.255.255.255", false, false);
        judge("100.100.100.200 fd00:ec2::254 fd20:ce::254", false, false);
    }
}
