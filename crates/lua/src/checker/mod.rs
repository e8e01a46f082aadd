//! The parent's side: hands scripts to sandbox processes and remembers their verdicts.

mod cache;
mod child;
mod pool;
mod queue;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};

use portico_model::{Finding, ScriptCheck, ValidationMode, Verdict};

pub use self::child::SandboxCommand;
use self::child::{Child, Failure};
use self::pool::Pool;
use crate::exchange::{Playback, Rehearsal};
use crate::finding::{self, refusal};
use crate::grants::Grants;
use crate::limits;
use crate::protocol::{Answer, Job, Lane, Request};

/// Checks scripts in the background. While there is nothing to check it has no thread and no process.
///
/// Dropping it abandons what is unfinished and ends its processes.
pub struct Checker {
    pool: Arc<Pool>,
}

impl Checker {
    /// `on_verdict` must not block. It is called from any thread, and from within [`submit`](Self::submit)
    /// when the verdict is already known.
    pub fn new(
        command: SandboxCommand,
        on_verdict: impl Fn(ScriptCheck, Verdict) + Send + Sync + 'static,
    ) -> Self {
        Self { pool: Pool::new(command, Box::new(on_verdict)) }
    }

    /// Leads to one call of `on_verdict`, unless cancelled. Owners, such as namespaces, take turns.
    pub fn submit(&self, owner: &str, check: ScriptCheck) {
        if check.rules.mode == ValidationMode::Disabled {
            (self.pool.on_verdict)(check, Verdict::default());
        } else if let Err(finding) = check_size(&check) {
            (self.pool.on_verdict)(check, refusal(finding));
        } else {
            self.pool.submit(owner.into(), check);
        }
    }

    /// Withdraws every submission of `check` that has no verdict yet, and stops it if it is running.
    pub fn cancel(&self, check: &ScriptCheck) {
        self.pool.cancel(check);
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        self.pool.close();
    }
}

/// Blocks until every check has its verdict, and returns them in the same order.
pub fn check_all(command: SandboxCommand, checks: Vec<ScriptCheck>) -> Vec<Verdict> {
    let (sender, receiver) = mpsc::channel();
    let checker = Checker::new(command, move |check, verdict| drop(sender.send((check, verdict))));
    for check in &checks {
        checker.submit("", check.clone());
    }
    let verdicts: HashMap<_, _> = receiver.iter().take(checks.len()).collect();
    checks.into_iter().map(|check| verdicts[&check].clone()).collect()
}

/// Plays exchanges through one instance of a script, as a worker of Envoy would under `Strict`, and blocks
/// until that is done. Fails if the script cannot load or breaks a limit, or if the sandbox fails.
pub fn rehearse(command: SandboxCommand, rehearsal: Rehearsal) -> Result<Playback, Finding> {
    check_size(&rehearsal.check)?;
    let grants = Grants::read(&rehearsal.check);
    let request = Request { job: Job::Rehearse(rehearsal), grants, lane: Lane::Slow };
    let reply = Child::start(&command).and_then(|mut child| child.ask(request, &AtomicBool::new(false)));
    match reply.map_err(finding::sandbox_failed)?.answer {
        Some(Answer::Playback(playback)) => Ok(playback),
        Some(Answer::Verdict(mut verdict)) if !verdict.is_accepted() => Err(verdict.errors.swap_remove(0)),
        _ => Err(finding::sandbox_failed(Failure::Mismatched)),
    }
}

fn check_size(check: &ScriptCheck) -> Result<(), Finding> {
    let size = check.program.sources().map(|(_, text)| text.len()).sum();
    if size > limits::SOURCE_BYTES { Err(finding::too_large(size)) } else { Ok(()) }
}
