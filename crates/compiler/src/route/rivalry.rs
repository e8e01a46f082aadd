//! An HTTPRoute and a GRPCRoute may not name the same host on one listener: the older one keeps it.
//!
//! A route without hostnames names none, so it shares its listener with routes of the other kind.

use std::sync::Arc;

use portico_api::{Kind, ObjectId};
use portico_incremental::{Index, Reads, Table};
use portico_model::Hostname;

use super::{Attachment, Parents};
use crate::fault::Place;
use crate::gateway::ListenerId;
use crate::inputs::Inputs;

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Claim {
    listener: Arc<ListenerId>,
    kind: Kind,
    /// Each route also claims `*`, under which a wildcard finds the names that it may cover.
    hostname: Hostname,
}

pub(super) fn claims(kind: Kind, offers: &Parents) -> impl Iterator<Item = Claim> {
    offers.attachments().filter(move |_| kind.is_http_route()).flat_map(move |attachment| {
        let hostnames = named(attachment).flat_map(|hostname| [hostname.clone(), Hostname::ANY]);
        hostnames.map(move |hostname| Claim { listener: attachment.listener.clone(), kind, hostname })
    })
}

/// The route's parents, less the listeners that it loses to a rival.
pub(super) fn settle(
    inputs: &Inputs,
    offers: &Table<ObjectId, Arc<Parents>>,
    claims: &Index<Claim, ObjectId>,
    reads: &mut Reads,
    id: &ObjectId,
) -> Option<Arc<Parents>> {
    let offered = reads.get(offers, id)?;
    let mut settled = offered.clone();
    for attachment in offered.attachments().filter(|_| id.kind.is_http_route()) {
        let rivals = rivals(offers, claims, reads, id.kind, attachment);
        let mut seniority = |id| reads.get(&inputs.routes, id).map(|route| route.meta.seniority());
        let Some(winner) = rivals.into_iter().find(|rival| seniority(rival) < seniority(id)) else {
            continue;
        };

        for parent in &mut Arc::make_mut(&mut settled).known {
            let Ok(kept) = &mut parent.attachments else { continue };
            kept.retain(|kept| kept.listener != attachment.listener);
            if kept.is_empty() {
                parent.attachments = Err(Place::new(id, "spec").item("parentRefs", parent.index).fault(
                    "HostnameConflict",
                    "route-kind-conflict",
                    format!(
                        "{winner} already serves one of these hostnames on listener `{}`",
                        attachment.listener.name
                    ),
                    "give gRPC a hostname of its own, or serve both through HTTPRoutes",
                ));
            }
        }
    }
    Some(settled)
}

/// The routes of the other kind whose hostnames intersect these.
fn rivals<'a>(
    offers: &Table<ObjectId, Arc<Parents>>,
    claims: &'a Index<Claim, ObjectId>,
    reads: &mut Reads,
    kind: Kind,
    attachment: &Attachment,
) -> Vec<&'a ObjectId> {
    let kind = if kind == Kind::GrpcRoute { Kind::HttpRoute } else { Kind::GrpcRoute };
    let claim = |hostname| Claim { listener: attachment.listener.clone(), kind, hostname };
    let mut rivals = Vec::new();
    for hostname in named(attachment) {
        for wider in hostname.widening().filter(|wider| !wider.is_any()) {
            rivals.extend(reads.members(claims, &claim(wider)));
        }
        if hostname.is_wildcard() {
            rivals.extend(reads.members(claims, &claim(Hostname::ANY)).filter(|rival| {
                let theirs = reads.get(offers, rival).into_iter().flat_map(|parents| parents.attachments());
                let mut names =
                    theirs.filter(|theirs| theirs.listener == attachment.listener).flat_map(named);
                names.any(|name| hostname.covers(name))
            }));
        }
    }
    rivals
}

fn named(attachment: &Attachment) -> impl Iterator<Item = &Hostname> {
    attachment.hostnames.iter().filter(|hostname| !hostname.is_any())
}
