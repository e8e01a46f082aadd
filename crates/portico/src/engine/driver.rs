//! The thread that owns the pipeline.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use portico_lua::Checker;
use portico_pipeline::Pipeline;

use super::metrics::Metrics;
use super::publisher::Publisher;
use super::rejections::Rejections;
use super::scripts::Scripts;
use super::{Message, Progress};
use crate::host;

/// Often enough to notice that a certificate has expired.
const CLOCK_PERIOD: Duration = Duration::from_secs(3600);

pub(super) struct Driver {
    pipeline: Pipeline,
    scripts: Scripts,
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
        Self {
            pipeline,
            scripts: Scripts::new(checker),
            publisher,
            rejections,
            metrics,
            clock_due: Instant::now(),
        }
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
                        self.metrics.record_verdict(&verdict);
                        self.scripts.answered(&check, &verdict);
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

            let deadlines = [self.publisher.deadline(), self.scripts.deadline()];
            let due = deadlines.into_iter().flatten().fold(self.clock_due, Instant::min);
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

        self.scripts.update(output.checks_wanted, &output.checks_dropped);
        let settled = self.scripts.are_settled();
        let (proxies_added, proxies_removed) = self.publisher.update(output.updates);
        self.publisher.release(|proxy| !self.pipeline.compiler().awaits_verdicts(proxy));
        Progress { reports: output.reports, proxies_added, proxies_removed, settled }
    }
}
