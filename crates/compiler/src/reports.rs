//! The last stage: status and diagnostics for every object that is Portico's to handle.

use std::sync::Arc;

use portico_api::status::Report;
use portico_api::{Kind, Name, ObjectId};
use portico_incremental::{Index, Pass, Step};

use crate::compiler::Stages;
use crate::inputs::Inputs;
use crate::{backend_tls, gateway, policy, route};

#[derive(Default)]
pub(crate) struct ReportStage {
    class_ids: Index<ObjectId, Name>,
    gateway_ids: Index<ObjectId, Name>,
    set_ids: Index<ObjectId, Name>,
    pub(crate) objects: Step<ObjectId, Arc<Report>>,
}

impl ReportStage {
    pub(crate) fn run(&mut self, pass: &mut Pass, inputs: &Inputs, stages: &Stages) {
        self.class_ids.follow(pass, &stages.gateways.classes, |name, _| [name.of_kind(Kind::GatewayClass)]);
        self.gateway_ids.follow(pass, &stages.gateways.compiled, |name, _| [name.of_kind(Kind::Gateway)]);

        self.set_ids.follow(pass, &stages.gateways.sets, |name, _| [name.of_kind(Kind::ListenerSet)]);

        let gateways = (&self.class_ids, (&self.gateway_ids, &self.set_ids));
        let attached = (&*stages.routes.parents, (&*stages.policies.targets, &stages.backend_tls.ids));
        self.objects.run("report", pass, (gateways, attached), |reads, id| {
            let mut report = match id.kind {
                Kind::GatewayClass => gateway::report::class(inputs, stages, reads, &id.name),
                Kind::Gateway => gateway::report::gateway(inputs, stages, reads, &id.name),
                Kind::ListenerSet => gateway::report::listener_set(inputs, stages, reads, &id.name),
                Kind::BackendTlsPolicy => backend_tls::report::policy(inputs, stages, reads, id),
                kind if kind.is_route() => route::report::route(inputs, stages, reads, id),
                _ => policy::report::policy(inputs, stages, reads, id),
            }?;
            report.diagnostics.sort();
            report.diagnostics.dedup();
            Some(Arc::new(report))
        });
    }
}
