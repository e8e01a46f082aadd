//! Listeners that share a port.

use std::collections::BTreeMap;
use std::sync::Arc;

use portico_api::FieldPath;
use portico_incremental::Reads;
use portico_model::{Port, TlsListener, Transport};

use super::Listener;
use crate::fault::{Fault, Place};
use crate::inputs::{Inputs, origin};

/// What a proxy pod listens on for its own ends.
pub const POD_PORTS: [u16; 2] = [19001, 19002];

/// Marks the listeners that cannot have their port, and gives the ports that the others need.
pub(super) fn assign(
    inputs: &Inputs,
    reads: &mut Reads,
    spec: &Place,
    listeners: &mut [Listener],
    ipv6: bool,
) -> Vec<Arc<Port>> {
    for index in 0..listeners.len() {
        let place = spec.item("listeners", index);
        listeners[index].conflict = conflict(listeners, index, &place);
        let listener = &mut listeners[index];
        if !inputs.settings.is_partial() && POD_PORTS.contains(&listener.port) {
            let message = format!("proxy pods keep port {} for probes and metrics", listener.port);
            let fault =
                place.field("port").fault("PortUnavailable", "reserved-port", message, "use another port");
            listener.refusal.get_or_insert(fault);
        }
    }

    let mut sharers: BTreeMap<u16, Vec<(usize, &mut Listener)>> = BTreeMap::new();
    for (index, listener) in listeners.iter_mut().enumerate().filter(|(_, listener)| listener.is_served()) {
        sharers.entry(listener.port).or_default().push((index, listener));
    }

    let mut ports = Vec::new();
    for (number, listeners) in sharers {
        let transport = transport(listeners.iter().map(|(_, listener)| &**listener));
        let port = Port { origin: origin(spec.object, &FieldPath::ROOT), number, ipv6, transport };
        let Some(message) = inputs.rejection(reads, spec.object, &port) else {
            ports.push(Arc::new(port));
            continue;
        };
        for (index, listener) in listeners {
            let place = spec.item("listeners", index).field("port");
            listener.refusal = Some(place.rejected("PortUnavailable", &format!("port {number}"), message));
        }
    }
    ports
}

/// The spec forbids picking a winner: every listener of a conflict is marked.
fn conflict(listeners: &[Listener], index: usize, place: &Place) -> Option<Fault> {
    let listener = &listeners[index];
    listener.protocol?;
    let neighbours = listeners.iter().enumerate().filter(|(position, other)| {
        *position != index && other.port == listener.port && other.protocol.is_some()
    });
    neighbours.map(|(_, other)| other).find_map(|other| {
        let (reason, clash, help) = if other.protocol != listener.protocol {
            ("ProtocolConflict", "another protocol", "give each protocol a port of its own")
        } else if other.hostname == listener.hostname {
            (
                "HostnameConflict",
                "the same hostname",
                "give each listener a hostname of its own, or merge them",
            )
        } else {
            return None;
        };
        let message = format!("listener `{}` has port {} too, with {clash}", other.id.name, listener.port);
        Some(place.fault(reason, "listener-conflict", message, help))
    })
}

fn transport<'l>(listeners: impl Iterator<Item = &'l Listener>) -> Transport {
    let mut tls: Vec<TlsListener> = (listeners.filter(|listener| listener.is_tls()))
        .map(|listener| TlsListener {
            name: listener.id.name.clone(),
            hostname: listener.hostname.clone(),
            certificates: listener.secrets.iter().map(|secret| secret.to_string().into()).collect(),
        })
        .collect();
    tls.sort_by(|a, b| a.hostname.cmp(&b.hostname));
    if tls.is_empty() { Transport::Http } else { Transport::Https(tls) }
}
