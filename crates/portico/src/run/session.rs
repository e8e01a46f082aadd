//! The loop of `run`. It has the main thread to itself, so reading files holds up no server.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use portico_api::status::Report;
use portico_api::{Diagnostic, ObjectId};
use portico_manifest::Manifests;
use portico_model::ProxyId;

use super::console::Console;
use super::curl::CurlLines;
use super::fleet::Fleet;
use super::ledger::Ledger;
use super::stand_in::StandIns;
use crate::admin::Admin;
use crate::api::FileQuestion;
use crate::coverage::Coverage;
use crate::engine::{Batch, Engine, Progress};

/// Envoy does not say when a listener opens, so it is tried this often while something waits for that.
const POLL_PERIOD: Duration = Duration::from_millis(10);

pub(super) enum Event {
    Edited,
    Progress(Progress),
    Question(FileQuestion),
    Stop,
}

pub(super) struct Session {
    manifests: Manifests,
    stand_ins: StandIns,
    engine: Engine,
    /// `None` with `--no-envoy`.
    fleet: Option<Fleet>,
    admin: Arc<Admin>,
    console: Console,
    ledger: Ledger,
    curl: CurlLines,
    proxies: BTreeSet<ProxyId>,
    settled: bool,
    /// Whether edits are being kept from the engine.
    holding: bool,
}

impl Session {
    pub(super) fn new(
        manifests: Manifests,
        stand_ins: StandIns,
        engine: Engine,
        fleet: Option<Fleet>,
        admin: Arc<Admin>,
        console: Console,
    ) -> Self {
        Self {
            manifests,
            stand_ins,
            engine,
            fleet,
            admin,
            console,
            ledger: Ledger::default(),
            curl: CurlLines::default(),
            proxies: BTreeSet::new(),
            settled: false,
            holding: false,
        }
    }

    /// Returns once told to stop, and with every Envoy gone.
    pub(super) fn run(mut self, events: &Receiver<Event>) -> anyhow::Result<()> {
        self.ledger.update_from_reader(&self.manifests, self.console);
        self.stand_ins.record(self.manifests.objects().cloned(), []);
        self.engine.apply(self.stand_ins.batch(&self.manifests));
        let outcome = self.serve(events);
        if let Some(fleet) = self.fleet {
            fleet.stop();
        }
        outcome
    }

    fn serve(&mut self, events: &Receiver<Event>) -> anyhow::Result<()> {
        loop {
            let first =
                if self.has_news() { events.recv_timeout(POLL_PERIOD).ok() } else { Some(events.recv()?) };
            let mut edited = false;
            for event in first.into_iter().chain(events.try_iter()) {
                match event {
                    Event::Edited => edited = true,
                    Event::Progress(progress) => self.take_progress(progress),
                    Event::Question(question) => question(&self.manifests),
                    Event::Stop => return Ok(()),
                }
            }
            if edited {
                self.reload();
            }
            if self.has_news() && self.fleet.as_ref().is_none_or(Fleet::is_serving) {
                self.announce()?;
            }
        }
    }

    fn reload(&mut self) {
        let reload = self.manifests.reload();
        self.stand_ins.record(reload.put, reload.removed);
        let was_holding = std::mem::replace(&mut self.holding, self.manifests.hides_guard());
        let batch = if self.holding { Batch::default() } else { self.stand_ins.batch(&self.manifests) };
        if !batch.is_empty() {
            self.curl.reconsider(batch.put.iter().map(|object| object.id()).chain(&batch.removed));
            self.engine.apply(batch);
        }

        self.ledger.update_from_reader(&self.manifests, self.console);
        match (was_holding, self.holding) {
            (false, true) => self.console.error(
                "holding the last config: text that cannot be read may hold a policy, and its routes would be open",
            ),
            (true, false) => self.console.say("Following edits again"),
            _ => {}
        }
    }

    fn take_progress(&mut self, Progress { reports, proxies_added, proxies_removed, settled, .. }: Progress) {
        self.settled = settled;
        if let Some(fleet) = &mut self.fleet {
            fleet.update(&proxies_added, &proxies_removed);
        }
        self.proxies.extend(proxies_added);
        for proxy in proxies_removed {
            self.console.say(&format!("Gateway {proxy} is gone"));
            self.proxies.remove(&proxy);
        }

        self.curl.reconsider(reports.iter().map(|(id, _)| id));
        let told = reports.into_iter().map(|(id, report)| {
            let diagnostics = worth_telling(&id, report.as_deref(), &self.stand_ins);
            (id, diagnostics)
        });
        self.ledger.update_from_compiler(told, &self.manifests, self.console);
    }

    /// Whether there is something to announce as soon as the Envoys have caught up.
    fn has_news(&self) -> bool {
        self.settled && (!self.admin.is_ready() || self.curl.is_stale())
    }

    fn announce(&mut self) -> anyhow::Result<()> {
        if !self.admin.is_ready() {
            self.admin.set_ready();
            let passed_over = self.engine.inspect(|pipeline| pipeline.compiler().passed_over())?;
            Coverage::new(&self.manifests, &passed_over)
                .passed_over()
                .for_each(|line| self.console.say(&line));
            if self.proxies.is_empty() {
                self.console
                    .note("the input has no Ingress and no Gateway of Portico's to serve; waiting for edits");
            }
        }
        if let Some(fleet) = &mut self.fleet {
            fleet.newly_listening().iter().for_each(|line| self.console.say(line));
        }
        let proxies = self.proxies.clone();
        let hosts = self.engine.inspect(move |pipeline| {
            let hosts = proxies.iter().flat_map(|proxy| pipeline.hosts(proxy));
            hosts.map(|(address, host)| (address, host.clone())).collect::<Vec<_>>()
        })?;
        self.curl.fresh(&hosts).iter().for_each(|lines| self.console.say(lines));
        Ok(())
    }
}

/// The user can do nothing about a warning on an object that they did not write.
fn worth_telling(id: &ObjectId, report: Option<&Report>, stand_ins: &StandIns) -> BTreeSet<Diagnostic> {
    let diagnostics = report.into_iter().flat_map(|report| &report.diagnostics);
    // A class's report is also about its ConfigMap.
    let is_written = |it: &Diagnostic| {
        [Some(id), it.object.as_ref()].into_iter().flatten().any(|id| !stand_ins.invented(id))
    };
    diagnostics.filter(|diagnostic| diagnostic.is_error() || is_written(diagnostic)).cloned().collect()
}
