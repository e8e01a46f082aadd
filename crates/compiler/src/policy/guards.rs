//! The guards that one policy gives under one Gateway.

use portico_api::policy::{BackendReference, PolicySettings};
use portico_api::{Diagnostic, FieldPath, Name, ObjectId};
use portico_incremental::Reads;
use portico_model::{Cluster, Download, Guard, ScriptCheck};

use crate::backend;
use crate::fault::{Fault, Place};
use crate::gateway::{Extensions, GatewayStage};
use crate::inputs::{Inputs, origin};

pub(super) const INVALID: &str = "Invalid";

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GuardsKey {
    pub(crate) policy: ObjectId,
    /// `None` where the files at hand lead to no Gateway.
    pub(super) gateway: Option<Name>,
}

#[derive(Default, PartialEq)]
pub(super) struct PolicyGuards {
    pub(super) guards: Vec<Guard>,
    /// Any of these closes the policy's targets.
    pub(super) faults: Vec<Fault>,
    /// Of `failOpen` guards, which are left out.
    pub(super) bypassed: Vec<Fault>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) checks: Vec<ScriptCheck>,
    pub(super) downloads: Vec<Download>,
    /// Whether any of `checks` or `downloads` still has no answer.
    pub(super) is_pending: bool,
}

/// The state of compiling one policy. Each kind of guard adds its methods in a module of its own.
pub(super) struct PolicyScope<'a> {
    pub(super) inputs: &'a Inputs,
    pub(super) reads: &'a mut Reads,
    pub(super) extensions: Extensions,
    pub(super) result: PolicyGuards,
}

pub(super) fn compile(
    inputs: &Inputs,
    gateways: &GatewayStage,
    reads: &mut Reads,
    key: &GuardsKey,
    last: Option<&PolicyGuards>,
) -> Option<PolicyGuards> {
    let settings = &reads.get(&inputs.policies, &key.policy)?.spec.settings;
    let extensions = key.gateway.as_ref().and_then(|gateway| reads.get(&gateways.extensions, gateway));
    let extensions = extensions.cloned().unwrap_or_default();
    let mut scope = PolicyScope { inputs, reads, extensions, result: PolicyGuards::default() };
    let spec = Place::new(&key.policy, "spec");
    match settings {
        PolicySettings::Extension { lua, ext_proc, wasm } => {
            scope.add_scripts(lua, &spec);
            scope.add_processors(ext_proc, &spec);
            scope.add_modules(wasm, &spec, key.gateway.as_ref());
        }
        PolicySettings::Refused(diagnostic) => {
            scope.result.faults.push(Fault { reason: INVALID, diagnostic: diagnostic.clone() });
        }
    }

    let mut result = scope.result;
    if !result.faults.is_empty() {
        result.guards = vec![closed(&key.policy)];
    } else if result.is_pending {
        // An edit must not fail requests, so the guards that were last accepted serve until the answer.
        // A policy that has been empty so far is as good as new.
        let accepted =
            last.filter(|last| !last.guards.is_empty() || !last.bypassed.is_empty() || last.is_pending);
        result.guards = accepted.map_or_else(|| vec![closed(&key.policy)], |last| last.guards.clone());
    }
    Some(result)
}

pub(super) fn closed(policy: &ObjectId) -> Guard {
    Guard::Closed(origin(policy, &FieldPath::ROOT))
}

impl PolicyScope<'_> {
    /// Keeps a fault, so that the rest of the policy is still looked at.
    pub(super) fn note<T>(&mut self, outcome: Result<T, Fault>) -> Option<T> {
        outcome.map_err(|fault| self.result.faults.push(fault)).ok()
    }

    /// Adds the guard, unless `build` notes a fault in its place or a proxy has refused it. Under `fail_open`,
    /// neither closes the policy's targets.
    pub(super) fn add_guard(
        &mut self,
        place: &Place,
        fail_open: bool,
        build: impl FnOnce(&mut Self) -> Option<Guard>,
    ) {
        let earlier = self.result.faults.len();
        if let Some(guard) = build(self) {
            match self.inputs.guard_rejection(self.reads, place.object, &guard) {
                Some(message) => self.result.faults.push(place.rejected(INVALID, "this extension", message)),
                None => self.result.guards.push(guard),
            }
        }
        if fail_open {
            self.result.bypassed.extend(self.result.faults.drain(earlier..));
        }
    }

    pub(super) fn cluster(&mut self, reference: &BackendReference, place: &Place) -> Option<Cluster> {
        let resolved = backend::resolve(self.inputs, self.reads, &reference.into(), place);
        self.note(resolved.map_err(|fault| fault.with_reason(INVALID)))
    }
}
