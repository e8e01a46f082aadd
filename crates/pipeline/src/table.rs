//! One port's route table, kept host by host.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use portico_model::{Host, Hostname, PortId};
use portico_xds::{Resource, ResourceType};

pub(crate) struct Table {
    port: PortId,
    advertised_port: u16,
    entries: BTreeMap<Hostname, Entry>,
}

struct Entry {
    host: Arc<Host>,
    bytes: Bytes,
    hash: blake3::Hash,
}

impl Table {
    pub(crate) fn new(port: PortId, advertised_port: u16) -> Self {
        Self { port, advertised_port, entries: BTreeMap::new() }
    }

    /// Returns the host that it replaces.
    pub(crate) fn put(&mut self, host: Arc<Host>) -> Option<Arc<Host>> {
        let bytes = Bytes::from(portico_envoy::table_entry(&host, self.advertised_port));
        self.entries
            .insert(host.hostname.clone(), Entry { hash: blake3::hash(&bytes), bytes, host })
            .map(|entry| entry.host)
    }

    pub(crate) fn remove(&mut self, hostname: &Hostname) {
        self.entries.remove(hostname);
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = &Arc<Host>> {
        self.entries.values().map(|entry| &entry.host)
    }

    /// Copies the hosts' bytes, but neither encodes nor hashes them again.
    pub(crate) fn assemble(&mut self) -> Resource {
        let mut body = portico_envoy::table_head(self.port);
        let mut offset = body.len();
        let mut hashes = blake3::hash(&body).as_bytes().to_vec();
        body.reserve_exact(self.entries.values().map(|entry| entry.bytes.len()).sum());
        for entry in self.entries.values() {
            body.extend_from_slice(&entry.bytes);
            hashes.extend_from_slice(entry.hash.as_bytes());
        }

        // Each entry now borrows its bytes from the table, so that they are held once.
        let body = Bytes::from(body);
        for entry in self.entries.values_mut() {
            entry.bytes = body.slice(offset..offset + entry.bytes.len());
            offset += entry.bytes.len();
        }
        Resource {
            r#type: ResourceType::Routes,
            name: portico_envoy::port_name(self.port),
            version: portico_xds::Version::of(&hashes),
            body,
            needs: Vec::new(),
            variants: None,
        }
    }
}
