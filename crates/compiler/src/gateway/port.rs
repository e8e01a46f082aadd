//! Listeners that share a port.

use std::collections::BTreeMap;
use std::sync::Arc;

use portico_api::{FieldPath, Kind, ObjectId};
use portico_incremental::Reads;
use portico_model::{Port, PortId, TlsListener, Transport};

use super::{Listener, Protocol};
use crate::fault::Fault;
use crate::inputs::{Inputs, origin};

/// What a proxy pod listens on for its own ends.
pub const POD_PORTS: [PortId; 2] = [PortId::tcp(19001), PortId::tcp(19002)];

/// Marks the listeners that cannot have their port, and gives the ports that the others need.
pub(super) fn assign(
    inputs: &Inputs,
    reads: &mut Reads,
    gateway: &ObjectId,
    listeners: &mut [Listener],
    ipv6: bool,
) -> Vec<Arc<Port>> {
    let mut sharers: BTreeMap<PortId, Vec<&mut Listener>> = BTreeMap::new();
    for listener in listeners.iter_mut().filter(|listener| listener.protocol.is_some()) {
        sharers.entry(listener.port).or_default().push(listener);
    }

    let mut ports = Vec::new();
    for (id, mut listeners) in sharers {
        mark_conflicts(&mut listeners);
        listeners.retain(|listener| listener.is_served());
        let Some(transport) = transport(&listeners) else { continue };
        let port = Port { origin: origin(gateway, &FieldPath::ROOT), id, ipv6, transport };

        let is_reserved = !inputs.settings.is_partial() && POD_PORTS.contains(&id);
        let rejection = inputs.rejection(reads, gateway, &port);
        if !is_reserved && rejection.is_none() {
            ports.push(Arc::new(port));
            continue;
        }
        for listener in listeners {
            let place = listener.place().field("port");
            listener.refusal = Some(match rejection {
                Some(message) => place.rejected("PortUnavailable", &format!("port {id}"), message),
                None => {
                    let message = format!("proxy pods keep port {id} for probes and metrics");
                    place.fault("PortUnavailable", "reserved-port", message, "use another port")
                }
            });
        }
    }
    ports
}

/// Between objects the earlier wins. Among what an object then has left, the spec forbids picking a winner.
fn mark_conflicts(sharers: &mut [&mut Listener]) {
    let mut holders: Vec<&Listener> = Vec::new();
    for own in sharers.chunk_by_mut(|a, b| a.id.owner == b.id.owner) {
        for listener in own.iter_mut() {
            listener.conflict = conflict(listener, holders.iter().copied());
        }
        let left = || own.iter().map(|listener| &**listener).filter(|listener| listener.conflict.is_none());
        let among_own =
            own.iter().map(|listener| conflict(listener, left().filter(|other| other.id != listener.id)));
        let among_own: Vec<_> = among_own.collect();
        for (listener, fault) in own.iter_mut().zip(among_own) {
            listener.conflict = listener.conflict.take().or(fault);
            if listener.conflict.is_none() || listener.id.owner.kind == Kind::Gateway {
                holders.push(listener);
            }
        }
    }
}

fn conflict<'l>(listener: &Listener, mut rivals: impl Iterator<Item = &'l Listener>) -> Option<Fault> {
    rivals.find_map(|other| {
        let (reason, clash, help) = if !other.protocol?.shares_port_with(listener.protocol?) {
            ("ProtocolConflict", "a protocol that cannot share it", "give each protocol a port of its own")
        } else if other.hostname == listener.hostname {
            (
                "HostnameConflict",
                "the same hostname",
                "give each listener a hostname of its own, or merge them",
            )
        } else {
            return None;
        };
        // A sibling's names are not this owner's to know.
        let rival = match other.id.owner.kind {
            _ if other.id.owner == listener.id.owner => format!("listener `{}`", other.id.name),
            Kind::Gateway => "the Gateway".to_owned(),
            _ => "an older ListenerSet".to_owned(),
        };
        let message = format!("{rival} has port {} too, with {clash}", listener.port);
        Some(listener.place().fault(reason, "listener-conflict", message, help))
    })
}

/// `None` without listeners.
fn transport(listeners: &[&mut Listener]) -> Option<Transport> {
    let tls_listener = |listener: &Listener| {
        let Protocol::Tls(mode) = listener.protocol? else { return None };
        Some(TlsListener {
            name: listener.id.label(),
            hostname: listener.hostname.clone(),
            mode,
            certificates: listener.secrets.iter().map(|secret| secret.to_string().into()).collect(),
            client_validation: listener.client_validation.clone(),
        })
    };
    Some(match listeners.first()?.protocol? {
        Protocol::Http => Transport::Http,
        Protocol::Tcp => Transport::Tcp,
        Protocol::Udp => Transport::Udp,
        Protocol::Tls(_) => {
            let mut tls: Vec<_> = listeners.iter().filter_map(|listener| tls_listener(listener)).collect();
            tls.sort_by(|a, b| a.hostname.cmp(&b.hostname));
            Transport::Tls(tls)
        }
    })
}
