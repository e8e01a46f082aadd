//! Which listeners take a route, and for which hostnames.

use std::sync::Arc;

use itertools::Itertools;
use portico_api::gateway::{ParentReference, RouteSpec};
use portico_api::{Diagnostic, Kind, Name, ObjectId, Severity};
use portico_incremental::Reads;
use portico_model::Hostname;

use crate::fault::{Fault, Place};
use crate::gateway::{Admission, Entrance, Facets, GatewayStage, ListenerId, Owners};
use crate::inputs::Inputs;

const NO_PARENT: &str = "NoMatchingParent";
const NOT_ALLOWED: &str = "NotAllowedByListeners";

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Parents {
    /// One for each `parentRef` to a Gateway of Portico's.
    pub(super) known: Vec<Parent>,
    /// References to Gateways that are not in the files at hand.
    pub(crate) outside: Vec<Fault>,
    /// On hostnames that are another namespace's, where the route has others.
    pub(super) warnings: Vec<Diagnostic>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Parent {
    /// Its position in `parentRefs`.
    pub(super) index: usize,
    pub(super) gateway: Name,
    /// At least one.
    pub(super) attachments: Result<Vec<Attachment>, Fault>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Attachment {
    pub(crate) listener: Arc<ListenerId>,
    /// Those that intersect the listener's, as the route wrote them, since precedence goes by that.
    pub(crate) hostnames: Arc<[Hostname]>,
}

impl Parents {
    pub(crate) fn gateways(&self) -> impl Iterator<Item = &Name> {
        self.known.iter().map(|parent| &parent.gateway)
    }

    /// One for each listener, though several references may select it.
    pub(crate) fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        let all = self.known.iter().flat_map(|parent| parent.attachments.iter().flatten());
        all.unique_by(|attachment| &attachment.listener)
    }
}

pub(super) fn resolve(
    inputs: &Inputs,
    gateways: &GatewayStage,
    reads: &mut Reads,
    id: &ObjectId,
) -> Option<Parents> {
    let route = &reads.get(&inputs.routes, id)?.spec;
    let mut parents = Parents::default();
    for (index, reference) in route.parent_refs.iter().enumerate() {
        let Some(parent) = reference.parent(id.namespace()) else { continue };
        let place = Place::new(id, "spec").item("parentRefs", index);
        let (name, exists) = match parent.kind {
            Kind::Gateway => (
                Some(&parent.name),
                reads.get(&gateways.facets.is_accepted, &parent.name).is_some()
                    || reads.get(&inputs.gateways, &parent.name).is_some(),
            ),
            _ => match reads.get(&gateways.sets, &parent.name) {
                Some(set) => (Some(&set.gateway), true),
                None => (None, reads.get(&inputs.listener_sets, &parent.name).is_some()),
            },
        };
        match name.map(|name| (name, reads.get(&gateways.facets.is_accepted, name))) {
            Some((name, Some(_))) => {
                let attachments = attach(inputs, reads, route, reference, &gateways.facets, &parent, &place);
                let owners = reads
                    .get(&gateways.owners, name)
                    .filter(|_| !matches!(id.kind, Kind::TcpRoute | Kind::UdpRoute));
                let attachments = match owners {
                    Some(owners) => attachments.and_then(|offered| {
                        owned(inputs, reads, &gateways.facets, owners, offered, &place, &mut parents.warnings)
                    }),
                    None => attachments,
                };
                parents.known.push(Parent { index, gateway: name.clone(), attachments });
            }
            _ if !inputs.settings.is_partial() => {}
            _ if !exists => parents.outside.push(place.missing(&inputs.settings, NO_PARENT, &parent)),
            // A ListenerSet has a row without a Gateway only if that is not in the input.
            Some((name, None)) if parent.kind == Kind::ListenerSet => {
                parents.outside.push(place.missing(
                    &inputs.settings,
                    NO_PARENT,
                    &name.of_kind(Kind::Gateway),
                ));
            }
            _ => {}
        }
    }
    parents.known.shrink_to_fit();
    // In files, a route with no parent at all is still checked: it belongs to nobody else.
    let is_orphan = inputs.settings.is_partial() && route.parent_refs.is_empty();
    (is_orphan || parents != Parents::default()).then_some(parents)
}

fn attach(
    inputs: &Inputs,
    reads: &mut Reads,
    route: &RouteSpec,
    reference: &ParentReference,
    facets: &Facets,
    parent: &ObjectId,
    place: &Place,
) -> Result<Vec<Attachment>, Fault> {
    let selected: Vec<&Entrance> = (facets.entrances(reads, parent, reference.section_name.as_ref()).iter())
        .filter(|listener| reference.port.is_none_or(|port| port == listener.port.number))
        .collect();
    if selected.is_empty() {
        return Err(none_selected(facets.entrances(reads, parent, None), parent, place));
    }

    let open = admitting(inputs, reads, selected, place)?;
    let wanted: Vec<Hostname> = match route.hostnames.as_slice() {
        [] => vec![Hostname::ANY],
        names => names.iter().map(|name| Hostname::new(name)).sorted().dedup().collect(),
    };
    let mut attachments: Vec<Attachment> = (open.iter())
        .map(|listener| {
            let shared = wanted.iter().filter(|name| name.intersection(&listener.hostname).is_some());
            Attachment { listener: listener.id.clone(), hostnames: shared.cloned().collect() }
        })
        .filter(|attachment| !attachment.hostnames.is_empty())
        .collect();
    if attachments.is_empty() {
        let message = format!(
            "no listener of {} `{}` serves any of the route's hostnames",
            parent.kind, reference.name
        );
        let help = format!(
            "use a hostname within {}",
            open.iter().map(|listener| &listener.hostname).unique().format(" or ")
        );
        return Err(place.fault("NoMatchingListenerHostname", "no-matching-hostname", message, help));
    }
    attachments.shrink_to_fit();
    Ok(attachments)
}

/// Less the hostnames that the route's namespace may not use.
fn owned(
    inputs: &Inputs,
    reads: &mut Reads,
    facets: &Facets,
    owners: &Owners,
    mut attachments: Vec<Attachment>,
    place: &Place,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Attachment>, Fault> {
    let mut refusals = Vec::new();
    for attachment in &mut attachments {
        let Some(listener) = reads.get(&facets.serving, &attachment.listener) else { continue };
        let allowed = attachment.hostnames.iter().filter(|name| {
            let served = name.intersection(&listener.hostname).unwrap_or_else(|| (*name).clone());
            owners.require(inputs, reads, &served, place).map_err(|fault| refusals.push(fault)).is_ok()
        });
        attachment.hostnames = allowed.cloned().collect();
    }
    attachments.retain(|attachment| !attachment.hostnames.is_empty());
    if attachments.is_empty() {
        return Err(refusals.swap_remove(0));
    }
    warnings.extend(
        refusals.into_iter().map(|fault| Diagnostic { severity: Severity::Warning, ..*fault.diagnostic }),
    );
    Ok(attachments)
}

fn none_selected(own: &[Entrance], parent: &ObjectId, place: &Place) -> Fault {
    if own.is_empty() {
        let message = format!("{parent} is not admitted by its Gateway");
        return place.fault(NO_PARENT, "no-matching-listener", message, "see the status of that ListenerSet");
    }
    let listeners = own.iter().map(|listener| format!("`{}` on port {}", listener.id.name, listener.port));
    let message =
        format!("{} `{}` has no listener with this `sectionName` and `port`", parent.kind, parent.name.name);
    let help = format!("name one of its listeners: {}", listeners.format(", "));
    place.fault(NO_PARENT, "no-matching-listener", message, help)
}

/// The listeners whose `allowedRoutes` admit the route: at least one.
fn admitting<'g>(
    inputs: &Inputs,
    reads: &mut Reads,
    mut listeners: Vec<&'g Entrance>,
    place: &Place,
) -> Result<Vec<&'g Entrance>, Fault> {
    let (kind, namespace) = (place.object.kind, place.object.namespace());
    listeners.retain(|listener| listener.kinds.contains(&kind));
    if listeners.is_empty() {
        let help = format!(
            "choose another listener, or ask the Gateway's owner to list {kind} in `allowedRoutes.kinds`"
        );
        return Err(place.fault(
            NOT_ALLOWED,
            "route-not-allowed",
            format!("no listener here takes routes of kind {kind}"),
            help,
        ));
    }

    let mut unknown = None;
    listeners.retain(|listener| match listener.namespaces.judge(inputs, reads, namespace) {
        Admission::Admitted => true,
        Admission::Refused => false,
        Admission::Unknown(namespace) => {
            unknown = Some(namespace);
            false
        }
    });
    match unknown {
        _ if !listeners.is_empty() => Ok(listeners),
        Some(namespace) => Err(place.missing(&inputs.settings, NOT_ALLOWED, &namespace)),
        None => Err(place.fault(
            NOT_ALLOWED,
            "route-not-allowed",
            format!("no listener here takes routes from namespace `{namespace}`"),
            "ask the Gateway's owner to admit it in `allowedRoutes.namespaces`",
        )),
    }
}
