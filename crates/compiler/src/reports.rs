//! The last stage: status and diagnostics for every object that is Portico's to handle.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use portico_api::status::Report;
use portico_api::{Kind, Name, ObjectId};
use portico_incremental::{Index, Pass, Step};

use crate::compiler::Stages;
use crate::inputs::Inputs;
use crate::{backend_tls, gateway, ingress, policy, route};

#[derive(Default)]
pub(crate) struct ReportStage {
    class_ids: Index<ObjectId, Name>,
    gateway_ids: Index<ObjectId, Name>,
    set_ids: Index<ObjectId, Name>,
    pub(crate) objects: Step<ObjectId, Arc<Report>>,
    recent: RefCell<Recent>,
}

impl ReportStage {
    pub(crate) fn run(&mut self, pass: &mut Pass, inputs: &Inputs, stages: &Stages) {
        self.class_ids.follow(pass, &stages.gateways.classes, |name, _| [name.of_kind(Kind::GatewayClass)]);
        self.gateway_ids.follow(pass, &stages.gateways.compiled, |name, gateway| {
            (!gateway.is_implied).then(|| name.of_kind(Kind::Gateway))
        });

        self.set_ids.follow(pass, &stages.gateways.sets, |name, _| [name.of_kind(Kind::ListenerSet)]);

        let gateways = (&self.class_ids, (&self.gateway_ids, &self.set_ids));
        let attached = (&*stages.routes.parents, (&*stages.policies.targets, &stages.backend_tls.ids));
        let ingresses = (&stages.classes.class_ids, &stages.classes.member_ids);
        self.objects.run("report", pass, (gateways, (attached, ingresses)), |reads, id| {
            let mut report = match id.kind {
                Kind::GatewayClass => gateway::report::class(inputs, stages, reads, &id.name),
                Kind::Gateway => gateway::report::gateway(inputs, stages, reads, &id.name),
                Kind::ListenerSet => gateway::report::listener_set(inputs, stages, reads, &id.name),
                Kind::BackendTlsPolicy => backend_tls::report::policy(inputs, stages, reads, id),
                Kind::IngressClass => ingress::report::class(inputs, stages, reads, id),
                Kind::Ingress => ingress::report::ingress(inputs, stages, reads, id),
                kind if kind.is_route() => route::report::route(inputs, stages, reads, id),
                _ => policy::report::policy(inputs, stages, reads, id),
            }?;
            report.diagnostics.sort();
            report.diagnostics.dedup();
            Some(self.recent.borrow_mut().share(report))
        });
    }
}

/// The last few distinct reports. Most routes of a Gateway get the same one, and so can share it.
#[derive(Default)]
struct Recent(VecDeque<Arc<Report>>);

impl Recent {
    const CAPACITY: usize = 16;

    fn share(&mut self, report: Report) -> Arc<Report> {
        let known = self.0.iter().position(|known| **known == report).and_then(|at| self.0.remove(at));
        let report = known.unwrap_or_else(|| Arc::new(report));
        self.0.truncate(Self::CAPACITY - 1);
        self.0.push_front(report.clone());
        report
    }
}
