//! The first stage: classes, Gateways, listeners and certificates.

mod certificate;
mod infrastructure;
mod listener;
mod merge;
mod parameters;
mod port;
pub(crate) mod report;

use std::sync::Arc;

pub use infrastructure::Infrastructure;
pub(crate) use listener::{Listener, ListenerId, NamespaceRule};
pub use port::POD_PORTS;
use portico_api::gateway::GatewaySpec;
use portico_api::{Diagnostic, Name};
use portico_incremental::{Index, Pass, Reads, Step};
use portico_model::{Certificate, Port, ValidationMode};

use self::certificate::KeyPair;
use self::parameters::{Class, Parameters};
use crate::fault::{Fault, Place};
use crate::inputs::Inputs;

/// A Gateway of Portico's. It holds nothing that changes with every edit, since every route reads it.
#[derive(PartialEq)]
pub(crate) struct Gateway {
    pub(crate) listeners: Vec<Listener>,
    pub(crate) ports: Vec<Arc<Port>>,
    pub(crate) lua_mode: ValidationMode,
    /// Why it is not accepted. It is served all the same, with default settings.
    refusal: Option<Fault>,
    warnings: Vec<Diagnostic>,
}

impl Gateway {
    pub(crate) fn listener(&self, name: &str) -> Option<&Listener> {
        self.listeners.iter().find(|listener| listener.id.name == name)
    }
}

#[derive(Default)]
pub(crate) struct GatewayStage {
    pub(crate) classes: Step<Name, Class>,
    named_secrets: Index<Name, Name>,
    /// By Secret. One that cannot be served gives the reason.
    key_pairs: Step<Name, Result<KeyPair, String>>,
    /// By Gateway. Apart from `compiled`, so that a change to a proxy's pods reruns no route.
    parameters: Step<Name, Parameters>,
    pub(crate) compiled: Step<Name, Gateway>,
    pub(crate) infrastructure: Step<Name, Arc<Infrastructure>>,
    used_secrets: Index<(Name, Name), Name>,
    /// By Gateway and Secret.
    pub(crate) served_certificates: Step<(Name, Name), Arc<Certificate>>,
}

impl GatewayStage {
    pub(crate) fn run(&mut self, pass: &mut Pass, inputs: &Inputs) {
        self.classes
            .run("class", pass, &*inputs.classes, |reads, name| parameters::class(inputs, reads, name));

        self.named_secrets.follow(pass, &inputs.gateways, |name, gateway| {
            let settings = gateway.spec.listeners.iter().filter_map(|listener| listener.tls.as_ref());
            settings.flat_map(|tls| &tls.certificate_refs).map(|secret| secret.resolve(&name.namespace))
        });
        self.key_pairs.run("key pair", pass, &self.named_secrets, |reads, name| {
            certificate::key_pair(inputs, reads, name)
        });

        self.parameters.run("parameters", pass, &*inputs.gateways, |reads, name| {
            parameters::of_gateway(inputs, &self.classes, reads, name)
        });

        let scope = Scope { inputs, parameters: &self.parameters, key_pairs: &self.key_pairs };
        self.compiled.run("gateway", pass, &*inputs.gateways, |reads, name| scope.gateway(reads, name));
        self.infrastructure.run("infrastructure", pass, &*inputs.gateways, |reads, name| {
            let (compiled, parameters) =
                (reads.get(&self.compiled, name)?, reads.get(&self.parameters, name)?);
            Some(Arc::new(Infrastructure::new(reads.get(&inputs.gateways, name)?, compiled, parameters)))
        });

        self.used_secrets.follow(pass, &self.compiled, |name, gateway| {
            let served = gateway.listeners.iter().filter(|listener| listener.is_served());
            served.flat_map(|listener| &listener.secrets).map(|secret| (name.clone(), secret.clone()))
        });
        self.served_certificates.run("certificate", pass, &self.used_secrets, |reads, (_, secret)| {
            Some(reads.get(&self.key_pairs, secret)?.as_ref().ok()?.certificate.clone())
        });
    }
}

/// What compiling a Gateway may read.
struct Scope<'a> {
    inputs: &'a Inputs,
    parameters: &'a Step<Name, Parameters>,
    key_pairs: &'a Step<Name, Result<KeyPair, String>>,
}

impl Scope<'_> {
    fn gateway(&self, reads: &mut Reads, name: &Name) -> Option<Gateway> {
        let gateway = reads.get(&self.inputs.gateways, name)?;
        let parameters = reads.get(self.parameters, name)?;
        let spec = Place::new(&gateway.meta.id, "spec");

        let mut listeners: Vec<Listener> = (gateway.spec.listeners.iter().enumerate())
            .map(|(index, listener)| {
                self.listener(reads, &gateway.spec, listener, &spec.item("listeners", index))
            })
            .collect();
        // On a workstation, the command line says where to listen.
        let ipv6 = parameters.settings.has_ipv6() && !self.inputs.settings.is_partial();
        let ports = port::assign(self.inputs, reads, &spec, &mut listeners, ipv6);

        let mut warnings = parameters.warnings.clone();
        warnings.extend(unimplemented_fields(&gateway.spec, &spec));
        Some(Gateway {
            listeners,
            ports,
            lua_mode: parameters.lua_mode(),
            refusal: parameters.fault.clone(),
            warnings,
        })
    }
}

fn unimplemented_fields(spec: &GatewaySpec, place: &Place) -> impl Iterator<Item = Diagnostic> {
    let admits_sets =
        spec.allowed_listeners.as_ref().and_then(|allowed| allowed["namespaces"]["from"].as_str());
    let fields = [
        ("addresses", !spec.addresses.is_empty(), "the Gateway gets whatever address it is given"),
        ("allowedListeners", admits_sets.is_some_and(|from| from != "None"), "no ListenerSet attaches"),
        ("defaultScope", spec.default_scope.as_deref() == Some("All"), "routes must name this Gateway"),
        ("tls.backend", spec.tls.backend.is_some(), "backends are shown no client certificate"),
    ];
    let set = fields.into_iter().filter(|(_, is_set, _)| *is_set);
    set.map(|(field, _, consequence)| place.field(field).not_implemented(consequence))
}
