//! Waiting for something that is bound to happen.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep};

/// Only a failing test waits this long.
pub const DEADLINE: Duration = Duration::from_secs(150);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Repeats `attempt` until it succeeds, and panics with its last error at the deadline.
pub async fn eventually<T>(attempt: impl AsyncFnMut() -> Result<T>) -> T {
    eventually_every(LONGEST_PAUSE, attempt).await
}

/// The same, for attempts that are costly.
pub async fn eventually_every<T>(longest_pause: Duration, mut attempt: impl AsyncFnMut() -> Result<T>) -> T {
    let started = Instant::now();
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(error) if started.elapsed() > DEADLINE => panic!("still, after {DEADLINE:?}: {error:#}"),
            Err(_) => sleep((started.elapsed() / 4).min(longest_pause)).await,
        }
    }
}
