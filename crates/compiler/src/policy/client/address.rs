//! Where a client's address and scheme come from.

use portico_api::policy::{ClientIpDetection, ClientTrafficPolicySpec};
use portico_model::{AddressSource, ProxyProtocol};

use crate::fault::{Fault, Place};
use crate::route::headers;
use crate::value;

const HTTPS_PORT: u16 = 443;

pub(super) fn source(spec: &ClientIpDetection, place: &Place) -> Result<AddressSource, Fault> {
    match (&spec.x_forwarded_for, &spec.custom_header, &spec.direct_source_ip) {
        (Some(forwarded), None, None) => {
            let (place, appends) = (place.field("xForwardedFor"), !forwarded.disable_x_forwarded_for_append);
            match (
                forwarded.num_trusted_hops,
                value::networks(&forwarded.trusted_cidrs, &place, "trustedCIDRs")?,
            ) {
                (count, trusted) if trusted.is_empty() => {
                    Ok(AddressSource::Hops { count: count.unwrap_or_default(), appends })
                }
                (None, trusted) => Ok(AddressSource::Beyond { trusted, appends, header: None }),
                _ => Err(place.invalid("`numTrustedHops` and `trustedCIDRs` are both set", "keep one")),
            }
        }
        (None, Some(header), None) => {
            let name = headers::name(&header.name, &place.field("customHeader.name"))?;
            Ok(AddressSource::Header { name, is_required: header.fail_closed })
        }
        (None, None, _) => Ok(AddressSource::Hops { count: 0, appends: true }),
        _ => Err(place.invalid("more than one source of the address is set", "keep one")),
    }
}

pub(super) fn proxy_protocol(spec: &ClientTrafficPolicySpec) -> Option<Option<ProxyProtocol>> {
    let older = spec.enable_proxy_protocol.map(|is_enabled| is_enabled.then(Default::default));
    let wanted = spec.proxy_protocol.clone().map(Some).or(older)?;
    Some(wanted.map(|it| ProxyProtocol {
        is_optional: it.optional,
        https_ports: it.https_ports.unwrap_or(vec![HTTPS_PORT]),
    }))
}
