//! Every test goes through the real sandbox process.

mod cases;
mod checker;
mod editions;
#[cfg(target_os = "linux")]
mod process;
mod programs;
mod rehearsals;
mod search;
mod surroundings;
mod verdicts;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portico_lua::{Checker, SandboxCommand};
use portico_model::{ScriptCheck, ValidationMode, Verdict};
use tempfile::TempDir;

const SANDBOX: &str = env!("CARGO_BIN_EXE_portico-lua-sandbox");
const PATIENCE: Duration = Duration::from_secs(120);

const GOOD: &str = "function envoy_on_request(handle) end";
const ENDLESS: &str = "function envoy_on_request(handle) while true do end end";
/// Stays in one C call until its CPU time is up.
const STUCK: &str = "('a'):rep(200):find(('.-'):rep(20) .. 'b')";

fn sandbox() -> SandboxCommand {
    SandboxCommand { program: SANDBOX.into(), args: Vec::new() }
}

fn strict(source: &str) -> ScriptCheck {
    ScriptCheck { program: source.into(), ..ScriptCheck::default() }
}

fn in_mode(mode: ValidationMode, source: &str) -> ScriptCheck {
    ScriptCheck { rules: Arc::new(mode.into()), ..strict(source) }
}

fn codes(verdict: &Verdict) -> Vec<&str> {
    verdict.errors.iter().map(|finding| finding.code.as_str()).collect()
}

fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A checker whose sandboxes start through a shell script, which notes their process ids.
struct Rig {
    checker: Checker,
    verdicts: Receiver<(ScriptCheck, Verdict)>,
    folder: TempDir,
}

impl Rig {
    fn new() -> Self {
        Self::with_prelude("")
    }

    /// `prelude` runs in the rig's folder before each sandbox.
    fn with_prelude(prelude: &str) -> Self {
        let folder = TempDir::new().expect("a folder");
        let script = format!("cd \"$1\"; echo $$ >> pids; {prelude}\nexec \"$0\"");
        let args = vec!["-c".into(), script.into(), SANDBOX.into(), folder.path().into()];
        let (sender, verdicts) = mpsc::channel();
        let command = SandboxCommand { program: "/bin/sh".into(), args };
        let checker = Checker::new(command, move |check, verdict| drop(sender.send((check, verdict))));
        Self { checker, verdicts, folder }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn pids(&self) -> Vec<i32> {
        let pids = fs::read_to_string(self.file("pids")).unwrap_or_default();
        pids.lines().map(|pid| pid.parse().expect("a process id")).collect()
    }

    fn next(&self) -> (ScriptCheck, Verdict) {
        self.verdicts.recv_timeout(PATIENCE).expect("a verdict")
    }

    fn check(&self, check: ScriptCheck) -> Verdict {
        self.checker.submit("team", check);
        self.next().1
    }
}
