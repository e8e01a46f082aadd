//! Everything that is measured.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Metric {
    /// Also names its plot.
    #[serde(rename = "metric")]
    pub(super) name: &'static str,
    #[serde(skip)]
    title: &'static str,
    /// Empty for a count.
    unit: &'static str,
}

macro_rules! metrics {
    ($($constant:ident $name:literal $title:literal $unit:literal;)*) => {
        impl Metric {
            $(pub(crate) const $constant: Self = Self { name: $name, title: $title, unit: $unit };)*
        }
    };
}

metrics! {
    CREATE_TO_TRAFFIC "create-to-traffic" "New route to first 200" "ms";
    CREATE_TO_STATUS "create-to-status" "New route to status" "ms";
    CREATE_CPU "create-cpu" "CPU per new route" "ms";
    CREATE_MEAN_CPU "create-mean-cpu" "Mean CPU per route made or deleted, with what is put off" "ms";
    CREATE_PROXY_CPU "create-proxy-cpu" "Proxy's CPU per new route" "ms";
    SWITCH_TO_TRAFFIC "switch-to-traffic" "Backend change to traffic" "ms";
    SWITCH_CPU "switch-cpu" "CPU per backend change" "ms";
    SWITCH_REQUESTS "switch-requests" "Requests during backend changes" "";
    SWITCH_FAILURES "switch-failures" "Failed requests during backend changes" "";
    CHURN_RATE "churn-rate" "Endpoint changes made" "per second";
    CHURN_CPU "churn-cpu" "CPU per endpoint change" "ms";
    CHURN_TO_TRAFFIC "churn-to-traffic" "Backend change to traffic, under churn" "ms";
    CHURN_REQUESTS "churn-requests" "Requests under churn" "";
    CHURN_FAILURES "churn-failures" "Failed requests under churn" "";
    START_TO_TRAFFIC "start-to-traffic" "Cold start to every route served" "s";
    START_TO_STATUS "start-to-status" "Cold start to every status" "s";
    START_CPU "start-cpu" "CPU of a cold start" "s";
    START_API_CPU "start-api-cpu" "API server's and etcd's CPU in a cold start" "s";
    START_PROXY_CPU "start-proxy-cpu" "Proxy's CPU in a cold start" "s";
    RESTART_LISTS "restart-lists" "Fetching the lists, and no more" "s";
    RESTART_TO_TRAFFIC "restart-to-traffic" "Restart to serving" "s";
    RESTART_WRITES "restart-writes" "Status writes after a restart" "";
    PEAK_MEMORY "peak-memory" "Control plane's peak memory" "MiB";
    PROXY_MEMORY "proxy-memory" "Proxy's memory" "MiB";
    REQUEST_RATE "request-rate" "Requests" "per second";
    REQUEST_MEDIAN "request-median" "Median latency of a request" "ms";
    REQUEST_P99 "request-p99" "p99 latency of a request" "ms";
    REQUEST_CPU "request-cpu" "Proxy's CPU per request" "µs";
    CONNECT_ALL "connect-all" "Every proxy connects and gets its config" "s";
    FURTHER_PROXY "further-proxy" "Memory for each further proxy, joining in turn" "KiB";
    FURTHER_PROXY_AT_ONCE "further-proxy-at-once" "Memory for each further proxy, joining at once" "KiB";
    CREATE_TO_PROXIES "create-to-proxies" "New route to every proxy of its Gateway" "ms";
    RECONNECT_ALL "reconnect-all" "Every proxy reconnects and catches up" "s";
    RECONNECT_CPU "reconnect-cpu" "CPU of reconnecting every proxy" "s";
}

impl Metric {
    pub(super) fn heading(self) -> String {
        if self.unit.is_empty() { self.title.to_owned() } else { format!("{}, {}", self.title, self.unit) }
    }
}
