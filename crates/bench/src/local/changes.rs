//! Backend changes under traffic, by rewriting a file, and the same beside endpoint churn.

use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;

use super::run::Run;
use crate::backend::{Backends, Colour};
use crate::load::{CHANGES_PER_SECOND, Load};
use crate::probe::Probe;
use crate::report::{Metric, Row, milliseconds};

const BETWEEN_SWITCHES: Duration = Duration::from_millis(100);

/// Routes and Services from the number `spare` on are free to use.
pub(super) async fn measure(
    run: &Run,
    backends: Backends,
    spare: usize,
    samples: usize,
    row: &mut Row<'_>,
) -> Result<()> {
    let churned = spare..spare + CHANGES_PER_SECOND as usize;
    let switched = churned.end;
    let targets = [switched, churned.start].map(|route| run.scene.shape.target(route));
    let step_through = async |services: std::ops::Range<usize>| -> Result<Vec<f64>> {
        let (mut probe, mut times) = (Probe::new(run.proxy), Vec::new());
        for service in services {
            let colour = Colour::of_service(service);
            let written = run.point_route(switched, service, backends.address(colour))?;
            times.push(milliseconds(probe.until_served(&targets[0], Some(colour)).await? - written));
            sleep(BETWEEN_SWITCHES).await;
        }
        Ok(times)
    };
    run.add_routes(churned.clone())?;
    step_through(switched..switched + 1).await?;
    Probe::new(run.proxy).until_served(&targets[1], None).await?;

    let (load, first) = (Load::default(), switched + 1);
    let times = load.with_traffic(run.proxy, &targets[..1], step_through(first..first + samples)).await?;
    row.add(Metric::SWITCH_TO_TRAFFIC, times);
    row.add(Metric::SWITCH_REQUESTS, [load.requests.get().into()]);
    row.add(Metric::SWITCH_FAILURES, [load.failures.get().into()]);

    let churn = async || -> Result<Vec<f64>> {
        let mut colour = Colour::Blue;
        loop {
            colour = colour.other();
            run.write_routes(churned.clone(), backends.address(colour))?;
            sleep(Duration::from_secs(1)).await;
        }
    };
    let (load, first) = (Load::default(), first + samples);
    let times = tokio::select! {
        times = load.with_traffic(run.proxy, &targets, step_through(first..first + samples)) => times,
        failure = churn() => failure,
    };
    row.add(Metric::CHURN_TO_TRAFFIC, times?);
    row.add(Metric::CHURN_REQUESTS, [load.requests.get().into()]);
    row.add(Metric::CHURN_FAILURES, [load.failures.get().into()]);
    Ok(())
}
