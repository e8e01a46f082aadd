//! The parent's side: hands scripts to sandbox processes and remembers their verdicts.

mod cache;
mod child;
mod pool;
mod queue;

use std::collections::HashMap;
use std::sync::{Arc, mpsc};

use portico_model::{ScriptCheck, ValidationMode, Verdict};

pub use self::child::SandboxCommand;
use self::pool::Pool;
use crate::finding::{self, refusal};
use crate::limits;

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
        let size = check.program.sources().map(|(_, text)| text.len()).sum();
        if check.rules.mode == ValidationMode::Disabled {
            (self.pool.on_verdict)(check, Verdict::default());
        } else if size > limits::SOURCE_BYTES {
            (self.pool.on_verdict)(check, refusal(finding::too_large(size)));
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
