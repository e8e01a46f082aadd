//! One port's hosts, shared out among its route tables.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use portico_envoy::{shards_of, table_name};
use portico_model::{Host, Hostname, PortId, Shards, Str};
use portico_xds::Resource;

use crate::table::{EncodedEntry, Table, entries};

pub(crate) struct Tables {
    port: PortId,
    advertised_port: u16,
    shards: Shards,
    tables: Vec<Table>,
    /// Since they were last assembled.
    changed: BTreeSet<usize>,
}

impl Tables {
    pub(crate) fn new(port: PortId, advertised_port: u16, shards: Shards) -> Self {
        let tables =
            (0..shards.count()).map(|shard| Table::new(table_name(port, shards, shard), shards)).collect();
        Self { port, advertised_port, shards, tables, changed: (0..shards.count()).collect() }
    }

    /// Starts afresh with the same hosts, so that every table counts as changed.
    pub(crate) fn rearrange(&mut self, shards: Shards) {
        let old = std::mem::replace(self, Self::new(self.port, self.advertised_port, shards));
        old.hosts().for_each(|host| drop(self.put(host)));
    }

    /// Returns the host that it replaces.
    pub(crate) fn put(&mut self, host: &Arc<Host>) -> Option<Arc<Host>> {
        let encoded = Bytes::from(portico_envoy::table_entry(host, self.advertised_port, self.shards));
        let mut encoded_entries = BTreeMap::new();
        for entry in entries(host) {
            encoded_entries.entry(entry.origin().clone()).or_insert_with(|| {
                let known = self.tables.iter().find_map(|table| table.encoded(&entry));
                known.cloned().unwrap_or_else(|| EncodedEntry::new(&entry))
            });
        }
        let mut replaced = None;
        for shard in shards_of(&host.hostname, self.shards) {
            self.changed.insert(shard);
            replaced = self.tables[shard].put(host, encoded.clone(), &encoded_entries);
        }
        replaced
    }

    pub(crate) fn remove(&mut self, hostname: &Hostname) {
        for shard in shards_of(hostname, self.shards) {
            self.changed.insert(shard);
            self.tables[shard].remove(hostname);
        }
    }

    pub(crate) fn advertised_port(&self) -> u16 {
        self.advertised_port
    }

    /// Each once, by hostname.
    pub(crate) fn hosts(&self) -> impl Iterator<Item = &Arc<Host>> {
        let all = self.tables.iter().map(Table::hosts).kmerge_by(|a, b| a.hostname < b.hostname);
        all.dedup_by(|a, b| a.hostname == b.hostname)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Str> {
        self.tables.iter().map(Table::name)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name() == name)
    }

    pub(crate) fn assemble_changed(&mut self) -> Vec<Resource> {
        std::mem::take(&mut self.changed).into_iter().map(|shard| self.tables[shard].assemble()).collect()
    }
}
