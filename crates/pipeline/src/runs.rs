//! A table's encoded hosts, joined in runs so that a change copies and hashes only its neighbours.
//!
//! Whether a host starts a run depends on its name alone. So the runs, and the version that is made of their hashes,
//! do not depend on the order in which hosts came.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use bytes::Bytes;
use portico_model::{Host, Hostname};

/// One host in this many starts a run.
const MEAN_LENGTH: u8 = 64;

#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) bytes: Bytes,
    pub(crate) hash: blake3::Hash,
}

impl From<Vec<u8>> for Piece {
    fn from(bytes: Vec<u8>) -> Self {
        Self { hash: blake3::hash(&bytes), bytes: bytes.into() }
    }
}

pub(crate) struct Runs {
    hosts: BTreeMap<Hostname, (Arc<Host>, Bytes)>,
    /// By the host that starts each, which the first run lacks. `None` until it is joined again.
    runs: BTreeMap<Option<Hostname>, Option<Piece>>,
}

impl Runs {
    pub(crate) fn new() -> Self {
        Self { hosts: BTreeMap::new(), runs: [(None, None)].into() }
    }

    /// Returns the host that it replaces.
    pub(crate) fn put(&mut self, host: &Arc<Host>, encoded: Bytes) -> Option<Arc<Host>> {
        let hostname = &host.hostname;
        if blake3::hash(hostname.as_str().as_bytes()).as_bytes()[0].is_multiple_of(MEAN_LENGTH) {
            self.runs.insert(Some(hostname.clone()), None);
        }
        self.outdate_run_before(hostname);
        self.hosts.insert(hostname.clone(), (host.clone(), encoded)).map(|(replaced, _)| replaced)
    }

    pub(crate) fn remove(&mut self, hostname: &Hostname) -> Option<Arc<Host>> {
        self.runs.remove(&Some(hostname.clone()));
        self.outdate_run_before(hostname);
        self.hosts.remove(hostname).map(|(removed, _)| removed)
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = &Arc<Host>> {
        self.hosts.values().map(|(host, _)| host)
    }

    /// Every host's bytes, in the order of their names.
    pub(crate) fn pieces(&mut self) -> Vec<Piece> {
        let (mut pieces, mut end) = (Vec::with_capacity(self.runs.len()), Bound::Unbounded);
        for (start, run) in self.runs.iter_mut().rev() {
            let range = (start.as_ref().map_or(Bound::Unbounded, Bound::Included), end);
            let joined = run.get_or_insert_with(|| {
                join(self.hosts.range_mut::<Hostname, _>(range).map(|(_, (_, bytes))| bytes).collect())
            });
            pieces.push(joined.clone());
            end = start.as_ref().map_or(Bound::Unbounded, Bound::Excluded);
        }
        pieces.reverse();
        pieces
    }

    /// That is the host's own, unless it starts one.
    fn outdate_run_before(&mut self, hostname: &Hostname) {
        if let Some((_, run)) = self.runs.range_mut(..Some(hostname.clone())).next_back() {
            *run = None;
        }
    }
}

/// Each member then borrows its bytes from the run, so that they are held once.
fn join(members: Vec<&mut Bytes>) -> Piece {
    let run = Piece::from(Vec::from_iter(members.iter().map(|bytes| &bytes[..])).concat());
    let mut rest = run.bytes.clone();
    for bytes in members {
        *bytes = rest.split_to(bytes.len());
    }
    run
}

#[cfg(test)]
mod tests {
    use portico_model::{PortId, Traffic};

    use super::*;

    fn hostname(number: usize) -> Hostname {
        Hostname::new(&format!("app-{number:04}.test"))
    }

    fn put(runs: &mut Runs, number: usize) {
        let (port, listener, rules) = (PortId::tcp(80), "http".into(), Vec::new());
        let host = Host {
            port,
            hostname: hostname(number),
            listener,
            listener_hostname: Hostname::ANY,
            traffic: Traffic::Http,
            rules,
        };
        runs.put(&host.into(), format!("{number},").into());
    }

    fn parts(runs: &mut Runs) -> Vec<Bytes> {
        runs.pieces().into_iter().map(|piece| piece.bytes).collect()
    }

    #[test]
    fn the_runs_do_not_depend_on_history() {
        let (mut fresh, mut edited) = (Runs::new(), Runs::new());
        (0..1_000).step_by(2).for_each(|number| put(&mut fresh, number));
        for number in (0..1_000).rev() {
            put(&mut edited, number);
            edited.pieces();
        }
        for number in (1..1_000).step_by(2) {
            edited.remove(&hostname(number));
            edited.pieces();
        }
        assert_eq!(parts(&mut edited), parts(&mut fresh));
        let text: String = (0..1_000).step_by(2).map(|number| format!("{number},")).collect();
        assert_eq!(parts(&mut fresh).concat(), text.as_bytes());
    }

    #[test]
    fn a_change_copies_two_runs_at_most() {
        let mut runs = Runs::new();
        (0..1_000).for_each(|number| put(&mut runs, number));
        assert!(runs.pieces().len() > 8);
        for number in 0..1_000 {
            let before = parts(&mut runs);
            put(&mut runs, number);
            let copied =
                before.iter().zip(parts(&mut runs)).filter(|(old, new)| old.as_ptr() != new.as_ptr());
            assert!(matches!(copied.count(), 1 | 2));
        }
    }
}
