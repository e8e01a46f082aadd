//! A cluster's endpoints, in a form for each place that needs its own.

use std::sync::Arc;

use portico_model::{Area, Cluster, Endpoints, Family, Fingerprint, Selection};
use portico_xds::{Place, Resource, ResourceType, Variants, Version};

/// The body is what a proxy gets whose place is unknown.
pub(crate) fn encode(cluster: Arc<Cluster>, endpoints: Arc<Endpoints>) -> Resource {
    let anywhere = form(&cluster, &endpoints, &select(&endpoints, &Place::default()));
    if !endpoints.vary() {
        return anywhere;
    }
    let version = Version::of(Fingerprint::of(&(&cluster, &endpoints)).to_string().as_bytes());
    let selected = Arc::clone(&endpoints);
    let variants = Variants::new(
        move |place| select(&selected, place),
        move |selection| form(&cluster, &endpoints, selection),
    );
    Resource::new(anywhere.r#type, anywhere.name, version, anywhere.body).with_variants(variants)
}

fn select(endpoints: &Endpoints, place: &Place) -> Selection {
    let own: Vec<_> = place.addresses.iter().copied().map(Family::of).collect();
    let areas = [place.node.clone().map(Area::Node), place.zone.clone().map(Area::Zone)];
    let areas: Vec<_> = areas.into_iter().flatten().collect();
    endpoints.select(if own.is_empty() { &Family::ALL } else { &own }, &areas)
}

fn form(cluster: &Cluster, endpoints: &Endpoints, selection: &Selection) -> Resource {
    let assignment = portico_envoy::load_assignment(cluster, &endpoints.tiers(selection));
    Resource::encode(ResourceType::Endpoints, cluster.name(), &assignment)
}
