//! Status and diagnostics of Ingresses and their classes.

use portico_api::status::{LoadBalancer, Report, Status};
use portico_api::{Diagnostic, FieldPath, Kind, ObjectId};
use portico_incremental::Reads;

use super::{Class, implied};
use crate::compiler::Stages;
use crate::fault::{Fault, INVALID, Place};
use crate::gateway;
use crate::inputs::Inputs;

pub(crate) fn ingress(inputs: &Inputs, stages: &Stages, reads: &mut Reads, id: &ObjectId) -> Option<Report> {
    let member = reads.get(&stages.classes.members, &id.name)?;
    let own = member.findings.iter().flat_map(|findings| &findings.diagnostics);
    let mut diagnostics = Vec::from_iter(own.map(|it| Diagnostic { object: Some(id.clone()), ..it.clone() }));
    diagnostics.extend(stages.sites.diagnostics(reads, id));

    let class = stages.classes.class(reads, &member.class);
    let problem = match class {
        Some(class) if class.is_closed => Some("answer 503"),
        Some(class) if shared_gateway(inputs, stages, reads, class).is_ok() => None,
        _ => Some("are not served"),
    };
    diagnostics.extend(problem.map(|consequence| {
        let message = format!("class `{}` has a fault, so the paths {consequence}", member.class);
        let help = "see the Events of the IngressClass, or ask its owner";
        Place::new(id, "spec.ingressClassName").warning("class-not-ready", message, help)
    }));

    // DNS follows the address, so it is given only once traffic can.
    let state = class
        .filter(|class| class.publishes_address)
        .and_then(|class| reads.get(&inputs.proxy_states, &class.gateway));
    let status = state.filter(|state| state.problem.is_none() && !state.addresses.is_empty()).map(|state| {
        Status::Ingress {
            load_balancer: LoadBalancer { ingress: state.addresses.iter().map(Into::into).collect() },
        }
    });
    Some(Report { status, diagnostics })
}

pub(crate) fn class(inputs: &Inputs, stages: &Stages, reads: &mut Reads, id: &ObjectId) -> Option<Report> {
    let class = match reads.get(&stages.classes.classes, &id.name.name)? {
        Ok(class) => class,
        Err(fault) => return Some(Report { status: None, diagnostics: vec![(*fault.diagnostic).clone()] }),
    };
    let faults = [
        implied::default_certificate(inputs, reads, class).err(),
        shared_gateway(inputs, stages, reads, class).err(),
    ];
    let mut diagnostics = Vec::from_iter(faults.into_iter().flatten().map(|fault| *fault.diagnostic));
    diagnostics
        .extend(class.diagnostics.iter().cloned().chain(stages.sites.diagnostics(reads, &class.owner.id)));
    if class.is_shared() && class.spec.default_certificate.is_some() {
        let place = Place::new(&class.owner.id, "spec.defaultCertificate");
        diagnostics.push(place.warning(
            "no-effect",
            "a shared Gateway serves its listeners' certificates",
            "name it there",
        ));
    }
    // A Gateway would say this in its status.
    let state = reads.get(&inputs.proxy_states, &class.gateway).filter(|_| !class.is_shared());
    diagnostics
        .extend(state.and_then(|it| it.problem.as_ref()).filter(|it| it.reason != "Pending").map(|problem| {
        let help =
            "see the pods and the Service of the class; its Ingresses get no address until they are ready";
        Place::new(&class.owner.id, "spec").warning("proxy-not-ready", problem.message.as_str(), help)
    }));
    let implied =
        (!class.is_shared()).then(|| gateway::report::gateway(inputs, stages, reads, &class.gateway));
    diagnostics.extend(implied.flatten().into_iter().flat_map(|report| report.diagnostics).map(
        |diagnostic| match diagnostic.object.as_ref().is_some_and(|object| object.kind == Kind::Gateway) {
            true => diagnostic.at(&class.owner.id, FieldPath::new("spec")),
            false => diagnostic,
        },
    ));
    Some(Report { status: None, diagnostics })
}

/// Checks that the Gateway is Portico's, if the class shares one.
fn shared_gateway(inputs: &Inputs, stages: &Stages, reads: &mut Reads, class: &Class) -> Result<(), Fault> {
    if !class.is_shared() || reads.get(&stages.gateways.facets.is_accepted, &class.gateway).is_some() {
        return Ok(());
    }
    let (place, id) = (Place::new(&class.owner.id, "spec.gatewayRef"), class.gateway.of_kind(Kind::Gateway));
    Err(match reads.get(&inputs.gateways, &class.gateway) {
        Some(_) => place
            .invalid(format!("{id} is another controller's"), "name a Gateway of one of Portico's classes"),
        None => place.missing(&inputs.settings, INVALID, &id),
    })
}
