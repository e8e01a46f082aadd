//! An HTTPRoute and a GRPCRoute may not name the same host on one listener: the older one keeps it.
//!
//! A route without hostnames names none, so it shares its listener with routes of the other kind.

use std::collections::HashMap;
use std::sync::Arc;

use portico_api::{Kind, ObjectId};
use portico_incremental::{Index, Reads, Table};
use portico_model::Hostname;

use super::{Attachment, Parents};
use crate::fault::Place;
use crate::gateway::ListenerId;
use crate::inputs::Inputs;

/// How far "it lost to one that lost to one…" is followed, which bounds the stack.
const MAX_CHAIN: usize = 32;

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Claim {
    listener: Arc<ListenerId>,
    kind: Kind,
    hostname: Hostname,
    /// The route names something narrower. This is how a wildcard finds the names that it covers.
    is_within: bool,
}

pub(super) fn claims(kind: Kind, offers: &Parents) -> impl Iterator<Item = Claim> {
    offers.attachments().filter(move |_| kind.is_http_route()).flat_map(move |attachment| {
        named(attachment).flat_map(short_of_any).map(move |(steps, hostname)| Claim {
            listener: attachment.listener.clone(),
            kind,
            hostname,
            is_within: steps > 0,
        })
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
        let mut contest =
            Contest { inputs, offers, claims, listener: &attachment.listener, decided: HashMap::new() };
        let Some(winner) = contest.winner_over(reads, id, MAX_CHAIN) else { continue };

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

/// The routes of one listener.
struct Contest<'a> {
    inputs: &'a Inputs,
    offers: &'a Table<ObjectId, Arc<Parents>>,
    claims: &'a Index<Claim, ObjectId>,
    listener: &'a Arc<ListenerId>,
    decided: HashMap<&'a ObjectId, Option<&'a ObjectId>>,
}

impl<'a> Contest<'a> {
    /// The oldest rival that is older than this route and has not lost itself.
    fn winner_over(
        &mut self,
        reads: &mut Reads,
        id: &'a ObjectId,
        chain_left: usize,
    ) -> Option<&'a ObjectId> {
        if let Some(winner) = self.decided.get(id) {
            return *winner;
        }
        let chain_left = chain_left.checked_sub(1)?;
        let attachment =
            reads.get(self.offers, id)?.attachments().find(|it| it.listener == *self.listener)?;
        let rivals = rivals(self.claims, reads, id.kind, attachment);
        let mut seniority = |id| reads.get(&self.inputs.routes, id).map(|route| route.meta.seniority());
        let mut older: Vec<_> = rivals.into_iter().map(|rival| (seniority(rival), rival)).collect();
        older.retain(|(theirs, _)| *theirs < seniority(id));
        older.sort_unstable();
        let mut older = older.into_iter().map(|(_, rival)| rival);
        let winner = older.find(|rival| self.winner_over(reads, rival, chain_left).is_none());
        self.decided.insert(id, winner);
        winner
    }
}

/// The routes of the other kind whose hostnames intersect these.
fn rivals<'a>(
    claims: &'a Index<Claim, ObjectId>,
    reads: &mut Reads,
    kind: Kind,
    attachment: &Attachment,
) -> Vec<&'a ObjectId> {
    let kind = if kind == Kind::GrpcRoute { Kind::HttpRoute } else { Kind::GrpcRoute };
    let claim =
        |hostname, is_within| Claim { listener: attachment.listener.clone(), kind, hostname, is_within };
    let mut rivals = Vec::new();
    for hostname in named(attachment) {
        for (_, wider) in short_of_any(hostname) {
            rivals.extend(reads.members(claims, &claim(wider, false)));
        }
        if hostname.is_wildcard() {
            rivals.extend(reads.members(claims, &claim(hostname.clone(), true)));
        }
    }
    rivals
}

/// The hostname and the wildcards that cover it, but for `*`, each with how many steps wider it is.
fn short_of_any(hostname: &Hostname) -> impl Iterator<Item = (usize, Hostname)> + use<> {
    hostname.widening().filter(|wider| !wider.is_any()).enumerate()
}

fn named(attachment: &Attachment) -> impl Iterator<Item = &Hostname> {
    attachment.hostnames.iter().filter(|hostname| !hostname.is_any())
}
