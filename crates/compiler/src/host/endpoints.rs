//! A cluster's addresses, from its Service's EndpointSlices.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use portico_api::Name;
use portico_incremental::Reads;
use portico_model::{Cluster, Endpoints};

use crate::inputs::Inputs;

pub(super) fn of(inputs: &Inputs, reads: &mut Reads, cluster: &Cluster) -> Endpoints {
    let name = Name::new(cluster.namespace.clone(), cluster.service.clone());
    let ports = reads.get(&inputs.services, &name).into_iter().flat_map(|service| &service.spec.ports);
    let Some(wanted) = { ports }.find(|port| port.port == cluster.port && port.is_tcp()) else {
        return Endpoints::default();
    };

    let (mut ready, mut draining) = (BTreeSet::new(), BTreeSet::new());
    for slice in
        reads.members(&inputs.slices_by_service, &name).filter_map(|name| reads.get(&inputs.slices, name))
    {
        let port = slice.spec.ports.iter().find(|port| port.name == wanted.name).and_then(|port| port.port);
        let Some(port) = port.filter(|port| *port != 0) else { continue };
        for endpoint in &slice.spec.endpoints {
            // Kubernetes gives no meaning to addresses after the first, nor to slices of type FQDN.
            let Some(Ok(ip)) = endpoint.addresses.first().map(|address| address.parse()) else { continue };
            let conditions = &endpoint.conditions;
            if conditions.ready != Some(false) {
                ready.insert(SocketAddr::new(ip, port));
            } else if conditions.serving == Some(true) && conditions.terminating == Some(true) {
                draining.insert(SocketAddr::new(ip, port));
            }
        }
    }
    // As with kube-proxy, pods that are stopping but still serve are better than none.
    Endpoints { addresses: if ready.is_empty() { draining } else { ready }.into_iter().collect() }
}
