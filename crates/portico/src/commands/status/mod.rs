//! `portico status`.

mod tree;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use portico_admin::{Problem, Status, StatusRequest};
use tokio::time::{sleep, timeout};
use tonic::Code;

use super::explain::Format;
use crate::host;
use crate::output::{self, Style};
use crate::remote::{self, Admin, RemoteArgs};

/// What was applied just before may not have reached Portico yet.
const STEADY_FOR: Duration = Duration::from_millis(1500);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(Args)]
pub(crate) struct StatusArgs {
    /// Leave out the routes, policies and problems of other namespaces
    #[arg(short, long, value_name = "NAMESPACE")]
    namespace: Option<String>,

    /// Print it again whenever it changes; JSON is then one line each time
    #[arg(short, long, conflicts_with = "wait")]
    watch: bool,

    /// Wait until there is no error, and every proxy holds the current config
    #[arg(long)]
    wait: bool,

    /// How long --wait waits
    #[arg(long, default_value_t = 120, value_name = "SECONDS", requires = "wait")]
    timeout: u64,

    /// How to write it
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    remote: RemoteArgs,
}

pub(crate) fn run(args: &StatusArgs) -> anyhow::Result<ExitCode> {
    host::block_on(async {
        let request = StatusRequest { namespace: args.namespace.clone().unwrap_or_default() };
        let mut feed =
            Feed { admin: args.remote.connect().await?.admin, request, stream: None, is_patient: args.wait };
        let (status, is_fine) = if args.wait {
            wait(&mut feed, Duration::from_secs(args.timeout)).await?
        } else {
            let status = feed.next().await?;
            let is_fine = !status.problems.iter().any(Problem::is_error);
            (status, is_fine)
        };
        args.print(&status)?;
        feed.is_patient = true;
        while args.watch && !output::is_closed() {
            args.print(&feed.next().await?)?;
        }
        Ok(if is_fine { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}

impl StatusArgs {
    fn print(&self, status: &Status) -> anyhow::Result<()> {
        output::print(|out| match (self.format, self.watch) {
            (Format::Json, false) => output::json(out, status),
            (Format::Json, true) => writeln!(out, "{}", serde_json::to_string(status)?),
            (Format::Text, is_repeated) => {
                let is_screen = io::stdout().is_terminal();
                write!(out, "{}", if is_repeated && is_screen { CLEAR_SCREEN } else { "" })?;
                tree::draw(out, status, Style::of_stdout())?;
                write!(out, "{}", if is_repeated && !is_screen { "\n" } else { "" })
            }
        })
    }
}

/// The last status, and whether it came to be ready.
async fn wait(feed: &mut Feed, limit: Duration) -> anyhow::Result<(Status, bool)> {
    let mut last = None;
    let settling = async {
        loop {
            while !last.insert(feed.next().await?).ready {}
            let lapse = async {
                while last.insert(feed.next().await?).ready {}
                anyhow::Ok(())
            };
            match timeout(STEADY_FOR, lapse).await {
                Ok(outcome) => outcome?,
                Err(_) => return anyhow::Ok(()),
            }
        }
    };
    let is_ready = timeout(limit, settling).await.ok().transpose()?.is_some();
    let status =
        last.ok_or_else(|| anyhow::anyhow!("Portico has not answered in {} seconds", limit.as_secs()))?;
    // The time may run out while it is ready, and only not yet steady.
    let is_ready = is_ready || status.ready;
    if !is_ready {
        output::eprint(|out| writeln!(out, "error: not ready after {} seconds", limit.as_secs()));
    }
    Ok((status, is_ready))
}

struct Feed {
    admin: Admin,
    request: StatusRequest,
    stream: Option<tonic::Streaming<Status>>,
    /// Whether to outlast a Portico that is down.
    is_patient: bool,
}

impl Feed {
    async fn next(&mut self) -> anyhow::Result<Status> {
        let mut has_complained = false;
        loop {
            match self.receive().await {
                Ok(Some(status)) => return Ok(status),
                Ok(None) => {}
                Err(error)
                    if !self.is_patient
                        || matches!(error.code(), Code::Unauthenticated | Code::PermissionDenied) =>
                {
                    return Err(remote::failure(error));
                }
                Err(error) => {
                    if !std::mem::replace(&mut has_complained, true) {
                        output::eprint(|out| writeln!(out, "note: {}; trying again", remote::failure(error)));
                    }
                    sleep(RETRY_PAUSE).await;
                }
            }
            self.stream = None;
        }
    }

    async fn receive(&mut self) -> tonic::Result<Option<Status>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => none.insert(self.admin.watch_status(self.request.clone()).await?.into_inner()),
        };
        stream.message().await
    }
}
