//! Services and endpoints for `--backend` and `--echo`.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use anyhow::{Context, ensure};
use portico_api::core::{
    Endpoint, EndpointPort, EndpointSlice, SERVICE_NAME_LABEL, ServicePort, ServiceSpec,
};
use portico_api::{Kind, Meta, Name, Object, ObjectId, Resource, Str};
use portico_model::PortId;

use super::{Overlay, Written, uses};
use crate::cli::LOOPBACK;
use crate::run::echo::{Echo, Speech};

/// `[NAMESPACE/]NAME[:PORT]=ADDR`.
#[derive(Clone)]
pub(crate) struct BackendOverride {
    namespace: Option<Str>,
    name: Str,
    /// A Service port's number or name.
    port: Option<Str>,
    address: SocketAddr,
}

impl FromStr for BackendOverride {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        const FORM: &str = "write it as SERVICE=ADDR, such as shop=127.0.0.1:3000 or prod/shop:80=3000";
        let (service, address) = text.split_once('=').context(FORM)?;
        let (service, port) = service.split_once(':').map_or((service, None), |(a, b)| (a, Some(b)));
        let (namespace, name) = service.split_once('/').map_or((None, service), |(a, b)| (Some(a), b));
        ensure!(![namespace, Some(name), port].contains(&Some("")), FORM);
        let address = match address.parse::<u16>() {
            Ok(port) => Some(SocketAddr::new(LOOPBACK, port)),
            // `localhost` is both ::1 and 127.0.0.1, and most development servers bind the latter.
            Err(_) => address.to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6),
        }
        .filter(|address| address.port() != 0)
        .with_context(|| {
            format!("`{address}` is not a port, nor an address with a port, such as 127.0.0.1:3000")
        })?;
        Ok(Self {
            namespace: namespace.map(Str::from),
            name: name.into(),
            port: port.map(Str::from),
            address,
        })
    }
}

impl fmt::Display for BackendOverride {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        let port = self.port.as_ref().map(|port| format!(":{port}")).unwrap_or_default();
        write!(f, "--backend {namespace}{}{port}", self.name)
    }
}

impl BackendOverride {
    fn applies_to(&self, service: &Name, port: &ServicePort) -> bool {
        self.name == service.name
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == service.namespace)
            && self.port.as_ref().is_none_or(|wanted| *wanted == port.name || wanted.parse() == Ok(port.port))
    }
}

pub(super) struct Backends {
    overrides: Vec<BackendOverride>,
    echo: Option<Echo>,
}

impl Backends {
    pub(super) fn new(overrides: Vec<BackendOverride>, echo: bool) -> Self {
        Self { overrides, echo: echo.then(Echo::new) }
    }

    pub(super) fn supply(&mut self, written: &Written, overlay: &mut Overlay) {
        if self.overrides.is_empty() && self.echo.is_none() {
            return;
        }
        let services = used_services(written);
        for unused in
            self.overrides.iter().filter(|it| !services.iter().any(|service| service.is_meant_by(it)))
        {
            let names = services.iter().take(10).map(|service| service.name().to_string());
            let used = names.reduce(|list, name| format!("{list}, {name}")).unwrap_or("none".to_owned());
            overlay
                .notes
                .push(format!("{unused} has no effect: nothing uses that Service or port (in use: {used})"));
        }
        for service in &services {
            let mut addresses = Vec::new();
            for (port, speech) in &service.ports {
                addresses.extend(
                    self.address(service, port, *speech, &mut overlay.notes).map(|address| (port, address)),
                );
            }
            if !addresses.is_empty() {
                service.point_at(&addresses, overlay);
            }
        }
    }

    /// Where the traffic for a port goes, if not to the endpoints in the files.
    fn address(
        &mut self,
        service: &UsedService<'_>,
        port: &ServicePort,
        speech: Speech,
        notes: &mut Vec<String>,
    ) -> Option<SocketAddr> {
        let (name, number) = (service.name(), id_of(port));
        let overrides = self.overrides.iter().filter(|it| it.applies_to(name, port));
        if let Some(closest) = overrides.max_by_key(|it| (it.port.is_some(), it.namespace.is_some())) {
            notes.push(format!("Service {name}:{number} is pointed at {}", closest.address));
            return Some(closest.address);
        }
        let has_endpoints = service.slices.iter().any(|slice| !slice.spec.endpoints.is_empty());
        let address = self.echo.as_mut().filter(|_| !has_endpoints)?.address_for(name, speech);
        notes.push(match &address {
            Ok(_) => format!("Service {name}:{number} has no endpoints, so the echo backend answers for it"),
            Err(error) => format!("the echo backend cannot answer for Service {name}:{number}: {error}"),
        });
        address.ok()
    }
}

/// A Service that some route, policy or Ingress names.
struct UsedService<'a> {
    /// As written, or made up from what the routes ask of it.
    resource: Resource<ServiceSpec>,
    /// Those that routes use.
    ports: Vec<(ServicePort, Speech)>,
    slices: Vec<&'a Resource<EndpointSlice>>,
}

impl UsedService<'_> {
    fn name(&self) -> &Name {
        &self.resource.meta.id.name
    }

    fn is_meant_by(&self, backend: &BackendOverride) -> bool {
        self.ports.iter().any(|(port, _)| backend.applies_to(self.name(), port))
    }

    fn point_at(&self, addresses: &[(&ServicePort, SocketAddr)], overlay: &mut Overlay) {
        // Without its type, even an ExternalName Service goes by its endpoints.
        let spec = ServiceSpec { r#type: None, ..self.resource.spec.clone() };
        overlay.put(Object::Service, self.resource.meta.clone(), spec);
        for slice in &self.slices {
            let mut spec = slice.spec.clone();
            spec.ports.retain(|written| addresses.iter().all(|(port, _)| port.name != written.name));
            overlay.put(Object::EndpointSlice, slice.meta.clone(), spec);
        }
        let Name { namespace, name } = self.name();
        for (port, address) in addresses {
            // No written object can have a colon in its name.
            let id = ObjectId::new(Kind::EndpointSlice, namespace.clone(), format!("{name}:{}", id_of(port)));
            let labels = [(SERVICE_NAME_LABEL.into(), name.clone())].into_iter().collect();
            let spec = EndpointSlice {
                address_type: if address.is_ipv4() { "IPv4" } else { "IPv6" }.into(),
                endpoints: vec![Endpoint {
                    addresses: vec![address.ip().to_string().into()],
                    ..Default::default()
                }],
                ports: vec![EndpointPort { name: port.name.clone(), port: Some(address.port()) }],
            };
            overlay.put(Object::EndpointSlice, Meta { labels, ..Meta::new(id) }, spec);
        }
    }
}

fn used_services(written: &Written) -> Vec<UsedService<'_>> {
    let mut slices = BTreeMap::<Name, Vec<_>>::new();
    for object in written.of_kind(Kind::EndpointSlice) {
        if let Object::EndpointSlice(slice) = object
            && let Some(service) = slice.meta.labels.get(SERVICE_NAME_LABEL)
        {
            slices
                .entry(Name::new(slice.meta.id.namespace().clone(), service.clone()))
                .or_default()
                .push(&**slice);
        }
    }

    let services = uses::all(written).into_iter().map(|(name, uses)| {
        let id = name.of_kind(Kind::Service);
        let resource = match written.0.get(&id) {
            Some(Object::Service(service)) => Resource::clone(service),
            _ => {
                let spec = ServiceSpec { ports: uses.made_up(), ..ServiceSpec::default() };
                Resource { meta: Meta::new(id), spec }
            }
        };
        let ports = &resource.spec.ports;
        let used = ports.iter().filter_map(|port| Some((port.clone(), uses.of(port, ports)?)));
        UsedService { ports: used.collect(), slices: slices.remove(&name).unwrap_or_default(), resource }
    });
    services.collect()
}

fn id_of(port: &ServicePort) -> PortId {
    PortId { number: port.port, udp: port.is_udp() }
}
