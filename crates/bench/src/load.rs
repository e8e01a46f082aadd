//! What goes on beside a workload: steady requests, and endpoint churn.

use std::cell::Cell;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, bail};
use futures::{StreamExt, TryStreamExt, future, stream};
use tokio::time::{Interval, MissedTickBehavior};

use crate::objects::Target;
use crate::probe::Probe;

/// On each connection.
const REQUESTS_PER_SECOND: u32 = 200;
pub(crate) const CHANGES_PER_SECOND: u32 = 200;
const CHANGES_AT_ONCE: usize = 16;

/// Counts that can be read while the load goes on.
#[derive(Default)]
pub(crate) struct Load {
    pub(crate) requests: Cell<u32>,
    pub(crate) failures: Cell<u32>,
    pub(crate) endpoint_changes: Cell<u32>,
}

impl Load {
    /// Runs `work` while a connection for each target sends requests.
    pub(crate) async fn with_traffic<T>(
        &self,
        proxy: SocketAddr,
        targets: &[Target],
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let traffic = future::join_all(targets.iter().map(|target| self.send(proxy, target)));
        tokio::select! {
            outcome = work => outcome,
            _ = traffic => bail!("there is no route to send traffic to"),
        }
    }

    /// Runs `work` while the endpoints of these Services move, one after another.
    pub(crate) async fn with_churn<T>(
        &self,
        move_endpoint: impl AsyncFn(usize) -> Result<()>,
        services: Range<usize>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let ticks =
            stream::unfold(pace(CHANGES_PER_SECOND), async |mut pace| Some((pace.tick().await, pace)));
        let changes = ticks
            .zip(stream::iter(services.cycle()))
            .map(async |(_, service)| move_endpoint(service).await.map(|()| count(&self.endpoint_changes)));
        tokio::select! {
            outcome = work => outcome,
            ended = changes.buffer_unordered(CHANGES_AT_ONCE).try_collect::<()>() => {
                ended?;
                bail!("there is no Service to change")
            }
        }
    }

    async fn send(&self, proxy: SocketAddr, target: &Target) -> Infallible {
        let (mut probe, mut pace) = (Probe::new(proxy), pace(REQUESTS_PER_SECOND));
        loop {
            pace.tick().await;
            if let Err(error) = probe.get(target).await {
                if self.failures.get() == 0 {
                    eprintln!("The first failed request: {error:#}");
                }
                count(&self.failures);
            }
            count(&self.requests);
        }
    }
}

/// Makes up for late ticks, so that the rate holds on average.
fn pace(per_second: u32) -> Interval {
    let mut pace = tokio::time::interval(Duration::from_secs(1) / per_second);
    pace.set_missed_tick_behavior(MissedTickBehavior::Burst);
    pace
}

fn count(counter: &Cell<u32>) {
    counter.set(counter.get() + 1);
}
