//! One sandbox process, seen from outside.

use std::ffi::OsString;
use std::io::{self, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{self, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crate::protocol::{self, GREETING, Lane, Reply, Request};

/// How to start a process that calls [`serve`](crate::serve).
#[derive(Clone, Debug)]
pub struct SandboxCommand {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("cannot start the sandbox `{}`: {cause}", program.display())]
    Start { program: PathBuf, cause: io::Error },
    #[error("the sandbox ended without an answer ({0})")]
    Ended(ExitStatus),
    #[error("the sandbox's answer is unreadable: {0}")]
    Garbled(io::Error),
    #[error("the sandbox answers another question")]
    Mismatched,
    #[error("the sandbox does not answer")]
    Silent,
    #[error("the verdict is no longer wanted")]
    Abandoned,
}

impl Failure {
    /// Whether the cause lies outside both the sandbox and the script, and may pass.
    pub(super) fn is_transient(&self) -> bool {
        match self {
            Self::Start { cause, .. } => {
                matches!(cause.raw_os_error(), Some(libc::EAGAIN | libc::ENOMEM | libc::EMFILE))
            }
            Self::Ended(status) => {
                matches!(status.signal(), Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP))
            }
            Self::Garbled(_) | Self::Mismatched | Self::Silent | Self::Abandoned => false,
        }
    }
}

const TICK: Duration = Duration::from_millis(20);

/// The sandbox keeps its own limits, so this only catches one that is frozen. It is counted in ticks and
/// not by the clock, because the whole machine may have been asleep.
fn patience_in_ticks(lane: Lane) -> u32 {
    match lane {
        Lane::Quick => 250,
        Lane::Slow => 6000,
    }
}

/// Dropping it kills the process.
pub(super) struct Child {
    process: process::Child,
    requests: Sender<Request>,
    replies: Receiver<io::Result<Reply>>,
}

impl Child {
    pub(super) fn start(command: &SandboxCommand) -> Result<Self, Failure> {
        Self::spawn(command).map_err(|cause| Failure::Start { program: command.program.clone(), cause })
    }

    fn spawn(command: &SandboxCommand) -> io::Result<Self> {
        let process = Command::new(&command.program)
            .args(&command.args)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            // Ctrl-C is for the parent. The child ends when its input closes.
            .process_group(0)
            .spawn()?;
        let (requests, to_send) = mpsc::channel();
        let (received, replies) = mpsc::channel();
        let mut child = Self { process, requests, replies };
        let pipes = child.process.stdin.take().zip(child.process.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        // Pipes have no timeouts, so a thread of their own blocks on them.
        thread::Builder::new().name("lua-pipes".into()).spawn(move || {
            if let Err(error) = converse(input, output, &to_send, &received) {
                let _ = received.send(Err(error));
            }
        })?;
        Ok(child)
    }

    pub(super) fn ask(&mut self, request: Request, abandoned: &AtomicBool) -> Result<Reply, Failure> {
        let patience = patience_in_ticks(request.lane);
        // If the conversation is over, the reason is waiting among the replies.
        let _ = self.requests.send(request);
        for _ in 0..patience {
            match self.replies.recv_timeout(TICK) {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    return Err(Failure::Garbled(error));
                }
                Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.end().map_or_else(Failure::Garbled, Failure::Ended));
                }
                Err(_) if abandoned.load(Ordering::Relaxed) => return Err(Failure::Abandoned),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Err(Failure::Silent)
    }

    fn end(&mut self) -> io::Result<ExitStatus> {
        // A process that is already on its way out keeps its own status.
        let _ = self.process.kill();
        self.process.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn converse(
    mut input: ChildStdin,
    output: ChildStdout,
    requests: &Receiver<Request>,
    replies: &Sender<io::Result<Reply>>,
) -> io::Result<()> {
    let mut output = BufReader::new(output);
    let greeting: String = protocol::receive(&mut output)?;
    if greeting != GREETING {
        let message = format!("expected `{GREETING}`, got `{greeting}`");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    for request in requests {
        protocol::send(&mut input, &request)?;
        let _ = replies.send(Ok(protocol::receive(&mut output)?));
    }
    Ok(())
}
