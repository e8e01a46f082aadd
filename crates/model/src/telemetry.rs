//! What a proxy tells of its traffic.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Cluster, Origin, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Telemetry {
    pub origin: Origin,
    pub logs: Vec<AccessLog>,
    pub tracing: Option<Tracing>,
    pub omits_route_stats: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccessLog {
    pub format: LogFormat,
    pub sink: LogSink,
}

/// With `None`, Portico's own. Otherwise in the proxy's notation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LogFormat {
    Text(Option<Str>),
    Json(Option<BTreeMap<Str, Str>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LogSink {
    Stdout,
    File(Str),
    Otlp { collector: Arc<Cluster>, resource: BTreeMap<Str, Str> },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tracing {
    pub collector: Arc<Cluster>,
    pub service_name: Str,
    pub per_million: u32,
    pub tags: BTreeMap<Str, Tag>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    Literal(Str),
    /// In the proxy's notation.
    Format(Str),
    Variable {
        name: Str,
        default: Str,
    },
    Header {
        name: Str,
        default: Str,
    },
}

impl Telemetry {
    pub fn clusters(&self) -> impl Iterator<Item = &Arc<Cluster>> {
        let of_logs = self.logs.iter().filter_map(|log| match &log.sink {
            LogSink::Otlp { collector, .. } => Some(collector),
            LogSink::Stdout | LogSink::File(_) => None,
        });
        of_logs.chain(self.tracing.iter().map(|tracing| &tracing.collector))
    }
}
