//! The benchmark on a cluster: at each size the floor, then each contender in turn on the same objects.
//!
//! - `stage` writes the objects, and `watch` sees what becomes of the routes.
//! - `contender` starts and stops an implementation, and finds its processes.
//! - `trial` holds the workloads.

mod contender;
mod stage;
mod trial;
mod watch;

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::objects::{self, Shape};
use crate::report::{Metric, Report, milliseconds};
use contender::Contender;
use stage::Stage;

const FLOOR: &str = "Floor";
/// As between a contender's changes, so that the API server is as cold for the floor as for them.
const REST: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Plan {
    /// Ascending.
    sizes: Vec<usize>,
    samples: usize,
    shape: Shape,
    /// Where the backends listen.
    node: IpAddr,
    contenders: Vec<Contender>,
    output: PathBuf,
}

pub(crate) async fn run(plan: Plan) -> Result<()> {
    let mut report = Report::new(&plan.output)?;
    for contender in &plan.contenders {
        contender.stop().await?;
    }
    let mut stage = Stage::new(plan.node, plan.shape).await?;
    let mut failed = Vec::new();
    for &size in &plan.sizes {
        eprintln!("{size} routes: the floor");
        stage.prepare_for(None).await?;
        stage.grow_services(size + trial::spare_services(plan.samples)).await?;
        stage.grow_routes(size).await?;
        let samples = floor(&stage, size, plan.samples).await?;
        report.row(FLOOR, size).add(Metric::CREATE_TO_TRAFFIC, samples);

        for contender in &plan.contenders {
            stage.prepare_for(Some(contender)).await?;
            stage.grow_routes(size).await?;
            let row = report.row(&contender.name, size);
            if let Err(error) = trial::run(&stage, contender, size, plan.samples, row).await {
                eprintln!("error: {} at {size} routes: {error:#}", contender.name);
                failed.push(format!("{} at {size} routes", contender.name));
            }
            contender.stop().await?;
            stage.clear().await?;
            report.save()?;
        }
    }
    print!("{}", report.tables());
    ensure!(failed.is_empty(), "not every workload ran for {}", failed.join(", "));
    Ok(())
}

/// From sending a new route until a watcher has it, with no control plane running.
async fn floor(stage: &Stage, size: usize, samples: usize) -> Result<Vec<f64>> {
    let mut times = Vec::new();
    for number in size..size + samples {
        tokio::time::sleep(REST).await;
        let sent = Instant::now();
        stage.create_route(number).await?;
        times.push(milliseconds(stage.watch.seen(&objects::name(number)).await? - sent));
        stage.delete_route(number).await?;
    }
    Ok(times)
}
