//! The workloads, for one contender at one size.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use regex::Regex;
use tokio::time::sleep;
use tokio::try_join;

use super::contender::{Contender, ControlPlane};
use super::stage::Stage;
use crate::backend::Colour;
use crate::load::Load;
use crate::objects::name;
use crate::probe::Probe;
use crate::process::Processes;
use crate::report::{Metric, Row, milliseconds};

/// The route whose backend changes. Its own Service is left out of the churn.
const SWITCHED: usize = 0;
/// A route whose endpoint moves under traffic.
const CHURNED: usize = 1;
const BETWEEN_SWITCHES: Duration = Duration::from_millis(100);
const CHURN_SECONDS: usize = 5;
/// A workload ends early after this long, with the samples that it has.
const WORKLOAD_BUDGET: Duration = Duration::from_mins(2);
/// How long a restarted control plane is watched for status writes, after the last.
const WRITES_END: Duration = Duration::from_secs(2);
/// Long enough for work that a control plane puts off, to do it for several changes at once.
const AFTERMATH: Duration = Duration::from_secs(2);
const API_SERVER: &str = "^(kube-apiserver|etcd) ";

/// Each change leads to a Service that no route has used, which is the most work for a control plane.
pub(super) fn spare_services(samples: usize) -> usize {
    3 * samples + 1
}

/// Expects `size` routes with no status, and no control plane running.
pub(super) async fn run(
    stage: &Stage,
    contender: &Contender,
    size: usize,
    samples: usize,
    mut row: Row<'_>,
) -> Result<()> {
    eprintln!("{size} routes: {}", contender.name);
    let spare = |batch: usize| size + batch * samples..size + (batch + 1) * samples;
    stage.create_gateway(contender).await?;
    let api = Processes::matching(&Regex::new(API_SERVER)?)?;
    let api_cpu = api.cpu()?;
    let control = contender.start().await?;
    let (trial, peak) = unless_crashed(&control, async {
        let trial = Trial { stage, size, proxy: stage.proxy_address(contender.address).await? };
        trial.cold_start(&control, &mut row).await?;
        row.add(Metric::START_API_CPU, [(api.cpu()? - api_cpu).as_secs_f64()]);
        let proxy = contender.proxy()?;
        if let Some(proxy) = &proxy {
            row.add(Metric::START_PROXY_CPU, [proxy.cpu()?.as_secs_f64()]);
        }
        trial.create(&control.processes, proxy.as_ref(), spare(0), &mut row).await?;
        trial.switch(&control.processes, spare(1), &mut row).await?;
        trial.churn(&control.processes, spare(2), &mut row).await?;
        Ok((trial, control.processes.peak_mib()?))
    })
    .await?;
    if let Some(proxy) = contender.proxy()? {
        row.add(Metric::PROXY_MEMORY, [proxy.resident_mib()?]);
    }
    control.stop(contender).await?;

    // A proxy that outlives its control plane keeps serving, so only a new route shows that it is back.
    let marker = spare(3).start;
    stage.create_route(marker).await?;
    row.add(Metric::RESTART_LISTS, [stage.time_lists().await?.as_secs_f64()]);
    let writes_before = stage.watch.status_writes_except(&name(marker));
    let parents_before = stage.parent_statuses(&contender.class).await?;
    let control = contender.start().await?;
    let writes = unless_crashed(&control, trial.restart(&control, marker, writes_before, &mut row)).await?;
    let parents = stage.parent_statuses(&contender.class).await?;
    let parents_changed = parents.iter().zip(&parents_before).filter(|(now, before)| now != before).count();
    row.add(Metric::RESTART_WRITES, [(writes + parents_changed) as f64]);
    row.add(Metric::PEAK_MEMORY, [peak.max(control.processes.peak_mib()?)]);

    stage.delete_gateway().await?;
    contender.proxy_gone().await?;
    control.stop(contender).await
}

async fn unless_crashed<T>(control: &ControlPlane, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        outcome = work => outcome,
        crash = ControlPlane::crash(control.processes.clone()) => Err(crash),
    }
}

struct Trial<'a> {
    stage: &'a Stage,
    size: usize,
    proxy: SocketAddr,
}

impl Trial<'_> {
    async fn cold_start(&self, control: &ControlPlane, row: &mut Row<'_>) -> Result<()> {
        let (served, accepted) =
            try_join!(self.served(0..self.size), self.stage.watch.all_accepted(self.size))?;
        control.processes.settle().await?;
        row.add(Metric::START_TO_TRAFFIC, [(served - control.started).as_secs_f64()]);
        row.add(Metric::START_TO_STATUS, [(accepted - control.started).as_secs_f64()]);
        row.add(Metric::START_CPU, [control.processes.cpu()?.as_secs_f64()]);
        Ok(())
    }

    async fn create(
        &self,
        control: &Processes,
        proxy: Option<&Processes>,
        routes: Range<usize>,
        row: &mut Row<'_>,
    ) -> Result<()> {
        sleep(AFTERMATH).await;
        let (mut probe, cpu_at_first, mut changes) = (Probe::new(self.proxy), control.cpu()?, 0);
        for number in within_budget(routes) {
            let (target, name) = (self.stage.shape.target(number), name(number));
            let proxy_cpu = proxy.map(Processes::cpu).transpose()?;
            let (cpu, sent) = (control.cpu()?, Instant::now());
            let ((), served, accepted) = try_join!(
                self.stage.create_route(number),
                probe.until_served(&target, None),
                self.stage.watch.accepted(&name),
            )?;
            control.settle().await?;
            row.add(Metric::CREATE_TO_TRAFFIC, [milliseconds(served - sent)]);
            row.add(Metric::CREATE_TO_STATUS, [milliseconds(accepted - sent)]);
            row.add(Metric::CREATE_CPU, [milliseconds(control.cpu()? - cpu)]);
            if let Some((proxy, before)) = proxy.zip(proxy_cpu) {
                row.add(Metric::CREATE_PROXY_CPU, [milliseconds(proxy.cpu()? - before)]);
            }

            self.stage.delete_route(number).await?;
            // The proxy, too, must be done with the deletion before the next sample.
            while probe.get(&target).await.is_ok() && sent.elapsed() < WORKLOAD_BUDGET {
                sleep(Duration::from_millis(10)).await;
            }
            control.settle().await?;
            changes += 2;
        }
        sleep(AFTERMATH).await;
        row.add(Metric::CREATE_MEAN_CPU, [milliseconds(control.cpu()? - cpu_at_first) / f64::from(changes)]);
        Ok(())
    }

    async fn switch(&self, control: &Processes, services: Range<usize>, row: &mut Row<'_>) -> Result<()> {
        let (load, cpu) = (Load::default(), control.cpu()?);
        let targets = [self.stage.shape.target(SWITCHED)];
        let times = load.with_traffic(self.proxy, &targets, self.step_through(services)).await?;
        control.settle().await?;
        row.add(Metric::SWITCH_CPU, [milliseconds(control.cpu()? - cpu) / times.len() as f64]);
        row.add(Metric::SWITCH_TO_TRAFFIC, times);
        row.add(Metric::SWITCH_REQUESTS, [load.requests.get().into()]);
        row.add(Metric::SWITCH_FAILURES, [load.failures.get().into()]);
        Ok(())
    }

    async fn churn(&self, control: &Processes, services: Range<usize>, row: &mut Row<'_>) -> Result<()> {
        let load = Load::default();
        let targets = [SWITCHED, CHURNED].map(|route| self.stage.shape.target(route));
        let work = async {
            // Churn alone comes first, so that its CPU can be told from that of route changes.
            for _ in 0..CHURN_SECONDS {
                let (cpu, before, started) = (control.cpu()?, load.endpoint_changes.get(), Instant::now());
                sleep(Duration::from_secs(1)).await;
                let changes = f64::from(load.endpoint_changes.get() - before);
                row.add(Metric::CHURN_RATE, [changes / started.elapsed().as_secs_f64()]);
                row.add(Metric::CHURN_CPU, [milliseconds(control.cpu()? - cpu) / changes.max(1.0)]);
            }
            self.step_through(services).await
        };
        let churning =
            load.with_churn(async |it| self.stage.move_endpoint(it).await, CHURNED..self.size, work);
        let times = load.with_traffic(self.proxy, &targets, churning).await?;
        row.add(Metric::CHURN_TO_TRAFFIC, times);
        row.add(Metric::CHURN_REQUESTS, [load.requests.get().into()]);
        row.add(Metric::CHURN_FAILURES, [load.failures.get().into()]);
        control.settle().await
    }

    /// Gives the number of writes to the other routes' status.
    async fn restart(
        &self,
        control: &ControlPlane,
        marker: usize,
        writes_before: usize,
        row: &mut Row<'_>,
    ) -> Result<usize> {
        let served = self.served([marker].into_iter().chain(0..self.size)).await?;
        row.add(Metric::RESTART_TO_TRAFFIC, [(served - control.started).as_secs_f64()]);

        // The marker's status shows that this replica leads, and so has had its chance to write.
        let (watch, marker) = (&self.stage.watch, name(marker));
        watch.accepted(&marker).await?;
        let mut writes = writes_before;
        for _ in within_budget(0..) {
            control.processes.settle().await?;
            sleep(WRITES_END).await;
            if std::mem::replace(&mut writes, watch.status_writes_except(&marker)) == writes {
                break;
            }
        }
        Ok(writes - writes_before)
    }

    /// Points one route at each Service in turn. Gives the milliseconds until its traffic followed.
    async fn step_through(&self, services: Range<usize>) -> Result<Vec<f64>> {
        let (mut probe, target) = (Probe::new(self.proxy), self.stage.shape.target(SWITCHED));
        let current = probe.get(&target).await?;
        let mut times = Vec::new();
        // A step to the same backend could not be seen.
        for service in within_budget(services.skip_while(|&it| Colour::of_service(it).body() == current)) {
            let sent = Instant::now();
            let ((), served) = try_join!(
                self.stage.point_route(SWITCHED, service),
                probe.until_served(&target, Some(Colour::of_service(service))),
            )?;
            times.push(milliseconds(served - sent));
            sleep(BETWEEN_SWITCHES).await;
        }
        Ok(times)
    }

    async fn served(&self, routes: impl Iterator<Item = usize>) -> Result<Instant> {
        Probe::until_all_served(self.proxy, routes.map(|route| self.stage.shape.target(route))).await
    }
}

fn within_budget(steps: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let started = Instant::now();
    steps.take_while(move |_| started.elapsed() < WORKLOAD_BUDGET)
}
