//! One route table, kept piece by piece.

use std::collections::{BTreeMap, btree_map};
use std::sync::Arc;

use bytes::Bytes;
use portico_envoy::Entry;
use portico_model::{Host, Hostname, Origin, Shards, Str};
use portico_xds::{Resource, ResourceType, Version};

use crate::runs::{Piece, Runs};

pub(crate) struct Table {
    name: Str,
    head: Piece,
    hosts: Runs,
    /// Each with the number of rules that use it.
    entries: BTreeMap<Origin, (EncodedEntry, usize)>,
}

#[derive(Clone)]
pub(crate) struct EncodedEntry {
    model: Entry,
    piece: Piece,
}

impl EncodedEntry {
    pub(crate) fn new(entry: &Entry) -> Self {
        Self { model: entry.clone(), piece: entry.encode().into() }
    }
}

impl Table {
    pub(crate) fn new(name: Str, shards: Shards) -> Self {
        let head = portico_envoy::table_head(&name, shards).into();
        Self { name, head, hosts: Runs::new(), entries: BTreeMap::new() }
    }

    pub(crate) fn name(&self) -> &Str {
        &self.name
    }

    /// `encoded_entries` has all of the host's [`entries`]. Returns the host that it replaces.
    pub(crate) fn put(
        &mut self,
        host: &Arc<Host>,
        encoded: Bytes,
        encoded_entries: &BTreeMap<Origin, EncodedEntry>,
    ) -> Option<Arc<Host>> {
        entries(host).for_each(|entry| self.hold(&encoded_entries[entry.origin()]));
        self.hosts.put(host, encoded).inspect(|replaced| self.release(replaced))
    }

    pub(crate) fn remove(&mut self, hostname: &Hostname) {
        if let Some(removed) = self.hosts.remove(hostname) {
            self.release(&removed);
        }
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = &Arc<Host>> {
        self.hosts.hosts()
    }

    pub(crate) fn encoded(&self, entry: &Entry) -> Option<&EncodedEntry> {
        self.entries.get(entry.origin()).map(|(held, _)| held).filter(|held| held.model == *entry)
    }

    pub(crate) fn assemble(&mut self) -> Resource {
        let entries = self.entries.values().map(|(entry, _)| entry.piece.clone());
        let pieces = [self.head.clone()].into_iter().chain(self.hosts.pieces()).chain(entries);
        let (hashes, parts): (Vec<_>, Vec<_>) =
            pieces.map(|piece| (*piece.hash.as_bytes(), piece.bytes)).unzip();
        let version = Version::of(hashes.as_flattened());
        Resource::new(ResourceType::Routes, self.name.clone(), version, parts.into_iter().collect())
    }

    /// An edit of a policy changes all its hosts in one run, so the form that comes last is the one they all have.
    fn hold(&mut self, entry: &EncodedEntry) {
        let held = self.entries.entry(entry.model.origin().clone()).or_insert_with(|| (entry.clone(), 0));
        *held = (entry.clone(), held.1 + 1);
    }

    fn release(&mut self, host: &Host) {
        for entry in entries(host) {
            if let btree_map::Entry::Occupied(mut held) = self.entries.entry(entry.origin().clone()) {
                held.get_mut().1 -= 1;
                if held.get().1 == 0 {
                    held.remove();
                }
            }
        }
    }
}

/// Once for each rule that uses it.
pub(crate) fn entries(host: &Host) -> impl Iterator<Item = Entry> {
    host.rules.iter().flat_map(|rule| Entry::of(rule))
}
