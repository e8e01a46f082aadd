//! An implementation, known only by its class, its processes and the commands that start and stop it.

use std::net::IpAddr;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use tokio::process::{Child, Command};

use crate::probe::eventually;
use crate::process::Processes;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Contender {
    pub(super) name: String,
    pub(super) class: String,
    /// Whether its Gateway also serves every host over HTTPS, as an IngressClass does.
    #[serde(default)]
    pub(super) https: bool,
    /// With it, the class is an IngressClass, and every route an Ingress.
    pub(super) ingress: Option<IngressClass>,
    /// Of the proxy. Without it, the one in the Gateway's status.
    pub(super) address: Option<IpAddr>,
    /// A shell command. Without `service`, it is the control plane itself, and stays in the foreground.
    start: String,
    service: Option<Service>,
    /// Matches the proxy's command line. Without it, the proxy is not measured apart.
    proxy_process: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct IngressClass {
    /// The class is made and deleted where a Gateway would be, and brings its proxy.
    pub(super) spec: Value,
    /// The proxy's, in the benchmark's namespace.
    pub(super) service: String,
    /// The spec of the class's parameters, which have its name.
    pub(super) parameters: Value,
}

/// A control plane that something else runs, such as a Deployment.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Service {
    stop: String,
    process: String,
}

pub(super) struct ControlPlane {
    pub(super) processes: Processes,
    /// When its process began, which leaves out the start of a pod.
    pub(super) started: Instant,
    child: Option<Child>,
}

impl Contender {
    pub(super) async fn start(&self) -> Result<ControlPlane> {
        let Some(service) = &self.service else {
            let started = Instant::now();
            let child = shell(&format!("exec {}", self.start)).kill_on_drop(true).spawn()?;
            let processes = Processes::one(child.id().context("the control plane has ended")?);
            return Ok(ControlPlane { processes, started, child: Some(child) });
        };
        let pattern = Regex::new(&service.process)?;
        run(&self.start).await?;
        let processes = eventually(async || Processes::matching(&pattern)).await?;
        Ok(ControlPlane { started: processes.started()?, processes, child: None })
    }

    /// A control plane in the foreground ends with its [`ControlPlane`].
    pub(super) async fn stop(&self) -> Result<()> {
        let Some(service) = &self.service else { return Ok(()) };
        run(&service.stop).await?;
        gone(&service.process).await
    }

    pub(super) fn proxy(&self) -> Result<Option<Processes>> {
        self.proxy_process.as_deref().map(|pattern| Processes::matching(&Regex::new(pattern)?)).transpose()
    }

    pub(super) async fn proxy_gone(&self) -> Result<()> {
        match &self.proxy_process {
            Some(pattern) => gone(pattern).await,
            None => Ok(()),
        }
    }
}

impl ControlPlane {
    pub(super) async fn stop(self, contender: &Contender) -> Result<()> {
        match self.child {
            Some(mut child) => Ok(child.kill().await?),
            None => contender.stop().await,
        }
    }

    /// Never returns while it runs.
    pub(super) async fn crash(processes: Processes) -> anyhow::Error {
        loop {
            if let Err(error) = processes.resident_mib() {
                return error.context("the control plane crashed");
            }
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    }
}

async fn gone(pattern: &str) -> Result<()> {
    let pattern = Regex::new(pattern)?;
    eventually(async || {
        ensure!(Processes::matching(&pattern).is_err(), "a process still matches `{pattern}`");
        Ok(())
    })
    .await
}

async fn run(line: &str) -> Result<()> {
    let status = shell(line).status().await?;
    ensure!(status.success(), "`{line}` ended with {status}");
    Ok(())
}

fn shell(line: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).stdin(Stdio::null()).stdout(Stdio::null());
    shell
}
