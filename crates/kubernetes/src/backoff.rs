//! Pauses between attempts.

use std::time::Duration;

const SHORTEST: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backoff {
    failures: u8,
}

impl Backoff {
    /// Twice as long each time, up to a limit.
    pub(crate) fn next_pause(&mut self) -> Duration {
        let pause = SHORTEST.saturating_mul(2_u32.saturating_pow(self.failures.into()));
        self.failures = self.failures.saturating_add(1);
        pause.min(LONGEST)
    }

    pub(crate) async fn pause(&mut self) {
        tokio::time::sleep(self.next_pause()).await;
    }
}
