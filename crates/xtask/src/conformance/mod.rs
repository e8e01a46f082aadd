//! `cargo xtask conformance`: Gateway API's conformance suite, on the local cluster.
//!
//! - `suite` builds it from conformance/, and knows its tests and images.
//! - `tally` judges a run by Go's line for each test.

mod suite;
mod tally;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cluster::{Binary, Cluster};
use crate::process::Run;
use crate::workspace;
use suite::{Release, Suite};
use tally::Tally;

/// The Go test whose subtests are the suite's tests.
const GO_TEST: &str = "TestConformance";
const CLASS: &str = "portico";
/// In the range that node.sh gives to Services that ask for an address.
const USABLE_ADDRESS: &str = "10.97.0.10";
/// Reserved for documentation. The suite never dials it.
const UNUSABLE_ADDRESS: &str = "192.0.2.1";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Runs only these tests, such as HTTPRouteMatching
    #[arg(value_name = "TEST")]
    tests: Vec<String>,
    /// Runs only the profiles' core tests
    #[arg(long, conflicts_with = "tests")]
    core: bool,
    /// Writes the suite's report under conformance/reports
    #[arg(long, conflicts_with_all = ["tests", "core"])]
    report: bool,
    /// The release of the suite, and of Gateway API's CRDs
    #[arg(long, value_enum, default_value_t)]
    suite: Release,
    /// How many of the parallel tests run at once. They mostly wait, so this may exceed the cores
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u16).range(1..))]
    parallel: u16,
    /// Sets `routeShards` for the class
    #[arg(long, value_name = "N", conflicts_with = "report")]
    route_shards: Option<u8>,
    /// Uses the running cluster, and keeps it
    #[arg(long)]
    reuse: bool,
    #[command(flatten)]
    binary: Binary,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let suite = Suite::build(self.suite)?;
        let due = self.due(&suite)?;
        let cluster = self.prepare(&suite)?;

        let mut tally = Tally::new(&due);
        let status = follow(&mut self.command(&cluster, &suite, &due)?, &mut tally)?;
        let succeeded = status.success() && tally.failures().next().is_none();
        if !succeeded {
            cluster.show_state();
        }
        drop(cluster);
        println!("{tally}");
        ensure!(succeeded, "the suite did not pass ({status})");
        Ok(())
    }

    /// The tests that must pass.
    fn due(&self, suite: &Suite) -> Result<Vec<String>> {
        let known = suite.tests(self.core)?;
        for test in &self.tests {
            ensure!(known.contains(test), "the suite has no test `{test}`; it has {}", known.join(", "));
        }
        Ok(if self.tests.is_empty() { known } else { self.tests.clone() })
    }

    fn prepare(&self, suite: &Suite) -> Result<Cluster> {
        let portico = self.binary.get()?;
        let crds = suite.module().crds("experimental")?;
        let cluster = if self.reuse { Cluster::running()? } else { Cluster::start_with(&crds)? };
        if self.reuse {
            clear_last_run(&cluster)?;
            cluster.install_crds(&crds)?;
        }
        suite.load_images(&cluster)?;
        let more = tempfile::NamedTempFile::new()?;
        let shards =
            self.route_shards.map(|count| format!("gatewayClass: {{envoyProxy: {{routeShards: {count}}}}}"));
        std::fs::write(&more, shards.unwrap_or_default())?;
        cluster.install_portico_with(
            &portico,
            &[&workspace::root().join("conformance/values.yaml"), more.path()],
        )?;

        // The suite reads the features once, before it waits for anything.
        let features = "--for=jsonpath={.status.supportedFeatures[0].name}";
        let wait = ["wait", "gatewayclass", CLASS, features, "--timeout=2m"];
        cluster.command("kubectl").args(wait).read().context("the class lists no features")?;
        Ok(cluster)
    }

    fn command(&self, cluster: &Cluster, suite: &Suite, due: &[String]) -> Result<Command> {
        let mut command = cluster.command(suite.program());
        command.args(["-test.v", "-test.timeout=60m", "-test.parallel", &self.parallel.to_string()]);
        command.args(["-gateway-class", CLASS]);
        command.args(["-usable-address", USABLE_ADDRESS, "-unusable-address", UNUSABLE_ADDRESS]);
        if self.core || !self.tests.is_empty() {
            command.arg(format!("-test.run=^{GO_TEST}$/^({})$", due.join("|")));
        }
        if self.report {
            let version = concat!("v", env!("CARGO_PKG_VERSION"));
            let folder =
                workspace::root().join("conformance/reports").join(suite.module().gateway_api_version()?);
            fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            // Named as upstream names reports: channel, version, mode.
            command
                .arg("-report-output")
                .arg(folder.join(format!("experimental-{version}-default-report.yaml")));
            command.args(["-project", "portico", "-version", version]);
            // The suite refuses to leave these empty.
            command.args(["-organization", "none", "-url", "none", "-contact", "none"]);
        }
        Ok(command)
    }
}

/// The suite does not wait for its namespaces to go, and cannot start while they are there.
fn clear_last_run(cluster: &Cluster) -> Result<()> {
    for choice in ["--selector=gateway-conformance", "--field-selector=status.phase=Terminating"] {
        cluster.command("kubectl").args(["delete", "namespaces", choice, "--timeout=5m"]).read()?;
    }
    Ok(())
}

/// Runs the suite, and prints its output as it comes.
fn follow(command: &mut Command, tally: &mut Tally) -> Result<ExitStatus> {
    let mut suite = command.stdout(Stdio::piped()).spawn().context("cannot start the suite")?;
    for line in BufReader::new(suite.stdout.take().context("the suite has no output")?).split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        println!("{line}");
        tally.read(&line);
    }
    Ok(suite.wait()?)
}
