//! Portico's policies, and what all their kinds share.

mod ext_proc;
mod extension;
mod lua;
mod reference;
mod status;
mod target;
mod wasm;

pub use ext_proc::{BodyProcessing, ExtProc, ExtProcMetadata, ProcessingMode, ProcessingOptions};
pub use extension::{EnvoyExtensionPolicy, EnvoyExtensionPolicySpec};
use gateway_api::backendtlspolicies::BackendTlsPolicyTargetRefs;
pub use lua::{ContextSource, LuaBackend, LuaScript, LuaSourceType};
pub use reference::{BackendReference, ConfigMapReference, SecretKeyReference};
use serde_json::Value;
pub use status::{PolicyAncestor, PolicyStatus};
pub use target::{PolicyTargets, TargetReference, TargetSelector};
pub use wasm::{AuthorityReference, WasmCode, WasmEnv, WasmHttpSource, WasmModule, WasmTls};

use crate::gateway::BackendTlsPolicySpec;
use crate::{Diagnostic, FieldPath, ObjectId};

/// A policy of any kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub targets: PolicyTargets,
    /// Whether a policy on a more specific target replaces this one instead of adding to it.
    pub overridable: bool,
    pub settings: PolicySettings,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PolicySettings {
    Extension {
        lua: Vec<LuaScript>,
        ext_proc: Vec<ExtProc>,
        wasm: Vec<WasmModule>,
    },
    /// The manifest cannot be honoured, for this reason. Its targets close.
    Refused(Box<Diagnostic>),
}

impl Policy {
    pub(crate) fn extension(spec: EnvoyExtensionPolicySpec) -> Self {
        let settings = PolicySettings::Extension { lua: spec.lua, ext_proc: spec.ext_proc, wasm: spec.wasm };
        Self { targets: spec.targets, overridable: spec.overridable, settings }
    }

    pub(crate) fn refused(spec: &Value, fault: Diagnostic) -> Self {
        let settings = PolicySettings::Refused(Box::new(fault));
        Self { targets: PolicyTargets::salvage(spec), overridable: false, settings }
    }

    /// A guard that Portico cannot enforce. Passing it over would serve its routes unguarded.
    pub(crate) fn unimplemented(id: &ObjectId, spec: &Value) -> Self {
        let message =
            format!("Portico does not implement {}, so the routes that it guards answer 500", id.kind);
        let help = "write the guard as an EnvoyExtensionPolicy, or remove it to serve the routes without one";
        Self::refused(
            spec,
            Diagnostic::error("unsupported-kind", message, help).at(id, FieldPath::new("kind")),
        )
    }
}

/// A BackendTLSPolicy with the targets of `spec` and nothing else, so that they get no plaintext in its place.
pub(crate) fn trusting_nobody(spec: &Value) -> BackendTlsPolicySpec {
    let target = |target: TargetReference| BackendTlsPolicyTargetRefs {
        group: String::new(),
        kind: target.kind.into(),
        name: target.name.into(),
        section_name: target.section_name.map(String::from),
    };
    let target_refs = PolicyTargets::salvage(spec).target_refs.into_iter().map(target).collect();
    BackendTlsPolicySpec { target_refs, ..BackendTlsPolicySpec::default() }
}
