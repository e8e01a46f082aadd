//! Bounds the connections that have not proved who they are.
//!
//! A full lobby never makes a newcomer wait, or a few silent clients could lock every proxy out. It evicts
//! the oldest connection of the address that has the most.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

const CAPACITY: usize = 128;
const LONGEST_STAY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Lobby {
    /// Oldest first.
    waiting: Vec<(IpAddr, Ticket)>,
}

/// A connection's place in the lobby. Each of its calls carries a clone as an extension.
#[derive(Clone, Default)]
pub(crate) struct Ticket(Arc<Signals>);

#[derive(Default)]
struct Signals {
    left: CancellationToken,
    evicted: CancellationToken,
}

impl Lobby {
    pub(crate) fn enter(&mut self, peer: IpAddr) -> Ticket {
        self.waiting.retain(|(_, ticket)| !ticket.0.left.is_cancelled());
        if self.waiting.len() == CAPACITY {
            let mut counts = HashMap::<IpAddr, usize>::new();
            for (peer, _) in &self.waiting {
                *counts.entry(*peer).or_default() += 1;
            }
            if let Some(index) = (0..CAPACITY).rev().max_by_key(|&index| counts[&self.waiting[index].0]) {
                self.waiting.remove(index).1.0.evicted.cancel();
            }
        }
        let ticket = Ticket::default();
        self.waiting.push((peer, ticket.clone()));
        ticket
    }
}

impl Ticket {
    /// The connection is authenticated, or closed.
    pub(crate) fn leave(&self) {
        self.0.left.cancel();
    }

    /// Returns when the connection must be closed, which is never once it has left.
    pub(crate) async fn revoked(&self) {
        tokio::select! {
            biased;
            () = self.0.left.cancelled() => std::future::pending().await,
            () = self.0.evicted.cancelled() => {}
            () = tokio::time::sleep(LONGEST_STAY) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_from_one_address_evicts_only_its_own() {
        let mut lobby = Lobby::default();
        let proxy = lobby.enter([127, 0, 0, 1].into());
        let crowd: Vec<_> = (0..1000).map(|_| lobby.enter([127, 0, 0, 2].into())).collect();
        let stays = |ticket: &Ticket| !ticket.0.evicted.is_cancelled();
        assert!(stays(&proxy));
        assert_eq!(crowd.iter().position(stays), Some(1000 - (CAPACITY - 1)));
    }
}
