//! Gives each port and TLS listener the settings of the ClientTrafficPolicies above it.

use std::collections::BTreeMap;
use std::sync::Arc;

use portico_api::{Name, ObjectId};
use portico_incremental::Reads;
use portico_model::{Clients, Port, PortId, Telemetry, TlsMode, Transport};

use crate::fault::{Fault, Place};
use crate::gateway::{Gateway, Listener, ListenerId};
use crate::ingress::{Earlier, Guest};
use crate::policy::Target;

#[derive(Default, PartialEq)]
pub(crate) struct Ports {
    pub(crate) ports: Vec<Arc<Port>>,
    pub(super) told_scheme: Vec<Arc<ListenerId>>,
    /// On the policies that ask for what a port cannot do.
    pub(crate) overruled: Vec<Fault>,
}

/// What the policies above a listener ask for.
struct Wish<'a> {
    listener: &'a Listener,
    clients: Option<Arc<Clients>>,
    /// The most specific last.
    policies: Vec<&'a ObjectId>,
}

pub(super) fn serve(
    Earlier { inputs, classes, policies, .. }: &Earlier,
    reads: &mut Reads,
    name: &Name,
    gateway: &Gateway,
    guests: &[Arc<Guest>],
    telemetry: &Option<Arc<Telemetry>>,
) -> Ports {
    let classes = classes.served_by(reads, name);
    let mut wishes = BTreeMap::<PortId, Vec<Wish>>::new();
    if policies.has_client_policies(reads, name) || !classes.is_empty() {
        for listener in gateway.listeners.iter().filter(|listener| listener.is_served()) {
            let holding = policies.holding(inputs, reads, &Target::above(&listener.id), name);
            let (clients, policies) =
                holding.clients(classes.iter().find_map(|class| class.clients(listener.port)));
            wishes.entry(listener.port).or_default().push(Wish { listener, clients, policies });
        }
    }
    let mut served = Ports::default();
    for bare in &gateway.ports {
        match wishes.get(&bare.id).filter(|_| !bare.id.udp) {
            None if telemetry.is_none() => served.ports.push(bare.clone()),
            wishes => {
                let mut port = Port { telemetry: telemetry.clone(), ..Port::clone(bare) };
                served.settle(&mut port, wishes.map_or(&[], Vec::as_slice), gateway);
                admit(&mut port, guests, classes.iter().any(|class| class.rejects_unknown_names()));
                served.ports.extend(quic_twin(&port).into_iter().chain([port]).map(Arc::new));
            }
        }
    }
    served
}

/// Gives the hosts of Ingresses their own server names. With `is_exclusive`, no other name gets a certificate.
fn admit(port: &mut Port, guests: &[Arc<Guest>], is_exclusive: bool) {
    let Transport::Tls(listeners) = &mut port.transport else { return };
    let holders = BTreeMap::from_iter(listeners.iter().map(|listener| (&listener.name, listener)));
    let own = guests.iter().filter(|guest| guest.port == port.id);
    let admitted =
        Vec::from_iter(own.filter_map(|guest| Some(guest.within(holders.get(&guest.holder.label())?))));
    for holder in listeners.iter_mut().filter(|_| is_exclusive) {
        // With no host to pass them to, it refuses its connections.
        (holder.mode, holder.certificates, holder.clients) = (TlsMode::Passthrough, Vec::new(), None);
    }
    listeners.extend(admitted);
    listeners.sort_by(|a, b| a.hostname.cmp(&b.hostname));
}

impl Ports {
    /// What listeners share, the first decides. That is the Gateway's own, so no ListenerSet can change it.
    fn settle(&mut self, port: &mut Port, wishes: &[Wish], gateway: &Gateway) {
        let Some((first, others)) = wishes.split_first() else { return };
        let is_tls = matches!(port.transport, Transport::Tls(_));
        let socket = |wish: &Wish| wish.clients.as_ref().map(|it| it.socket.clone()).unwrap_or_default();
        for other in others {
            let agrees = if is_tls { socket(other) == socket(first) } else { other.clients == first.clients };
            let own = other.policies.last().filter(|policy| !agrees && !first.policies.contains(policy));
            self.overruled.extend(own.map(|policy| {
                let shared =
                    if is_tls { "`proxyProtocol`, `tcpKeepalive` and `bufferLimit`" } else { "settings" };
                let message = format!(
                    "listener `{}` has the {shared} of `{}`, the first on port {}",
                    other.listener.id.name,
                    first.listener.id.label(),
                    port.id
                );
                conflict(policy, message, "set them for the whole Gateway, or use another port")
            }));
        }

        port.clients.clone_from(&first.clients);
        match &mut port.transport {
            Transport::Http if first.clients.as_ref().is_some_and(|clients| clients.is_told_scheme()) => {
                self.told_scheme.extend(wishes.iter().map(|wish| wish.listener.id.clone()));
            }
            Transport::Tls(listeners) => {
                let by_label =
                    BTreeMap::from_iter(wishes.iter().map(|wish| (wish.listener.id.label(), wish)));
                let quic = PortId { udp: true, ..port.id };
                let is_taken = gateway.listeners.iter().any(|listener| listener.port == quic);
                for listener in listeners {
                    let Some(wish) = by_label.get(&listener.name) else { continue };
                    listener.clients.clone_from(&wish.clients);
                    let obstacle = match listener.mode {
                        _ if !listener.has_http3() => continue,
                        TlsMode::Terminate | TlsMode::Passthrough => None,
                        TlsMode::Https if is_taken => Some("a UDP listener has its port"),
                        TlsMode::Https if listener.client_validation.is_some() => {
                            Some("it checks clients' certificates")
                        }
                        TlsMode::Https => continue,
                    };
                    listener.clients.iter_mut().for_each(|clients| Arc::make_mut(clients).has_http3 = None);
                    self.overruled.extend(obstacle.zip(wish.policies.last()).map(|(obstacle, policy)| {
                        let message = format!(
                            "listener `{}` serves no HTTP/3, since {obstacle}",
                            wish.listener.id.name
                        );
                        conflict(policy, message, "set `http3` only for the other listeners")
                    }));
                }
            }
            _ => {}
        }
    }
}

fn quic_twin(port: &Port) -> Option<Port> {
    let Transport::Tls(listeners) = &port.transport else { return None };
    let listeners = Vec::from_iter(listeners.iter().filter(|listener| listener.has_http3()).cloned());
    let id = PortId { udp: true, ..port.id };
    (!listeners.is_empty()).then(|| Port {
        id,
        transport: Transport::Quic(listeners),
        clients: None,
        ..port.clone()
    })
}

fn conflict(policy: &ObjectId, message: String, help: &str) -> Fault {
    Place::new(policy, "spec").fault("Conflicted", "port-shared", message, help)
}
