//! The driver behind `cargo xtask bench cluster`, `files` and `proxies`, which hand it a plan as JSON.
//! docs/benchmarks.md has the method.
//!
//! - `cluster` runs the workloads on a cluster, for any implementation.
//! - `local` runs those that need no cluster, through `portico run`.
//! - `objects` are the routes and Services, `backend` answers for them, and `probe` sends them requests.
//! - `load` keeps up traffic and endpoint churn, and `process` reads what another process costs.
//! - `report` turns samples into tables and plots.

mod backend;
mod cluster;
mod load;
mod local;
mod objects;
mod probe;
mod process;
mod report;

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Plan {
    Cluster(cluster::Plan),
    Files(local::files::Plan),
    Proxies(local::proxies::Plan),
}

#[tokio::main]
async fn main() -> Result<()> {
    let plan = std::env::args().nth(1).context("run this through `cargo xtask bench`")?;
    match serde_json::from_str(&plan).context("cannot read the plan")? {
        Plan::Cluster(plan) => cluster::run(plan).await,
        Plan::Files(plan) => local::files::run(plan).await,
        Plan::Proxies(plan) => local::proxies::run(plan).await,
    }
}
