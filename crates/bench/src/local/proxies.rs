//! `portico run --no-envoy` with many simulated proxies: connecting, resting, following a change, and reconnecting.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::future::try_join_all;
use itertools::iproduct;
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use super::LOOPBACK;
use super::ads::{Proxy, Versions};
use super::run::{Run, Scene};
use crate::backend::{Backends, Colour};
use crate::objects::{NAMESPACE, Shape};
use crate::probe::{PATIENCE, eventually};
use crate::report::{Metric, Report, Row, milliseconds};

/// Time for the allocator to give back what a burst of work took.
const REST: Duration = Duration::from_secs(5);
const MOST_IN_TURN: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Plan {
    /// None is below a number of Gateways.
    sizes: Vec<usize>,
    samples: usize,
    gateways: Vec<usize>,
    /// In all, and more than there are Gateways.
    proxies: usize,
    route_shards: Vec<u32>,
    portico: PathBuf,
    output: PathBuf,
}

pub(crate) async fn run(plan: Plan) -> Result<()> {
    let mut report = Report::new(&plan.output)?;
    let backend = Backends::start(LOOPBACK).await?.address(Colour::Blue);
    for (&routes, &gateways, &route_shards) in iproduct!(&plan.sizes, &plan.gateways, &plan.route_shards) {
        let scene = Scene { routes, gateways, shape: Shape::Hosts, route_shards, lua: false, backend };
        let name = scene.name();
        eprintln!("{routes} routes: {name}");
        let mut run = Run::start(&plan.portico, scene, &["--no-envoy".as_ref()])?;
        let xds = run.xds;
        run.watching(eventually(async || Ok(tokio::net::TcpStream::connect(xds).await?))).await?;
        let measured = timeout(PATIENCE, measure(&run, &plan, report.row(&name, routes))).await;
        measured.context("the proxies did not get their config")??;
        report.save()?;
    }
    print!("{}", report.tables());
    Ok(())
}

async fn measure(run: &Run, plan: &Plan, mut row: Row<'_>) -> Result<()> {
    let (Scene { routes, gateways, .. }, control) = (run.scene, &run.processes);
    let connect = async |number: usize, held: &Versions| {
        let group = format!("{NAMESPACE}/{}", run.scene.gateway(number));
        let mut proxy = Proxy::connect(run.xds, format!("proxy-{number}"), group, held).await?;
        // A Gateway's proxies are in step, so its first keeps the versions for all.
        proxy.versions = (number < gateways).then(Versions::new);
        proxy.until_routed().await.map(|()| proxy)
    };
    let rested_mib = async || {
        sleep(REST).await;
        control.resident_mib()
    };

    let nothing = Versions::new();
    let mut proxies = try_join_all((0..gateways).map(|number| connect(number, &nothing))).await?;
    let (before, mut in_turn) = (rested_mib().await?, Vec::new());
    for number in gateways..plan.proxies.min(gateways + MOST_IN_TURN) {
        in_turn.push(connect(number, &nothing).await?);
    }
    row.add(Metric::FURTHER_PROXY, [(rested_mib().await? - before) * 1024.0 / in_turn.len() as f64]);
    drop(in_turn);

    let (before, started) = (rested_mib().await?, Instant::now());
    proxies.extend(try_join_all((gateways..plan.proxies).map(|number| connect(number, &nothing))).await?);
    row.add(Metric::CONNECT_ALL, [started.elapsed().as_secs_f64()]);
    row.add(
        Metric::FURTHER_PROXY_AT_ONCE,
        [(rested_mib().await? - before) * 1024.0 / (plan.proxies - gateways) as f64],
    );

    let end = routes + plan.samples;
    for number in routes..end {
        let (cpu, written) = (control.cpu()?, run.add_routes(number..number + 1)?);
        let its_proxies = proxies.iter_mut().skip(number % gateways).step_by(gateways);
        try_join_all(its_proxies.map(Proxy::until_routed)).await?;
        row.add(Metric::CREATE_TO_PROXIES, [milliseconds(written.elapsed())]);
        control.settle().await?;
        row.add(Metric::CREATE_CPU, [milliseconds(control.cpu()? - cpu)]);
    }

    // Each Gateway gains a route while its proxies are away, so that each has something to catch up with.
    let held: Vec<Versions> = proxies.into_iter().filter_map(|proxy| proxy.versions).collect();
    run.add_routes(end..end + gateways)?;
    sleep(REST).await;
    let (cpu, started) = (control.cpu()?, Instant::now());
    let _proxies =
        try_join_all((0..plan.proxies).map(|number| connect(number, &held[number % gateways]))).await?;
    row.add(Metric::RECONNECT_ALL, [started.elapsed().as_secs_f64()]);
    row.add(Metric::RECONNECT_CPU, [(control.cpu()? - cpu).as_secs_f64()]);
    row.add(Metric::PEAK_MEMORY, [control.peak_mib()?]);
    Ok(())
}
