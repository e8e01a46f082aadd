//! After the sites: each Gateway's ports as they are served, with their clients' settings and their telemetry.

mod clients;
mod settings;

use std::sync::Arc;

use portico_api::Name;
use portico_incremental::{Index, Pass, Projection, Step};
use portico_model::{Certificate, Cluster, Transport};

pub(crate) use self::clients::Ports;
use self::settings::ProxySettings;
use crate::backend_tls::{Securer, Use};
use crate::gateway::{Infrastructure, ListenerId};
use crate::ingress::{Earlier, SiteStage};

/// Its steps' rows are by Gateway.
#[derive(Default)]
pub(crate) struct PortStage {
    /// By Gateway and Secret.
    pub(crate) certificates: Step<(Name, Name), Arc<Certificate>>,
    pub(crate) settings: Step<Name, ProxySettings>,
    pub(crate) clusters: Index<(Name, Arc<Cluster>), Name>,
    pub(crate) tls_uses: Index<Use, Name>,
    pub(crate) served: Step<Name, Ports>,
    /// The plain HTTP listeners that a balancer tells its clients' scheme.
    pub(crate) told_scheme: Projection<Arc<ListenerId>, ()>,
    pub(crate) infrastructure: Step<Name, Arc<Infrastructure>>,
}

impl PortStage {
    pub(crate) fn run(&mut self, pass: &mut Pass, earlier: &Earlier, sites: &SiteStage) {
        let Earlier { inputs, classes, gateways, backend_tls, .. } = earlier;
        let used = (&gateways.listener_secrets, (&gateways.client_secrets, &sites.secrets));
        self.certificates.run("certificate", pass, used, |reads, (_, secret)| {
            Some(reads.get(&gateways.key_pairs, secret)?.as_ref().ok()?.certificate.clone())
        });
        self.settings.run("proxy settings", pass, &*gateways.parameters, |reads, name| {
            let parameters = reads.get(&gateways.parameters, name)?;
            let securer = Securer::of(backend_tls, inputs, &gateways.facets, name);
            let usual = classes.served_by(reads, name).into_iter().find_map(|class| class.telemetry.as_ref());
            Some(settings::compile(inputs, reads, name, parameters, usual, securer))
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
            let guests = reads.get(&sites.guests, name).map_or(&[][..], |guests| guests);
            Some(clients::serve(earlier, reads, name, gateway, guests, &settings.telemetry))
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
