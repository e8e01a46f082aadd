//! What the engine counts.

use std::time::Duration;

use portico_model::Verdict;
use portico_xds::{Event, ResourceType};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

type CounterByLabel = Family<[(&'static str, String); 1], Counter>;

#[derive(Clone)]
pub(super) struct Metrics {
    compile: Histogram,
    change_to_ack: Histogram,
    rejections: CounterByLabel,
    connected: Gauge,
    verdicts: CounterByLabel,
}

impl Metrics {
    pub(super) fn register(registry: &mut Registry) -> Self {
        // From a quarter of a millisecond to 16 seconds.
        let timer = || Histogram::new(exponential_buckets(0.000_25, 2.0, 17));
        let metrics = Self {
            compile: timer(),
            change_to_ack: timer(),
            rejections: Family::default(),
            connected: Gauge::default(),
            verdicts: Family::default(),
        };
        // A series that first appears at 1 shows no increase, so each starts at 0.
        for r#type in ResourceType::ALL {
            metrics.rejections_of(r#type);
        }
        for accepted in [true, false] {
            metrics.verdicts_of(accepted);
        }

        let Self { compile, change_to_ack, rejections, connected, verdicts } = metrics.clone();
        let registry = registry.sub_registry_with_prefix("portico");
        let help = "Time to turn changes into Envoy resources and status";
        registry.register_with_unit("compile_duration", help, Unit::Seconds, compile);
        let help = "Time from hearing of a change until a proxy has acknowledged all of it";
        registry.register_with_unit("xds_ack_duration", help, Unit::Seconds, change_to_ack);
        registry.register("xds_rejections", "Resources that a proxy has refused", rejections);
        registry.register("xds_connected_proxies", "Proxies with an open xDS stream", connected);
        registry.register("lua_verdicts", "Verdicts on Lua scripts", verdicts);
        metrics
    }

    pub(super) fn record_compile(&self, took: Duration) {
        self.compile.observe(took.as_secs_f64());
    }

    pub(super) fn record_verdict(&self, verdict: &Verdict) {
        self.verdicts_of(verdict.is_accepted()).inc();
    }

    pub(super) fn record_event(&self, event: &Event) {
        match event {
            Event::Connected { .. } => _ = self.connected.inc(),
            Event::Disconnected { .. } => _ = self.connected.dec(),
            Event::Synced { lag, .. } => self.change_to_ack.observe(lag.as_secs_f64()),
            Event::Rejected { r#type, .. } => _ = self.rejections_of(*r#type).inc(),
        }
    }

    fn verdicts_of(&self, accepted: bool) -> Counter {
        let verdict = if accepted { "accepted" } else { "refused" };
        self.verdicts.get_or_create_owned(&[("verdict", verdict.to_owned())])
    }

    fn rejections_of(&self, r#type: ResourceType) -> Counter {
        self.rejections.get_or_create_owned(&[("type", r#type.to_string())])
    }
}
