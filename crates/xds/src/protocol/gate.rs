//! Holds listeners back while one would go live on something old or incomplete.
//!
//! Envoy warms a listener only for what it does not ask for yet. Whatever another listener uses, even one that drains
//! or is itself warming, counts as ready.

use std::time::{Duration, Instant};

use super::channel::Channel;
use crate::ResourceType::{self, Cluster, Extension, Listener, Routes, Scope, Secret};
use crate::snapshot::{Generation, Table};

/// What a listener may share with another, in the order of sending.
pub(super) const SHARED: [ResourceType; 4] = [Secret, Extension, Scope, Routes];

type Channels = [Channel; ResourceType::ALL.len()];

enum Wait {
    /// For the proxy to say what it kept from an earlier stream, and to take the present form of that.
    Opening,
    /// For it to take something that has come back to the group, and that it still holds as it once was.
    Return(ResourceType, Generation),
    /// For a listener with new scopes to have them, and their tables.
    Scopes,
}

impl Wait {
    fn is_over(&self, channels: &Channels) -> bool {
        let channel = |r#type| &channels[r#type as usize];
        let has_tables = !channel(Routes).ledger.awaits_any();
        match *self {
            // Envoy sends the first request of every type before it reads a response.
            Self::Opening => {
                (!channel(Cluster).is_open() || channel(Cluster).has_had_answer())
                    && SHARED.into_iter().map(channel).all(|it| !it.is_open() || it.answered.is_some())
                    && has_tables
            }
            Self::Return(r#type, generation) => {
                let Channel { answered, ledger, .. } = channel(r#type);
                answered.as_ref().is_some_and(|it| it.generation >= generation) && !ledger.refuses_returned()
            }
            // Envoy asks for the tables before it answers for the scopes.
            Self::Scopes => {
                let scopes = channel(Scope);
                let has_scopes = scopes.is_open() && scopes.is_between_rounds() && !scopes.ledger.owes_any();
                let listeners = channel(Listener);
                let will_not_ask =
                    !scopes.is_open() && listeners.ledger.has_refusals() && listeners.is_between_rounds();
                scopes.ledger.table().is_empty() || will_not_ask || (has_scopes && has_tables)
            }
        }
    }
}

pub(super) struct Gate {
    patience: Duration,
    /// Each with the time at which it is given up.
    waits: Vec<(Wait, Instant)>,
    has_opened: bool,
    /// As they were when listeners were last sent.
    scopes: Table,
}

impl Gate {
    pub(super) fn new(patience: Duration) -> Self {
        Self { patience, waits: Vec::new(), has_opened: false, scopes: Table::new() }
    }

    /// Takes in what has happened, and says whether listeners must wait.
    pub(super) fn review(&mut self, channels: &mut Channels, now: Instant) -> bool {
        if !self.has_opened && channels[Listener as usize].is_open() {
            self.has_opened = true;
            self.wait(Wait::Opening, now);
        }
        for Channel { ledger, .. } in &mut *channels {
            if ledger.take_return() {
                self.wait(Wait::Return(ledger.r#type, ledger.snapshot.generation), now);
            }
        }
        self.waits.retain(|(wait, deadline)| now < *deadline && !wait.is_over(channels));
        !self.waits.is_empty()
    }

    pub(super) fn listeners_sent(&mut self, scopes: &Table, now: Instant) {
        if scopes.keys().any(|name| !self.scopes.contains_key(name)) {
            self.wait(Wait::Scopes, now);
        }
        self.scopes = scopes.clone();
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.waits.first().map(|(_, deadline)| *deadline)
    }

    fn wait(&mut self, wait: Wait, now: Instant) {
        self.waits.push((wait, now + self.patience));
    }
}
