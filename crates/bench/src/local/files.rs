//! `portico run` with a real Envoy, at sizes beyond the local cluster: start-up, changes and throughput.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use super::run::{Run, Scene};
use super::throughput::{self, HandWritten, Proxy};
use super::{LOOPBACK, changes};
use crate::backend::{Backends, Colour};
use crate::objects::Shape;
use crate::probe::Probe;
use crate::report::{Metric, Report, Row, milliseconds};

/// Envoy sets up a cluster on its first request, so asking 50,000 routes would take minutes.
const MOST_ROUTES_ASKED: usize = 5_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Plan {
    sizes: Vec<usize>,
    samples: usize,
    shape: Shape,
    lua: bool,
    route_shards: Vec<u32>,
    portico: PathBuf,
    envoy: PathBuf,
    output: PathBuf,
}

pub(crate) async fn run(plan: Plan) -> Result<()> {
    let mut report = Report::new(&plan.output)?;
    let backends = Backends::start(LOOPBACK).await?;
    let backend = backends.address(Colour::Blue);
    let hand_written = HandWritten::start(&plan.envoy, backend)?;
    for &routes in &plan.sizes {
        let (mut proxies, mut runs) = (vec![hand_written.proxy()], Vec::new());
        for &route_shards in &plan.route_shards {
            let scene =
                Scene { routes, gateways: 1, shape: plan.shape, route_shards, lua: plan.lua, backend };
            let name = scene.name();
            eprintln!("{routes} routes: {name}");
            let mut run = Run::start(&plan.portico, scene, &["--envoy".as_ref(), plan.envoy.as_ref()])?;
            let mut row = report.row(&name, routes);
            start_and_create(&mut run, plan.samples, &mut row).await?;
            if plan.shape != Shape::Certificates {
                changes::measure(&run, backends, routes + plan.samples, plan.samples, &mut row).await?;
            }
            row.add(Metric::PEAK_MEMORY, [run.processes.peak_mib()?]);
            row.add(Metric::PROXY_MEMORY, [run.envoy()?.resident_mib()?]);
            proxies.push(Proxy { name, address: run.proxy, processes: run.envoy()? });
            runs.push(run);
        }
        // The hand-written config has no TLS to compare with.
        if plan.shape != Shape::Certificates {
            eprintln!("{routes} routes: throughput");
            throughput::compare(&proxies, &plan.shape.target(routes - 1), routes, &mut report).await?;
        }
        report.save()?;
    }
    print!("{}", report.tables());
    Ok(())
}

async fn start_and_create(run: &mut Run, samples: usize, row: &mut Row<'_>) -> Result<()> {
    let (Scene { routes, shape, .. }, control) = (run.scene, run.processes.clone());
    let asked = (0..routes).step_by(routes.div_ceil(MOST_ROUTES_ASKED)).map(|route| shape.target(route));
    let served = run.watching(Probe::until_all_served(run.proxy, asked)).await?;
    control.settle().await?;
    row.add(Metric::START_TO_TRAFFIC, [(served - run.started).as_secs_f64()]);
    row.add(Metric::START_CPU, [control.cpu()?.as_secs_f64()]);

    let (envoy, mut probe) = (run.envoy()?, Probe::new(run.proxy));
    row.add(Metric::START_PROXY_CPU, [envoy.cpu()?.as_secs_f64()]);
    for number in routes..routes + samples {
        envoy.settle().await?;
        let (cpu, written) = (control.cpu()?, run.add_routes(number..number + 1)?);
        let served = run.watching(probe.until_served(&shape.target(number), None)).await?;
        control.settle().await?;
        row.add(Metric::CREATE_TO_TRAFFIC, [milliseconds(served - written)]);
        row.add(Metric::CREATE_CPU, [milliseconds(control.cpu()? - cpu)]);
    }
    Ok(())
}
