//! Ties a child's life to this process's.
//!
//! A shell leads the child's process group and waits on a pipe that only this process can write to.
//! The kernel closes the pipe when this process ends, even by SIGKILL, and the shell then kills the
//! group. Unlike Linux's parent-death signal, this works on any Unix, does not depend on which thread
//! spawned the child, and reaches an Envoy that a wrapper script has started.

use std::io;
use std::process::Stdio;

use tokio::process::{Child, Command};

/// Dropping it kills the group too, but without waiting.
pub(crate) struct Tether(Child);

impl Tether {
    /// In a group of its own, the child also misses the terminal's Ctrl-C, and so is not taken for
    /// having crashed.
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let shell = Command::new("/bin/sh")
            .args(["-c", "read _; kill -s KILL 0", "portico-tether"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = shell.id().and_then(|id| id.try_into().ok()).ok_or(io::ErrorKind::NotFound)?;
        let child = command.process_group(group).spawn()?;
        Ok((Self(shell), child))
    }

    /// Kills the group.
    pub(crate) async fn cut(mut self) {
        // Waiting closes the pipe first.
        self.0.wait().await.ok();
    }
}
