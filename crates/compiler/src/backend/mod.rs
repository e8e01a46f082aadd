//! A reference to a backend, as a cluster. Routes and policies share the rules.

mod external;
mod ingress;

use itertools::Itertools;
use portico_api::core::{ServicePort, ServiceSpec};
use portico_api::gateway::ObjectReference;
use portico_api::policy::Server;
use portico_api::{Kind, ObjectId};
use portico_incremental::Reads;
use portico_model::{Cluster, Protocol};

pub(crate) use self::external::{host, own_service};
pub(crate) use self::ingress::{Wish, by_dns_name, of_ingress};
use crate::fault::{Fault, Place};
use crate::inputs::Inputs;
use crate::{backend_tls, grant};

const NOT_FOUND: &str = "BackendNotFound";

/// What a reference to another namespace needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Permission {
    Granted,
    /// Nothing, since the cluster's owner wrote it.
    Implied,
}

pub(crate) fn resolve(
    inputs: &Inputs,
    reads: &mut Reads,
    reference: &ObjectReference,
    place: &Place,
) -> Result<Cluster, Fault> {
    resolve_with(inputs, reads, reference, place, Permission::Granted)
}

/// `None` if it names none. `place` holds its fields.
pub(crate) fn server(
    inputs: &Inputs,
    reads: &mut Reads,
    spec: &Server,
    place: &Place,
    permission: Permission,
) -> Result<Option<Cluster>, Fault> {
    let (reference, place) = match (&spec.backend_refs[..], &spec.backend_ref) {
        ([], None) => return Ok(None),
        ([], Some(only)) => (only, place.field("backendRef")),
        ([only], None) => (only, place.item("backendRefs", 0)),
        _ => {
            return Err(place.field("backendRefs").unsupported(
                "Portico supports exactly one backend here",
                "name one Service for all its pods",
            ));
        }
    };
    resolve_with(inputs, reads, &reference.into(), &place, permission).map(Some)
}

fn resolve_with(
    inputs: &Inputs,
    reads: &mut Reads,
    reference: &ObjectReference,
    place: &Place,
    permission: Permission,
) -> Result<Cluster, Fault> {
    let kind =
        [Kind::Service, Kind::Backend].into_iter().find(|kind| reference.is_to(*kind)).ok_or_else(|| {
            let message =
                format!("`{}` is not a kind of backend that Portico knows", reference.kind_and_group());
            place.fault("InvalidKind", "invalid-kind", message, "name a Service")
        })?;
    let (id, settings) = (reference.resolve(place.object.namespace()).of_kind(kind), &inputs.settings);
    if permission == Permission::Granted {
        grant::require(inputs, reads, place, &id)?;
    }
    let missing = || place.missing(settings, NOT_FOUND, &id);
    if kind == Kind::Backend {
        external::require_enabled(settings, &format!("{id} is outside the cluster"), place)?;
        return external::backend(
            settings,
            &id,
            &reads.get(&inputs.backends, &id.name).ok_or_else(missing)?.spec,
            place,
        );
    }
    let service = &**reads.get(&inputs.services, &id.name).ok_or_else(missing)?;
    if service.r#type.as_deref() != Some("ExternalName") {
        return of_service(inputs, reads, &id, service, reference, place);
    }
    external::require_enabled(settings, &format!("{id} is of type ExternalName"), place)?;
    // Such a Service need not list its ports.
    let mut service = service.clone();
    let protocol = (place.object.kind == Kind::UdpRoute).then(|| "UDP".into());
    service.ports.extend(reference.port.map(|port| ServicePort { port, protocol, ..ServicePort::default() }));
    let cluster = of_service(inputs, reads, &id, &service, reference, place)?;
    external::external_name(settings, cluster, service.external_name.as_deref().unwrap_or_default(), place)
}

fn of_service(
    inputs: &Inputs,
    reads: &mut Reads,
    id: &ObjectId,
    service: &ServiceSpec,
    reference: &ObjectReference,
    place: &Place,
) -> Result<Cluster, Fault> {
    let (transport, carries): (_, fn(&ServicePort) -> bool) = match place.object.kind {
        Kind::UdpRoute => ("UDP", ServicePort::is_udp),
        _ => ("TCP", ServicePort::is_tcp),
    };
    let ports = || service.ports.iter().filter(|port| carries(port));
    let port = ports().find(|port| Some(port.port) == reference.port).ok_or_else(|| {
        let message = format!("{id} has no {transport} port {}", reference.port.unwrap_or_default());
        let help = format!(
            "use a `port` of the Service, not its `targetPort`: [{}]",
            ports().map(|port| port.port).format(", ")
        );
        place.field("port").fault(NOT_FOUND, "port-not-found", message, help)
    })?;
    let has_tls = || backend_tls::winner(inputs, reads, id, &port.name).is_some();
    let protocol = protocol(port, has_tls, id, place)?;
    // TLS settings depend on the Gateway, so they are added where the route is placed.
    Ok(Cluster::new(id.name.namespace.clone(), id.name.name.clone(), port.port, protocol))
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
