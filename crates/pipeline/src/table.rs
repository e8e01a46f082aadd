//! One route table, kept piece by piece.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use bytes::Bytes;
use portico_model::{Guard, Host, Hostname, Origin, Script, Shards, Str};
use portico_xds::{Resource, ResourceType};

pub(crate) struct Table {
    name: Str,
    shards: Shards,
    hosts: BTreeMap<Hostname, Encoded<Host>>,
    /// Each with the number of rules that run it.
    scripts: BTreeMap<Origin, (Encoded<Script>, usize)>,
}

#[derive(Clone)]
pub(crate) struct Encoded<T> {
    model: Arc<T>,
    piece: Piece,
}

#[derive(Clone)]
struct Piece {
    bytes: Bytes,
    hash: blake3::Hash,
}

impl<T> Encoded<T> {
    pub(crate) fn new(model: &Arc<T>, bytes: Vec<u8>) -> Self {
        Self { model: model.clone(), piece: Piece { hash: blake3::hash(&bytes), bytes: bytes.into() } }
    }
}

impl Table {
    pub(crate) fn new(name: Str, shards: Shards) -> Self {
        Self { name, shards, hosts: BTreeMap::new(), scripts: BTreeMap::new() }
    }

    pub(crate) fn name(&self) -> &Str {
        &self.name
    }

    /// Returns the host that it replaces.
    pub(crate) fn put(&mut self, host: Encoded<Host>) -> Option<Arc<Host>> {
        scripts(&host.model).for_each(|script| self.hold(script));
        let replaced = self.hosts.insert(host.model.hostname.clone(), host)?.model;
        self.release(&replaced);
        Some(replaced)
    }

    pub(crate) fn remove(&mut self, hostname: &Hostname) {
        if let Some(removed) = self.hosts.remove(hostname) {
            self.release(&removed.model);
        }
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = &Arc<Host>> {
        self.hosts.values().map(|host| &host.model)
    }

    /// Copies the pieces' bytes, but neither encodes nor hashes them again.
    pub(crate) fn assemble(&mut self) -> Resource {
        let hosts = self.hosts.values_mut().map(|host| &mut host.piece);
        let pieces =
            Vec::from_iter(hosts.chain(self.scripts.values_mut().map(|(script, _)| &mut script.piece)));
        let mut body = portico_envoy::table_head(&self.name, self.shards);
        let mut offset = body.len();
        let mut hashes = blake3::hash(&body).as_bytes().to_vec();
        body.reserve_exact(pieces.iter().map(|piece| piece.bytes.len()).sum());
        for piece in &pieces {
            body.extend_from_slice(&piece.bytes);
            hashes.extend_from_slice(piece.hash.as_bytes());
        }

        // Each piece now borrows its bytes from the table, so that they are held once.
        let body = Bytes::from(body);
        for piece in pieces {
            piece.bytes = body.slice(offset..offset + piece.bytes.len());
            offset += piece.bytes.len();
        }
        Resource {
            r#type: ResourceType::Routes,
            name: self.name.clone(),
            version: portico_xds::Version::of(&hashes),
            body,
            needs: Vec::new(),
            variants: None,
            attachment: None,
        }
    }

    /// An edit of a script changes all its hosts in one run, so the form that comes last is the one they all have.
    fn hold(&mut self, script: &Arc<Script>) {
        let encode = || Encoded::new(script, portico_envoy::script_entry(script));
        let (held, rules) = self.scripts.entry(script.origin.clone()).or_insert_with(|| (encode(), 0));
        *rules += 1;
        if held.model != *script {
            *held = encode();
        }
    }

    fn release(&mut self, host: &Host) {
        for script in scripts(host) {
            if let Entry::Occupied(mut held) = self.scripts.entry(script.origin.clone()) {
                held.get_mut().1 -= 1;
                if held.get().1 == 0 {
                    held.remove();
                }
            }
        }
    }
}

fn scripts(host: &Host) -> impl Iterator<Item = &Arc<Script>> {
    host.rules.iter().flat_map(|rule| &rule.guards).filter_map(|guard| match guard {
        Guard::Lua(script) => Some(script),
        _ => None,
    })
}
