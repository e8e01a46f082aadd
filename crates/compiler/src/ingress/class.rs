//! An IngressClass of Portico's, with its parameters.

use std::sync::Arc;

use itertools::Itertools;
use portico_api::ingress::{
    IngressClassParametersSpec, IngressClassSpec, NGINX_CONTROLLER_NAME, NamedObject, Profile,
};
use portico_api::{Diagnostic, GROUP, Kind, Meta, Name, ObjectId, Resource, Str};
use portico_incremental::{Index, Reads};
use portico_ingress::{Config, Text};
use portico_model::{AccessRule, Clients, Hostname, PortId, Telemetry};
use smol_str::format_smolstr;

use super::Address;
use super::streams::{self, Stream};
use crate::fault::{Fault, INVALID, Place};
use crate::inputs::Inputs;

type Parameters = Resource<IngressClassParametersSpec>;

#[derive(PartialEq)]
pub(crate) struct Class {
    pub(super) name: Str,
    /// Its parameters, or else itself.
    pub(super) owner: Meta,
    pub(super) spec: IngressClassParametersSpec,
    /// Where the names in `spec` are, unless they say.
    pub(super) namespace: Str,
    pub(super) gateway: Name,
    /// In files, one that nothing uses gets no proxies.
    pub(super) is_used: bool,
    pub(super) publishes_address: bool,
    /// Whether its profile is `IngressNginx`.
    pub(super) has_habits: bool,
    pub(super) config: Config,
    pub(super) request_headers: Vec<(Str, Text)>,
    pub(super) response_headers: Vec<(Str, Text)>,
    /// The clients that no path serves.
    pub(super) blocked: Vec<AccessRule>,
    pub(super) streams: Vec<Stream>,
    /// For its own proxies, below their EnvoyProxy's.
    pub(crate) telemetry: Option<Telemetry>,
    /// Something is lost that may protect all its paths.
    pub(super) is_closed: bool,
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// The class of the Ingresses that name none.
pub(super) fn default(
    inputs: &Inputs,
    reads: &mut Reads,
    defaults: &Index<(), Name>,
    in_use: &Index<(), Str>,
) -> Option<Str> {
    // Of several, the API server takes the newest.
    let marked = reads.members(defaults, &()).filter_map(|name| reads.get(&inputs.ingress_classes, name));
    let marked = marked
        .min_by_key(|class| std::cmp::Reverse(class.meta.created))
        .map(|class| class.meta.id.name.name.clone());
    let guess = || reads.members(in_use, &()).exactly_one().ok().cloned().unwrap_or(Str::new_static("nginx"));
    marked.or_else(|| inputs.settings.is_partial().then(guess))
}

/// `None` if it is another controller's.
pub(super) fn compile(
    inputs: &Inputs,
    reads: &mut Reads,
    name: &Str,
    parameters_by_name: &Index<Str, Name>,
    is_used: bool,
) -> Option<Result<Arc<Class>, Fault>> {
    let (settings, id) = (&inputs.settings, ObjectId::new(Kind::IngressClass, "", name.clone()));
    let written = reads.get(&inputs.ingress_classes, &id.name);
    let controller = written.map(|class| class.spec.controller.as_str());
    if !settings.claims_ingresses(name, controller) {
        return None;
    }
    let (is_adopted, mut diagnostics) = (controller == Some(NGINX_CONTROLLER_NAME), Vec::new());
    let parameters =
        match parameters(inputs, reads, &id, written.map(|class| &class.spec), parameters_by_name) {
            Err(fault) if fault.diagnostic.is_error() => return Some(Err(fault)),
            found => found.map_err(|fault| diagnostics.push(*fault.diagnostic)).ok().flatten(),
        };
    let spec = parameters.map(|it| it.spec.clone()).unwrap_or_default();
    let namespace = parameters.map_or(&settings.ingress.namespace, |it| it.meta.id.namespace()).clone();
    let own_gateway = || Name::new(namespace.clone(), format_smolstr!("ingress-{name}"));
    let is_like_nginx = is_adopted || settings.is_partial();
    let mut class = Class {
        name: name.clone(),
        owner: parameters
            .map(|it| &it.meta)
            .or(written.map(|it| &it.meta))
            .map_or(Meta::new(id), |meta| Meta { generation: None, ..meta.clone() }),
        gateway: spec
            .gateway_ref
            .as_ref()
            .map_or_else(own_gateway, |shared| shared.gateway.resolve(&namespace)),
        is_used: is_used || spec.tcp_services.is_some() || spec.udp_services.is_some(),
        publishes_address: spec.publish_address.unwrap_or(!is_adopted),
        has_habits: spec.profile.map_or(is_like_nginx, |profile| profile == Profile::IngressNginx),
        spec,
        namespace,
        config: Config::default(),
        request_headers: Vec::new(),
        response_headers: Vec::new(),
        blocked: Vec::new(),
        streams: Vec::new(),
        telemetry: None,
        is_closed: false,
        diagnostics,
    };
    if class.has_habits {
        class.read_config(inputs, reads, is_like_nginx);
    } else if class.spec.config_map.is_some() {
        let place = Place::new(&class.owner.id, "spec.configMap");
        return Some(Err(
            place.invalid("only the `IngressNginx` profile reads a ConfigMap", "set `profile: IngressNginx`")
        ));
    }
    streams::declare(&mut class, inputs, reads);
    Some(Ok(class.into()))
}

fn parameters<'i>(
    inputs: &'i Inputs,
    reads: &mut Reads,
    class: &ObjectId,
    spec: Option<&IngressClassSpec>,
    by_name: &Index<Str, Name>,
) -> Result<Option<&'i Parameters>, Fault> {
    let (settings, place) = (&inputs.settings, Place::new(class, "spec.parameters"));
    // Those of an adopted class may be for the controller that it had.
    let is_own = |group: &Option<Str>| {
        group.as_deref() == Some(GROUP) || spec.is_some_and(|it| it.controller != NGINX_CONTROLLER_NAME)
    };
    let Some(reference) = spec.and_then(|spec| spec.parameters.as_ref()).filter(|it| is_own(&it.api_group))
    else {
        let mut namesakes = reads.members(by_name, &class.name.name);
        let name =
            namesakes.find(|name| settings.is_partial() || name.namespace == settings.ingress.namespace);
        return Ok(name.and_then(|name| reads.get(&inputs.ingress_parameters, name)).map(|it| &**it));
    };
    let kind = Kind::find(reference.api_group.as_deref().unwrap_or_default(), &reference.kind);
    let namespace = reference
        .namespace
        .as_ref()
        .filter(|_| kind == Some(Kind::IngressClassParameters))
        .ok_or_else(|| {
            let help = format!(
                "name IngressClassParameters of group {GROUP}, with `scope: Namespace` and their namespace"
            );
            place.fault(INVALID, "invalid-parameters", "these are no parameters that Portico takes", help)
        })?;
    let name = Name::new(namespace.clone(), reference.name.clone());
    let found = reads.get(&inputs.ingress_parameters, &name);
    found
        .map(|it| Some(&**it))
        .ok_or_else(|| place.missing(settings, INVALID, &name.of_kind(Kind::IngressClassParameters)))
}

impl Class {
    pub(super) fn is_shared(&self) -> bool {
        self.spec.gateway_ref.is_some()
    }

    /// Those of HTTP and of HTTPS.
    pub(super) fn ports(&self) -> [PortId; 2] {
        let (http, https) =
            self.spec.gateway_ref.as_ref().map(|it| (it.http_port, it.https_port)).unwrap_or_default();
        [http.unwrap_or(80), https.unwrap_or(443)].map(PortId::tcp)
    }

    /// What it asks of the listeners of a port.
    pub(crate) fn clients(&self, port: PortId) -> Option<Clients> {
        match self.streams.iter().find(|stream| stream.port == port) {
            Some(stream) => stream.clients(),
            None if !self.ports().contains(&port) => None,
            None if self.has_habits => Some(self.config.clients.clone()),
            None => (!self.is_shared())
                .then(|| Clients { server_name: Some("portico".into()), ..Clients::default() }),
        }
    }

    /// Whether only the names of its sites get a certificate.
    pub(crate) fn rejects_unknown_names(&self) -> bool {
        self.config.rejects_unknown_names && !self.is_shared()
    }

    pub(super) fn named(&self, object: &Option<NamedObject>) -> Option<Name> {
        Some(object.as_ref()?.resolve(&self.namespace))
    }

    /// The sites that it has with no Ingress.
    pub(super) fn addresses(&self) -> impl Iterator<Item = Address> {
        let catch_all = self.spec.default_backend.is_some().then_some(Address::Host(Hostname::ANY));
        self.streams.iter().map(|stream| Address::Port(stream.port)).chain(catch_all)
    }

    /// Checks that nobody has a better right to its Gateway's ports.
    pub(super) fn defend(&self, inputs: &Inputs, reads: &mut Reads, rivals: &[&Self]) -> Result<(), Fault> {
        let (place, gateway) = (Place::new(&self.owner.id, "spec"), self.gateway.of_kind(Kind::Gateway));
        if !self.is_shared() && reads.get(&inputs.written_gateways, &self.gateway).is_some() {
            let message = format!("{gateway} has the name that the proxies of class `{}` need", self.name);
            return Err(place.fault(
                INVALID,
                "name-taken",
                message,
                "rename it, or share it with `gatewayRef`",
            ));
        }
        let rank = |class: &Self| (class.is_shared(), class.owner.seniority(), class.name.clone());
        let takes_a_port = |rival: &Self| rival.ports().iter().any(|port| self.ports().contains(port));
        rivals.iter().find(|rival| rank(rival) < rank(self) && takes_a_port(rival)).map_or(Ok(()), |rival| {
            let message = format!("class `{}` has these ports of {gateway} already", rival.name);
            Err(place.field("gatewayRef").fault(
                INVALID,
                "port-shared",
                message,
                "use other ports, or another Gateway",
            ))
        })
    }
}
