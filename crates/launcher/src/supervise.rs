//! Keeps an Envoy running.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::process::Command;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::log::{self, Log};
use crate::tether::Tether;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// An Envoy that ran this long was healthy, so its successor starts promptly.
const HEALTHY_AFTER: Duration = Duration::from_secs(10);

/// What to run.
pub struct Launch {
    /// What the log calls it.
    pub gateway: String,
    pub binary: PathBuf,
    /// Passed as an argument, which leaves no file to clean up, so it must hold no secret.
    pub bootstrap: serde_json::Value,
}

/// An Envoy that is started again whenever it dies, until this is stopped or dropped.
pub struct Envoy {
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Envoy {
    /// Needs a Tokio runtime.
    pub fn start(launch: Launch) -> Self {
        let (stop, stopped) = oneshot::channel();
        Self { stop, task: tokio::spawn(launch.supervise(stopped)) }
    }

    /// Returns once the process is gone.
    pub async fn stop(self) {
        drop(self.stop);
        self.task.await.ok();
    }
}

impl Launch {
    async fn supervise(self, mut stopped: oneshot::Receiver<()>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let started = Instant::now();
            let fate = match self.run_once(&mut stopped).await {
                Ok(Some(fate)) => fate,
                Ok(None) => return,
                Err(error) => format!("could not be run from {}: {error}", self.binary.display()),
            };
            if started.elapsed() > HEALTHY_AFTER {
                pause = FIRST_PAUSE;
            }
            tracing::warn!(gateway = %self.gateway, "Envoy {fate}; restarting it in {pause:?}");
            if tokio::time::timeout(pause, &mut stopped).await.is_ok() {
                return;
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// How the process ended, or `None` if it was told to.
    async fn run_once(&self, stopped: &mut oneshot::Receiver<()>) -> io::Result<Option<String>> {
        let (tether, mut child) = Tether::spawn(&mut self.command())?;
        let log = Log { gateway: self.gateway.clone(), pid: child.id() };
        let forwarding = tokio::spawn(log.forward(child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?));
        let status = tokio::select! {
            status = child.wait() => Some(status?),
            _ = stopped => None,
        };
        tether.cut().await;
        let Some(status) = status else { return child.kill().await.map(|()| None) };
        Ok(Some(match forwarding.await? {
            Some(complaint) => format!("ended with {status} after saying: {complaint}"),
            None => format!("ended with {status}"),
        }))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(["--config-yaml", &self.bootstrap.to_string()])
            // Hot restart shares memory under an id that every other Envoy on the machine would clash with.
            .arg("--disable-hot-restart")
            .args(log::arguments())
            .stdin(Stdio::null())
            .stderr(Stdio::piped());
        command
    }
}
