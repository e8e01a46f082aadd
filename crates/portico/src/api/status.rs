//! A status, and another whenever it differs.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, stream};
use portico_admin as admin;
use portico_api::Str;
use portico_compiler::Focus;
use portico_insight::Viewer;
use portico_manifest::Manifests;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tonic::Status;

use super::replicas::Heard;
use super::{Api, Caller, Habitat};
use crate::diagnostics;

/// For what this replica's engine does not hear of: other replicas' proxies, the caller's rights, files that do not parse.
const POLL_PERIOD: Duration = Duration::from_secs(1);
const LEAST_PAUSE: Duration = Duration::from_millis(100);
/// After each status, this many times as long as it took, so that a watcher costs little under churn.
const REST: u32 = 4;
/// Credentials are checked when a call starts.
const LONGEST_WATCH: Duration = Duration::from_mins(10);

pub(super) fn watch(
    api: Arc<Api>,
    caller: Caller,
    namespace: String,
) -> impl Stream<Item = Result<admin::Status, Status>> {
    let (stirred, until) = (api.stirred.clone(), Instant::now() + LONGEST_WATCH);
    let watcher =
        Watcher { api, caller, namespace, stirred, until, pause: Duration::ZERO, basis: None, sent: None };
    stream::try_unfold(watcher, async |mut watcher| Ok(watcher.next().await?.map(|status| (status, watcher))))
}

struct Watcher {
    api: Arc<Api>,
    caller: Caller,
    namespace: String,
    stirred: watch::Receiver<()>,
    until: Instant,
    pause: Duration,
    basis: Option<Basis>,
    sent: Option<admin::Status>,
}

/// The engine's status, with what it was made from besides the picture.
struct Basis {
    candidates: BTreeSet<Str>,
    viewer: Viewer,
    heard: Heard,
    status: admin::Status,
}

impl Watcher {
    async fn next(&mut self) -> Result<Option<admin::Status>, Status> {
        while Instant::now() < self.until {
            let mut is_stirred = true;
            if self.sent.is_some() {
                sleep(self.pause).await;
                is_stirred = timeout(POLL_PERIOD, self.stirred.changed()).await.is_ok();
            }
            self.stirred.mark_unchanged();
            let status = self.look(is_stirred).await?;
            let status = self.api.habitat.with_files(status, add_files).await?;
            if self.sent.as_ref() != Some(&status) {
                return Ok(Some(self.sent.insert(status).clone()));
            }
        }
        Ok(None)
    }

    async fn look(&mut self, is_stirred: bool) -> Result<admin::Status, Status> {
        let api = &self.api;
        let heard = match &api.habitat {
            Habitat::Files(_) => Heard::default(),
            Habitat::Cluster { replicas, .. } => replicas.ask().await,
        };
        if let Some(basis) = self.basis.as_ref().filter(|basis| !is_stirred && basis.heard == heard)
            && basis.viewer == api.habitat.viewer(&self.caller, basis.candidates.clone()).await?
        {
            return Ok(basis.status.clone());
        }
        let started = Instant::now();
        let (picture, viewer) = api.view(&self.caller, Focus::Everything).await?;
        let (proxies, namespace) =
            ([api.own_proxies(), heard.proxies.clone()].concat(), self.namespace.clone());
        let work = move || {
            let mut status = portico_insight::status(&picture, &proxies, &viewer, &namespace);
            status.waiting.extend(heard.gaps.iter().cloned());
            status.ready &= heard.gaps.is_empty();
            Basis { candidates: Viewer::candidates(&picture, &Focus::Everything), viewer, heard, status }
        };
        let basis = api.work(work).await?;
        self.pause = LEAST_PAUSE.max(started.elapsed() * REST);
        Ok(self.basis.insert(basis).status.clone())
    }
}

/// The lines of its problems, and the problems of the files themselves.
fn add_files(status: &mut admin::Status, manifests: &Manifests) {
    diagnostics::locate(manifests, status.problems.iter_mut().filter_map(|problem| problem.source.as_mut()));
    for problem in manifests.problems() {
        let mut told = portico_insight::problem(&problem.diagnostic, &Viewer::Everything);
        if let Some(location) = &problem.location {
            let source = told.source.get_or_insert_default();
            (source.file, source.line) = (Some(location.file.to_string()), Some(location.line));
        }
        status.ready &= !told.is_error();
        if !status
            .problems
            .iter()
            .any(|it| (&it.code, &it.message) == (&told.code, &told.message) && it.source == told.source)
        {
            status.problems.push(told);
        }
    }
    status.problems.sort_by_key(|problem| !problem.is_error());
}
