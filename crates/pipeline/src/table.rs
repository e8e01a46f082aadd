//! One route table, kept piece by piece.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use bytes::Bytes;
use portico_model::{Guard, Host, Hostname, Origin, Script, Shards, Str};
use portico_xds::{Resource, ResourceType, Version};

use crate::runs::{Piece, Runs};

pub(crate) struct Table {
    name: Str,
    head: Piece,
    hosts: Runs,
    /// Each with the number of rules that run it.
    scripts: BTreeMap<Origin, (EncodedScript, usize)>,
}

#[derive(Clone)]
pub(crate) struct EncodedScript {
    model: Arc<Script>,
    piece: Piece,
}

impl EncodedScript {
    pub(crate) fn new(script: &Arc<Script>) -> Self {
        Self { model: script.clone(), piece: portico_envoy::script_entry(script).into() }
    }
}

impl Table {
    pub(crate) fn new(name: Str, shards: Shards) -> Self {
        let head = portico_envoy::table_head(&name, shards).into();
        Self { name, head, hosts: Runs::new(), scripts: BTreeMap::new() }
    }

    pub(crate) fn name(&self) -> &Str {
        &self.name
    }

    /// `encoded_scripts` has all of the host's [`scripts`]. Returns the host that it replaces.
    pub(crate) fn put(
        &mut self,
        host: &Arc<Host>,
        encoded: Bytes,
        encoded_scripts: &BTreeMap<&Origin, EncodedScript>,
    ) -> Option<Arc<Host>> {
        scripts(host).for_each(|script| self.hold(&encoded_scripts[&script.origin]));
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

    pub(crate) fn encoded(&self, script: &Arc<Script>) -> Option<&EncodedScript> {
        self.scripts.get(&script.origin).map(|(held, _)| held).filter(|held| held.model == *script)
    }

    pub(crate) fn assemble(&mut self) -> Resource {
        let scripts = self.scripts.values().map(|(script, _)| script.piece.clone());
        let pieces = [self.head.clone()].into_iter().chain(self.hosts.pieces()).chain(scripts);
        let (hashes, parts): (Vec<_>, Vec<_>) =
            pieces.map(|piece| (*piece.hash.as_bytes(), piece.bytes)).unzip();
        let version = Version::of(hashes.as_flattened());
        Resource::new(ResourceType::Routes, self.name.clone(), version, parts.into_iter().collect())
    }

    /// An edit of a script changes all its hosts in one run, so the form that comes last is the one they all have.
    fn hold(&mut self, script: &EncodedScript) {
        let held = self.scripts.entry(script.model.origin.clone()).or_insert_with(|| (script.clone(), 0));
        *held = (script.clone(), held.1 + 1);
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

/// Once for each rule that runs it.
pub(crate) fn scripts(host: &Host) -> impl Iterator<Item = &Arc<Script>> {
    host.rules.iter().flat_map(|rule| &rule.guards).filter_map(|guard| match guard {
        Guard::Lua(script) => Some(script),
        _ => None,
    })
}
