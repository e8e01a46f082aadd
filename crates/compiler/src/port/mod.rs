//! The fifth stage: each Gateway's ports as they are served, with their clients' settings and their telemetry.

mod clients;
mod settings;

use std::sync::Arc;

use portico_api::Name;
use portico_incremental::{Index, Pass, Projection, Step};
use portico_model::{Cluster, Transport};

pub(crate) use self::clients::Ports;
use self::settings::ProxySettings;
use crate::backend_tls::{BackendTlsStage, Securer, Use};
use crate::gateway::{GatewayStage, Infrastructure, ListenerId};
use crate::inputs::Inputs;
use crate::policy::PolicyStage;

/// Its steps' rows are by Gateway.
#[derive(Default)]
pub(crate) struct PortStage {
    pub(crate) settings: Step<Name, ProxySettings>,
    pub(crate) clusters: Index<(Name, Arc<Cluster>), Name>,
    pub(crate) tls_uses: Index<Use, Name>,
    pub(crate) served: Step<Name, Ports>,
    /// The plain HTTP listeners that a balancer tells its clients' scheme.
    pub(crate) told_scheme: Projection<Arc<ListenerId>, ()>,
    pub(crate) infrastructure: Step<Name, Arc<Infrastructure>>,
}

impl PortStage {
    pub(crate) fn run(
        &mut self,
        pass: &mut Pass,
        inputs: &Inputs,
        gateways: &GatewayStage,
        policies: &PolicyStage,
        backend_tls: &BackendTlsStage,
    ) {
        self.settings.run("proxy settings", pass, &*gateways.parameters, |reads, name| {
            let parameters = reads.get(&gateways.parameters, name)?;
            let securer = Securer::of(backend_tls, inputs, &gateways.facets, name);
            Some(settings::compile(inputs, reads, name, parameters, securer))
        });
        self.clusters.follow(pass, &self.settings, |name, settings| {
            settings
                .telemetry
                .iter()
                .flat_map(|it| it.clusters())
                .map(|cluster| (name.clone(), cluster.clone()))
        });
        self.tls_uses.follow(pass, &self.settings, |_, settings| settings.tls_uses.clone());

        self.served.run("ports", pass, &*gateways.compiled, |reads, name| {
            let (gateway, settings) =
                (reads.get(&gateways.compiled, name)?, reads.get(&self.settings, name)?);
            Some(clients::serve(inputs, policies, reads, name, gateway, &settings.telemetry))
        });
        self.told_scheme
            .follow(pass, &self.served, |_, ports| ports.told_scheme.iter().map(|id| (id.clone(), ())));

        self.infrastructure.run("infrastructure", pass, &*gateways.compiled, |reads, name| {
            let (compiled, parameters) =
                (reads.get(&gateways.compiled, name)?, reads.get(&gateways.parameters, name)?);
            let mut wanted = Infrastructure::new(reads.get(&inputs.gateways, name)?, compiled, parameters);
            let ports = reads.get(&self.served, name)?.ports.iter();
            wanted.ports.extend(
                ports.filter(|port| matches!(port.transport, Transport::Quic(_))).map(|port| port.id),
            );
            Some(Arc::new(wanted))
        });
    }
}
