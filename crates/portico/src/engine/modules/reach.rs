//! The addresses that a policy's URL may lead to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Clouds' metadata services that are not link-local: Alibaba's, then Amazon's and Google's for IPv6.
const METADATA_SERVICES: [IpAddr; 3] = [
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)),
];
/// A NAT64 gateway forwards these to the IPv4 address in their last 32 bits.
const NAT64: [u16; 6] = [0x64, 0xff9b, 0, 0, 0, 0];

#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// For a controller, whose own ports and whose node's services are not for tenants.
    Network,
    /// For a user's own machine.
    AlsoLoopback,
}

impl Reach {
    pub(super) fn includes(self, address: IpAddr) -> bool {
        match address.to_canonical() {
            address if address.is_loopback() => matches!(self, Self::AlsoLoopback),
            address if address.is_multicast() || METADATA_SERVICES.contains(&address) => false,
            IpAddr::V4(v4) => !(v4.is_link_local() || v4.is_broadcast() || v4.octets()[0] == 0),
            IpAddr::V6(v6) if v6.segments().starts_with(&NAT64) => {
                let [.., a, b, c, d] = v6.octets();
                Self::Network.includes([a, b, c, d].into())
            }
            IpAddr::V6(v6) => !(v6.is_unicast_link_local() || v6.is_unspecified()),
        }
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
