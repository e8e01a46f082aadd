//! How a cluster's endpoints are chosen, watched and spared. In each field, `None` leaves the choice to a wider policy.

use std::time::Duration;

use crate::{Origin, Str};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Upkeep {
    /// The most specific policy. Its routes share their counts and verdicts with no others.
    pub owner: Option<Origin>,
    pub balancing: Option<Balancing>,
    pub probe: Option<Probe>,
    pub ejection: Option<Ejection>,
    pub panic_percent: Option<u32>,
    pub max_connections: Option<u32>,
    pub max_pending_requests: Option<u32>,
    pub max_requests: Option<u32>,
    pub max_retries: Option<u32>,
    pub max_requests_per_connection: Option<u32>,
    /// Of all of a response's headers.
    pub max_header_kib: Option<u32>,
    /// Never zero.
    pub connect_timeout: Option<Duration>,
    /// Zero is no limit, for both.
    pub connection_idle_timeout: Option<Duration>,
    pub max_connection_duration: Option<Duration>,
    pub keepalive: Option<Keepalive>,
    /// 1 or 2.
    pub proxy_protocol: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Balancing {
    RoundRobin {
        slow_start: Option<Duration>,
    },
    LeastRequest {
        slow_start: Option<Duration>,
    },
    Random,
    /// The size is a prime.
    ConsistentHash {
        table_size: u32,
    },
}

/// No duration and no threshold is zero.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probe {
    pub question: Question,
    pub interval: Duration,
    pub timeout: Duration,
    pub failures_to_leave: u32,
    pub successes_to_return: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Question {
    Http { host: Option<Str>, path: Str, statuses: Vec<u16>, expected: Option<Vec<u8>> },
    Tcp { send: Option<Vec<u8>>, expected: Option<Vec<u8>> },
    Grpc { service: Str },
}

/// A count of zero never ejects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ejection {
    pub errors: u32,
    pub gateway_errors: u32,
    /// With `None`, failed connections count among the errors.
    pub connection_failures: Option<u32>,
    pub interval: Duration,
    pub first_length: Duration,
    pub max_percent: u32,
    pub at_least_one: bool,
}

/// What is `None` is the system's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Keepalive {
    pub idle_seconds: Option<u32>,
    pub interval_seconds: Option<u32>,
    pub probes: Option<u32>,
}
