//! A reference to a backend, as a cluster. Routes and policies share the rules.

use itertools::Itertools;
use portico_api::core::ServicePort;
use portico_api::gateway::ObjectReference;
use portico_api::{Kind, ObjectId};
use portico_incremental::Reads;
use portico_model::{Cluster, Protocol};

use crate::fault::{Fault, Place};
use crate::inputs::Inputs;
use crate::{backend_tls, grant};

const NOT_FOUND: &str = "BackendNotFound";

pub(crate) fn resolve(
    inputs: &Inputs,
    reads: &mut Reads,
    reference: &ObjectReference,
    place: &Place,
) -> Result<Cluster, Fault> {
    if !reference.is_to(Kind::Service) {
        let message = format!("`{}` is not a kind of backend that Portico knows", reference.kind_and_group());
        return Err(place.fault("InvalidKind", "invalid-kind", message, "name a Service"));
    }
    let id = reference.resolve(place.object.namespace()).of_kind(Kind::Service);
    grant::require(inputs, reads, place, &id)?;
    let service = (reads.get(&inputs.services, &id.name))
        .ok_or_else(|| place.missing(&inputs.settings, NOT_FOUND, &id))?;
    if service.spec.r#type.as_deref() == Some("ExternalName") {
        // It could name any host that the proxy reaches, in another namespace too (CVE-2021-25740).
        let message = format!("{id} is of type ExternalName, which routes may not use");
        return Err(place.fault("InvalidKind", "invalid-kind", message, "use a Service with EndpointSlices"));
    }

    let (transport, carries): (_, fn(&ServicePort) -> bool) = match place.object.kind {
        Kind::UdpRoute => ("UDP", ServicePort::is_udp),
        _ => ("TCP", ServicePort::is_tcp),
    };
    let ports = || service.spec.ports.iter().filter(|port| carries(port));
    let port = ports().find(|port| Some(port.port) == reference.port).ok_or_else(|| {
        let message = format!("{id} has no {transport} port {}", reference.port.unwrap_or_default());
        let help = format!(
            "use a `port` of the Service, not its `targetPort`: [{}]",
            ports().map(|port| port.port).format(", ")
        );
        place.field("port").fault(NOT_FOUND, "port-not-found", message, help)
    })?;
    let has_tls = || backend_tls::winner(inputs, reads, &id.name, port).is_some();
    let protocol = protocol(port, has_tls, &id, place)?;
    // TLS settings depend on the Gateway, so they are added where the route is placed.
    Ok(Cluster { namespace: id.name.namespace, service: id.name.name, port: port.port, protocol, tls: None })
}

/// By the `appProtocol` names of KEP-3726, and those that charts use for the same.
fn protocol(
    port: &ServicePort,
    has_tls: impl FnOnce() -> bool,
    service: &ObjectId,
    place: &Place,
) -> Result<Protocol, Fault> {
    let is_grpc = place.object.kind == Kind::GrpcRoute;
    // A policy's guards speak HTTP.
    let is_http = place.object.kind.is_http_route() || !place.object.kind.is_route();
    let named = port.app_protocol.as_deref().unwrap_or_default();
    let lowered = named.to_ascii_lowercase();
    let is_tls = matches!(lowered.as_str(), "https" | "kubernetes.io/wss" | "wss");
    if is_tls && is_http && !has_tls() {
        let message =
            format!("port {} of {service} has the appProtocol `{named}`, but no BackendTLSPolicy", port.port);
        let help = "add one that targets the Service, to say which certificates to trust";
        return Err(place.fault("UnsupportedProtocol", "unsupported-protocol", message, help));
    }
    match lowered.as_str() {
        _ if place.object.kind == Kind::UdpRoute => Ok(Protocol::Udp),
        _ if !is_http => Ok(Protocol::Tcp),
        "kubernetes.io/h2c" | "h2c" | "http2" | "grpc" => Ok(Protocol::Http2),
        "" | "http" | "https" | "tcp" if is_grpc => Ok(Protocol::Http2),
        "" | "http" | "https" | "tcp" => Ok(Protocol::Http1),
        "kubernetes.io/ws" | "ws" | "kubernetes.io/wss" | "wss" if !is_grpc => Ok(Protocol::Http1),
        _ => Err(place.fault(
            "UnsupportedProtocol",
            "unsupported-protocol",
            format!(
                "{}s cannot speak `{named}`, the appProtocol of port {} of {service}",
                place.object.kind, port.port
            ),
            "use a port whose appProtocol is unset, `http`, `https`, `kubernetes.io/h2c`, or for an HTTPRoute `kubernetes.io/ws` or `wss`",
        )),
    }
}
