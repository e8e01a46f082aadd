//! The thread that owns the pipeline.

use std::collections::HashSet;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use portico_lua::Checker;
use portico_model::{Guard, ProxyId, ScriptCheck};
use portico_pipeline::Pipeline;

use super::metrics::Metrics;
use super::publisher::Publisher;
use super::rejections::Rejections;
use super::{Message, Progress};
use crate::host;

/// Often enough to notice that a certificate has expired.
const CLOCK_PERIOD: Duration = Duration::from_secs(3600);

pub(super) struct Driver {
    pipeline: Pipeline,
    checker: Checker,
    awaited: HashSet<ScriptCheck>,
    publisher: Publisher,
    rejections: Rejections,
    metrics: Metrics,
    clock_due: Instant,
}

impl Driver {
    pub(super) fn new(
        pipeline: Pipeline,
        checker: Checker,
        publisher: Publisher,
        rejections: Rejections,
        metrics: Metrics,
    ) -> Self {
        let (awaited, clock_due) = (HashSet::new(), Instant::now());
        Self { pipeline, checker, awaited, publisher, rejections, metrics, clock_due }
    }

    pub(super) fn run(mut self, inbox: &Receiver<Message>, on_progress: impl Fn(Progress)) {
        let mut first = inbox.recv().ok();
        loop {
            // A timer alone is a reason to compile, and a question alone is not.
            let mut changed = first.is_none();
            let mut questions = Vec::new();
            for message in first.into_iter().chain(inbox.try_iter()) {
                changed |= !matches!(message, Message::Inspect(_));
                match message {
                    Message::Batch(batch) => {
                        let compiler = self.pipeline.compiler_mut();
                        batch.removed.iter().for_each(|id| compiler.remove(id));
                        batch.put.into_iter().for_each(|object| compiler.put(object));
                    }
                    Message::Verdict(check, verdict) => {
                        self.awaited.remove(&check);
                        self.metrics.record_verdict(&verdict);
                        self.pipeline.compiler_mut().set_verdict(check, verdict);
                    }
                    Message::Rejections(message) => self.rejections.handle(message, &mut self.pipeline),
                    Message::Inspect(question) => questions.push(question),
                    Message::Stop => return,
                }
            }
            if changed {
                on_progress(self.pass());
            }
            questions.into_iter().for_each(|question| question(&self.pipeline));

            let due = self.publisher.deadline().map_or(self.clock_due, |due| due.min(self.clock_due));
            first = inbox.recv_timeout(due.saturating_duration_since(Instant::now())).ok();
        }
    }

    fn pass(&mut self) -> Progress {
        let started = Instant::now();
        if started >= self.clock_due {
            self.pipeline.compiler_mut().set_time(host::unix_seconds());
            self.clock_due = started + CLOCK_PERIOD;
        }
        let output = self.pipeline.run();
        self.metrics.record_compile(started.elapsed());
        tracing::debug!(elapsed = ?started.elapsed(), steps = ?output.steps_run, "compiled");

        for check in &output.checks_dropped {
            self.awaited.remove(check);
            self.checker.cancel(check);
        }
        for (namespace, check) in output.checks_wanted {
            self.awaited.insert(check.clone());
            self.checker.submit(&namespace, check);
        }

        let settled = self.awaited.is_empty();
        let (proxies_added, proxies_removed) = self.publisher.update(output.updates);
        self.publisher.release(|proxy| settled || !has_closed_rule(&self.pipeline, proxy));
        Progress { reports: output.reports, proxies_added, proxies_removed, settled }
    }
}

/// A rule whose script has no verdict is closed, so a proxy without closed rules waits for none.
fn has_closed_rule(pipeline: &Pipeline, proxy: &ProxyId) -> bool {
    let mut guards = pipeline.hosts(proxy).flat_map(|(_, host)| &host.rules).flat_map(|rule| &rule.guards);
    guards.any(|guard| matches!(guard, Guard::Closed(_)))
}
