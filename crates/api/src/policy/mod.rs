//! Portico's policies, and what all their kinds share.

mod backend_traffic;
mod client_traffic;
mod ext_proc;
mod extension;
mod lua;
mod reference;
mod security;
mod status;
mod target;
mod values;
mod wasm;

use std::mem::take;

pub use backend_traffic::*;
pub use client_traffic::*;
pub use ext_proc::{BodyProcessing, ExtProc, ExtProcMetadata, ProcessingMode, ProcessingOptions};
pub use extension::{EnvoyExtensionPolicy, EnvoyExtensionPolicySpec};
use gateway_api::backendtlspolicies::BackendTlsPolicyTargetRefs;
pub use lua::{ContextSource, LuaBackend, LuaScript, LuaSourceType};
pub use reference::{BackendReference, ConfigMapReference, SecretKeyReference, SecretReference, Server};
pub use security::*;
use serde_json::Value;
pub use status::{PolicyAncestor, PolicyStatus};
pub use target::{PolicyTargets, TargetReference, TargetSelector};
pub(crate) use values::ERROR_STATUSES;
pub use values::{HttpMethod, MergeType, TcpKeepalive, TextSource};
pub use wasm::{AuthorityReference, WasmCode, WasmEnv, WasmHttpSource, WasmModule, WasmTls};

use crate::Diagnostic;
use crate::gateway::BackendTlsPolicySpec;

/// A policy of any kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub targets: PolicyTargets,
    /// Whether a policy on a more specific target may take this one's place.
    pub overridable: bool,
    /// Whether this one takes the place of those on wider targets that allow it.
    pub replaces: bool,
    pub settings: PolicySettings,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PolicySettings {
    Extension {
        lua: Vec<LuaScript>,
        ext_proc: Vec<ExtProc>,
        wasm: Vec<WasmModule>,
    },
    Security(Box<SecurityPolicySpec>),
    BackendTraffic(Box<BackendTrafficPolicySpec>),
    ClientTraffic(Box<ClientTrafficPolicySpec>),
    /// The manifest cannot be honoured, for this reason. Its targets close.
    Refused(Box<Diagnostic>),
}

impl Policy {
    /// Guards add up, unless the wider one gives way.
    fn guard(
        targets: PolicyTargets,
        overridable: bool,
        merge: Option<MergeType>,
        settings: PolicySettings,
    ) -> Self {
        Self { targets, overridable, replaces: merge.is_none_or(|it| it == MergeType::Replace), settings }
    }

    /// Settings merge, unless the narrower one asks otherwise.
    fn tuning(targets: PolicyTargets, merge: Option<MergeType>, settings: PolicySettings) -> Self {
        Self { targets, overridable: true, replaces: merge == Some(MergeType::Replace), settings }
    }

    pub(crate) fn extension(spec: EnvoyExtensionPolicySpec) -> Self {
        let settings = PolicySettings::Extension { lua: spec.lua, ext_proc: spec.ext_proc, wasm: spec.wasm };
        Self::guard(spec.targets, spec.overridable, spec.merge_type, settings)
    }

    pub(crate) fn security(mut spec: Box<SecurityPolicySpec>) -> Self {
        Self::guard(
            take(&mut spec.targets),
            spec.overridable,
            spec.merge_type,
            PolicySettings::Security(spec),
        )
    }

    pub(crate) fn backend_traffic(mut spec: Box<BackendTrafficPolicySpec>) -> Self {
        Self::tuning(take(&mut spec.targets), spec.merge_type, PolicySettings::BackendTraffic(spec))
    }

    pub(crate) fn client_traffic(mut spec: Box<ClientTrafficPolicySpec>) -> Self {
        Self::tuning(take(&mut spec.targets), spec.merge_type, PolicySettings::ClientTraffic(spec))
    }

    pub(crate) fn refused(spec: &Value, fault: Diagnostic) -> Self {
        Self::guard(PolicyTargets::salvage(spec), false, None, PolicySettings::Refused(Box::new(fault)))
    }
}

/// A BackendTLSPolicy with the targets of `spec` and nothing else, so that they get no plaintext in its place.
pub(crate) fn trusting_nobody(spec: &Value) -> BackendTlsPolicySpec {
    let target = |target: TargetReference| BackendTlsPolicyTargetRefs {
        group: crate::Kind::named(&target.kind).map_or("", crate::Kind::group).into(),
        kind: target.kind.into(),
        name: target.name.into(),
        section_name: target.section_name.map(String::from),
    };
    let target_refs = PolicyTargets::salvage(spec).target_refs.into_iter().map(target).collect();
    BackendTlsPolicySpec { target_refs, ..BackendTlsPolicySpec::default() }
}
