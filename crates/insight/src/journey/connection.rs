//! Which port and which filter chain take a connection.

use std::sync::LazyLock;

use portico_compiler::{Served, ServedHost};
use portico_model::{Clients, Hostname, Port, PortId, TlsListener, TlsMode, Traffic, Transport};

use super::{Certificate, Request, Scheme, Stop};

static USUAL_CLIENTS: LazyLock<Clients> = LazyLock::new(Clients::default);

#[derive(Clone, Copy)]
pub(crate) struct Link<'g> {
    pub(crate) port: &'g Port,
    /// Where clients reach that port.
    pub(crate) advertised_port: u16,
    pub(crate) tls: Option<&'g TlsListener>,
    pub(crate) clients: &'g Clients,
    pub(crate) is_stream: bool,
    pub(crate) stream: Option<&'g ServedHost>,
    /// As the proxy sees it, which gets none unless it asks.
    pub(crate) certificate: Certificate,
}

impl<'g> Link<'g> {
    pub(crate) fn open(served: &'g Served, request: &Request) -> Result<Self, Stop> {
        let dialled = PortId { number: request.port, udp: request.scheme == Scheme::Udp };
        let moved =
            served.moved_ports.iter().find(|(id, to)| **to == dialled.number && id.udp == dialled.udp);
        let id = moved.map_or(dialled, |(id, _)| *id);
        let refusal = |why: &str| Stop::new("listener", None, format!("port {id} {why}"));
        let port = served.ports.get(&id).ok_or_else(|| refusal("has no listener that is served"))?;
        let stream_at =
            |name| served.hosts.get(&(id, name)).filter(|host| host.model.traffic == Traffic::Stream);
        let (tls, stream) = match (&port.transport, request.scheme) {
            (Transport::Tcp | Transport::Udp, _) => (None, stream_at(Hostname::ANY)),
            (Transport::Http, Scheme::Http) => (None, None),
            (Transport::Http, _) => return Err(refusal("speaks plain HTTP")),
            (Transport::Quic(_), _) => return Err(refusal("speaks HTTP/3: explain its https URL")),
            (Transport::Tls(listeners), Scheme::Https | Scheme::Tls) => {
                let name = request.server_name().unwrap_or(Hostname::ANY);
                let chain = name.widening().find_map(|name| {
                    let stream = stream_at(name.clone());
                    let takes = |it: &&TlsListener| stream.is_some_and(|host| host.model.listener == it.name);
                    match listeners.iter().find(|listener| listener.hostname == name) {
                        Some(own) => Some((Some(own), stream.filter(|_| takes(&own)))),
                        None => stream.map(|_| (listeners.iter().find(takes), stream)),
                    }
                });
                match chain {
                    Some((Some(listener), stream)) => (Some(listener), stream),
                    _ if name.is_any() => {
                        return Err(refusal("has no listener for a client that names no server"));
                    }
                    _ => return Err(refusal(&format!("has no TLS listener for `{name}`"))),
                }
            }
            (Transport::Tls(_), _) => return Err(refusal("speaks TLS")),
        };
        let asks = tls.is_some_and(|listener| listener.client_validation.is_some());
        Ok(Self {
            port,
            advertised_port: served.moved_ports.get(&id).copied().unwrap_or(id.number),
            tls,
            clients: tls
                .map_or(&port.clients, |listener| &listener.clients)
                .as_deref()
                .unwrap_or(&USUAL_CLIENTS),
            is_stream: tls
                .map_or(port.transport != Transport::Http, |listener| listener.mode != TlsMode::Https),
            stream,
            certificate: if asks { request.certificate } else { Certificate::None },
        })
    }

    pub(super) fn admit(&self, request: &Request) -> Result<(), Stop> {
        let demands = self.tls.and_then(|it| it.client_validation.as_ref()).is_some_and(|it| it.is_required);
        if demands && request.certificate != Certificate::Trusted {
            return Err(Stop::new("tls", None, "the handshake fails without a trusted client certificate"));
        }
        Ok(())
    }

    pub(crate) fn is_made_for(&self, hostname: &Hostname) -> bool {
        self.tls.is_some_and(|it| it.hostname == *hostname || it.within.as_ref() == Some(hostname))
    }

    pub(crate) fn scheme(&self) -> Scheme {
        if self.tls.is_some() { Scheme::Https } else { Scheme::Http }
    }
}
