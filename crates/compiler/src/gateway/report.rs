//! Status and diagnostics of classes and Gateways.

use itertools::Itertools;
use portico_api::status::ConditionStatus::{False, True};
use portico_api::status::{Condition, Feature, ListenerStatus, Report, Status};
use portico_api::{Diagnostic, Name};
use portico_incremental::Reads;

use super::{Gateway, Listener};
use crate::compiler::Stages;
use crate::fault::{Conditions, Fault, Place, diagnostics};
use crate::features;
use crate::inputs::{Inputs, ProxyProblem, ProxyState};

pub(crate) fn class(inputs: &Inputs, stages: &Stages, reads: &mut Reads, name: &Name) -> Option<Report> {
    let conditions = Conditions::of(&reads.get(&inputs.classes, name)?.meta);
    let fault = reads.get(&stages.gateways.classes, name)?.parameters.as_ref().err();
    let version = match reads.get(&inputs.unknown_crd_version, &()) {
        None => conditions.unless("SupportedVersion", "Portico supports this version of Gateway API", None),
        Some(version) => {
            let message = format!(
                "The CRDs are {version}; Portico supports v1.4 to v1.7, and does its best with others"
            );
            conditions.make("SupportedVersion", False, "UnsupportedVersion", message)
        }
    };
    let status = Status::GatewayClass {
        conditions: vec![conditions.unless("Accepted", "Portico serves this class", fault), version],
        supported_features: features::SUPPORTED.iter().map(|name| Feature { name }).collect(),
    };
    Some(Report { status: Some(status), diagnostics: diagnostics(fault).collect() })
}

pub(crate) fn gateway(inputs: &Inputs, stages: &Stages, reads: &mut Reads, name: &Name) -> Option<Report> {
    let meta = &reads.get(&inputs.gateways, name)?.meta;
    let gateway = reads.get(&stages.gateways.compiled, name)?;
    let state = reads.get(&inputs.proxy_states, name).cloned().unwrap_or_else(|| {
        let problem =
            ProxyProblem { reason: "Pending", message: "Waiting for a proxy pod to be ready".into() };
        ProxyState { addresses: Vec::new(), problem: (!inputs.settings.is_partial()).then_some(problem) }
    });
    let writer = Writer { conditions: Conditions::of(meta), gateway, problem: state.problem.as_ref() };

    let mut found: Vec<Diagnostic> = diagnostics(&gateway.refusal).chain(gateway.warnings.clone()).collect();
    let mut listeners = Vec::new();
    for (index, listener) in gateway.listeners.iter().enumerate() {
        found.extend(
            diagnostics(refusals(listener).chain(&listener.unresolved)).chain(listener.warnings.clone()),
        );
        found.extend(stages.hosts.cut_warning(
            reads,
            &listener.id,
            &Place::new(&meta.id, "spec").item("listeners", index),
        ));
        listeners.push(ListenerStatus {
            name: listener.id.name.clone(),
            supported_kinds: listener.kinds.iter().map(|kind| (*kind).into()).collect(),
            attached_routes: reads.count(&stages.hosts.accepted_routes, &listener.id),
            conditions: writer.listener_conditions(listener),
        });
    }
    let conditions = vec![writer.accepted(), writer.programmed(), writer.resolved_refs()];
    let status = Status::Gateway { addresses: state.addresses, conditions, listeners };
    Some(Report { status: Some(status), diagnostics: found })
}

fn refusals(listener: &Listener) -> impl Iterator<Item = &Fault> {
    listener.conflict.iter().chain(&listener.refusal)
}

struct Writer<'a> {
    conditions: Conditions,
    gateway: &'a Gateway,
    problem: Option<&'a ProxyProblem>,
}

impl Writer<'_> {
    fn accepted(&self) -> Condition {
        let listeners = self.gateway.listeners.iter();
        let (valid, invalid): (Vec<_>, Vec<_>) =
            listeners.partition(|listener| refusals(listener).next().is_none());
        if self.gateway.refusal.is_some() || invalid.is_empty() {
            return self.conditions.unless("Accepted", "The Gateway is accepted", &self.gateway.refusal);
        }
        let (status, valid) =
            if valid.is_empty() { (False, "none".to_owned()) } else { (True, names(valid)) };
        let message = format!("Listeners that are not valid: {}. Accepted: {valid}", names(invalid));
        self.conditions.make("Accepted", status, "ListenersNotValid", message)
    }

    fn programmed(&self) -> Condition {
        let not = |reason, message: &str| self.conditions.make("Programmed", False, reason, message);
        match (&self.gateway.refusal, self.problem) {
            (Some(fault), _) => not("Invalid", &fault.summary()),
            _ if self.gateway.ports.is_empty() => not("Invalid", "No listener can be served"),
            (None, Some(problem)) => not(problem.reason, &problem.message),
            (None, None) => self.conditions.unless("Programmed", "The Gateway is served", None),
        }
    }

    fn resolved_refs(&self) -> Condition {
        let unresolved =
            names(self.gateway.listeners.iter().filter(|listener| !listener.unresolved.is_empty()));
        if unresolved.is_empty() {
            return self.conditions.unless("ResolvedRefs", "All references are resolved", None);
        }
        let message = format!("Listeners with unresolved references: {unresolved}");
        self.conditions.make("ResolvedRefs", False, "ListenersNotResolved", message)
    }

    fn listener_conditions(&self, listener: &Listener) -> Vec<Condition> {
        let conditions = self.conditions;
        let programmed = match self.problem {
            _ if !listener.is_served() => {
                let cause = refusals(listener).chain(&listener.unresolved).next();
                conditions.make("Programmed", False, "Invalid", cause.map(Fault::summary).unwrap_or_default())
            }
            Some(problem) => conditions.make("Programmed", False, "Pending", problem.message.clone()),
            None => conditions.unless("Programmed", "The listener is served", None),
        };
        let conflicted = match &listener.conflict {
            Some(fault) => conditions.make("Conflicted", True, fault.reason, fault.summary()),
            None => conditions.make("Conflicted", False, "NoConflicts", "No listener conflicts"),
        };
        let accepted = conditions.unless("Accepted", "The listener is accepted", refusals(listener));
        let resolved = conditions.unless("ResolvedRefs", "All references are resolved", &listener.unresolved);
        [accepted, programmed, resolved, conflicted].into_iter().chain(self.overlap(listener)).collect()
    }

    fn overlap(&self, listener: &Listener) -> Option<Condition> {
        let others = names(self.gateway.listeners.iter().filter(|other| {
            other.id != listener.id
                && other.port == listener.port
                && other.is_tls()
                && other.hostname.intersection(&listener.hostname).is_some()
        }));
        (listener.is_tls() && !others.is_empty()).then(|| {
            let message =
                format!("The hostname overlaps with {others}; a request on the wrong connection gets 421");
            self.conditions.make("OverlappingTLSConfig", True, "OverlappingHostnames", message)
        })
    }
}

fn names<'l>(listeners: impl IntoIterator<Item = &'l Listener>) -> String {
    listeners.into_iter().map(|listener| &listener.id.name).join(", ")
}
