//! The addresses that a Gateway asks for.

use std::net::IpAddr;

use portico_api::gateway::GatewaySpec;

use crate::fault::{Fault, Place};

/// An entry without a value leaves the choice to the cluster.
pub(super) fn requested(spec: &GatewaySpec, place: &Place) -> Result<Vec<IpAddr>, Fault> {
    let mut addresses = Vec::new();
    for (index, address) in spec.addresses.iter().enumerate() {
        let refuse = |message| {
            let help = "ask for an IPAddress, or leave `value` out to take the one that the cluster gives";
            place.item("addresses", index).fault("UnsupportedAddress", "unsupported-address", message, help)
        };
        // Passed over, it could put a Gateway that was meant to be private on a public address.
        if let Some(scope) = address.routability.as_ref().filter(|scope| !scope.is_empty()) {
            return Err(refuse(format!("Portico cannot ask for an address of routability `{scope}`")));
        }
        match (address.r#type.as_deref().unwrap_or("IPAddress"), address.value.as_deref().unwrap_or_default())
        {
            ("IPAddress" | "Hostname", "") => {}
            ("IPAddress", value) => {
                addresses.push(value.parse().map_err(|_| refuse(format!("`{value}` is not an IP address")))?);
            }
            (other, _) => return Err(refuse(format!("Portico cannot ask for an address of type `{other}`"))),
        }
    }
    Ok(addresses)
}
