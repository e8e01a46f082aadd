//! Traffic that goes on while something else changes.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{Case, Client, Connection};

/// Leaves the processor to what is being tested.
const PAUSE: Duration = Duration::from_millis(2);

/// Repeats each of some [`Case`]s on one kept-alive connection, until it fails once or this is dropped.
pub struct SteadyTraffic {
    lanes: Vec<Lane>,
}

struct Lane {
    case: String,
    passed: watch::Receiver<usize>,
    task: JoinHandle<Result<()>>,
}

impl SteadyTraffic {
    pub async fn start(client: &Client, cases: impl IntoIterator<Item = String>) -> Self {
        let mut lanes = Vec::new();
        for text in cases {
            let case: Case = text.parse().expect("a case");
            let connection = client.connect(&case.request).await.expect("a connection");
            let (counter, passed) = watch::channel(0);
            lanes.push(Lane { case: text, passed, task: tokio::spawn(repeat(case, connection, counter)) });
        }
        Self { lanes }
    }

    /// Waits until each connection has carried a request that was sent after this call, and returns the
    /// total. Panics if any request so far has failed, or any connection was closed or told to go away.
    pub async fn confirm(&mut self) -> usize {
        let before: Vec<usize> = self.lanes.iter().map(|lane| *lane.passed.borrow()).collect();
        for (lane, before) in self.lanes.iter_mut().zip(before) {
            // The next to end may have been under way already.
            if lane.passed.wait_for(|passed| *passed >= before + 2).await.is_err() {
                let error =
                    (&mut lane.task).await.expect("no panic").expect_err("only a failure ends a lane");
                panic!("{}\n    {error:#}", lane.case);
            }
        }
        self.lanes.iter().map(|lane| *lane.passed.borrow()).sum()
    }
}

async fn repeat(case: Case, mut connection: Connection, passed: watch::Sender<usize>) -> Result<()> {
    while !passed.is_closed() {
        let attempt = async {
            let reply = connection.send(&case.request).await?;
            ensure!(reply.headers.get("connection").is_none_or(|it| it != "close"), "told to close");
            case.judge(Ok(reply))
        };
        attempt.await.with_context(|| format!("after {} good requests", *passed.borrow()))?;
        passed.send_modify(|passed| *passed += 1);
        tokio::time::sleep(PAUSE).await;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Backend;

    #[tokio::test]
    #[should_panic = "told to close"]
    async fn a_connection_that_is_drained_is_noticed() {
        let backend = Backend::start("v1").await;
        let address = backend.address();
        let case = "http://a.test/ | x-want-header: connection=close => v1".to_owned();
        SteadyTraffic::start(&Client::new(move |_| address), [case]).await.confirm().await;
    }

    #[tokio::test]
    #[should_panic = "good requests"]
    async fn a_goaway_is_noticed() {
        let backend = Backend::start("v1").await;
        let address = backend.address();
        let mut traffic =
            SteadyTraffic::start(&Client::new(move |_| address), ["http://a.test/ | h2 => v1".into()]).await;
        traffic.confirm().await;
        drop(backend);
        for _ in 0..1000 {
            traffic.confirm().await;
        }
    }
}
