//! The server's waits and limits.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How long a removed cluster stays after a proxy has accepted routes without it. A route table
    /// is acknowledged before every worker uses it, and requests under way may still retry.
    pub grace: Duration,
    /// How long a removed scope stays. A listener that drains goes on using it, and nothing says when that ends.
    pub drain: Duration,
    /// How long routes wait for clusters to be acknowledged, and the server for a stream's first requests.
    pub patience: Duration,
    /// How long [`Server::probe`](crate::Server::probe) may take.
    pub probe_timeout: Duration,
    /// The time between HTTP/2 pings, and the time allowed for each answer.
    pub keepalive: Duration,
    /// A proxy that reconnects lists all it holds in one request.
    pub max_request_bytes: usize,
    /// A stream ends once it holds on to, or asks for, this many resources that its group does not have.
    pub max_backlog: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            grace: Duration::from_secs(5),
            // Envoy drains for ten minutes.
            drain: Duration::from_mins(11),
            patience: Duration::from_secs(10),
            probe_timeout: Duration::from_secs(10),
            keepalive: Duration::from_secs(30),
            max_request_bytes: 64 << 20,
            max_backlog: 250_000,
        }
    }
}
