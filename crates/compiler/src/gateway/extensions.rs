//! What a Gateway lets teams' own code do.

use std::sync::Arc;

use portico_api::envoy_proxy::{AllowedNamespaces, EnvoyProxySpec, LuaValidation};
use portico_api::{Diagnostic, Kind, Name, Resource, Str};
use portico_incremental::Reads;
use portico_model::{Edition, LuaRules, ValidationMode};

use super::namespaces::{Admission, NamespaceRule};
use crate::fault::{Fault, Place};
use crate::inputs::Inputs;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Extensions {
    pub(crate) lua_rules: Arc<LuaRules>,
    pub(crate) lua_namespaces: NamespaceLimit,
    pub(crate) wasm_namespaces: NamespaceLimit,
}

/// A namespace must pass each rule, which comes with the EnvoyProxy that sets it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct NamespaceLimit(Vec<(NamespaceRule, Name)>);

impl Extensions {
    /// `merged` is what remains of `proxies`, which are the class's and the Gateway's own.
    pub(super) fn new(
        gateway: &Name,
        merged: &EnvoyProxySpec,
        proxies: &[&Resource<EnvoyProxySpec>],
    ) -> Self {
        let limit = |pick: fn(&EnvoyProxySpec) -> Option<&AllowedNamespaces>| {
            let rules = proxies.iter().filter_map(|proxy| {
                let rule = NamespaceRule::new(&pick(&proxy.spec)?.into(), "All", &gateway.namespace);
                Some((rule, proxy.meta.id.name.clone()))
            });
            NamespaceLimit(rules.collect())
        };
        Self {
            lua_rules: Arc::new(lua_rules(merged)),
            lua_namespaces: limit(|spec| spec.lua.as_ref()?.allowed_namespaces.as_ref()),
            wasm_namespaces: limit(|spec| spec.wasm.as_ref()?.allowed_namespaces.as_ref()),
        }
    }
}

impl NamespaceLimit {
    /// Checks that the policy of `place` may use `what`, which is `lua` or `wasm`.
    pub(crate) fn require(
        &self,
        inputs: &Inputs,
        reads: &mut Reads,
        place: &Place,
        what: &str,
    ) -> Result<(), Fault> {
        let namespace = place.object.namespace();
        self.0.iter().try_for_each(|(rule, proxy)| match rule.judge(inputs, reads, namespace) {
            Admission::Admitted => Ok(()),
            Admission::Unknown(id) => Err(place.missing(&inputs.settings, "NotAllowed", &id)),
            Admission::Refused => Err(place.fault(
                "NotAllowed",
                "namespace-not-allowed",
                format!(
                    "{} does not allow `{what}` in namespace `{namespace}`",
                    proxy.of_kind(Kind::EnvoyProxy)
                ),
                format!("ask its owner to add the namespace to `spec.{what}.allowedNamespaces`"),
            )),
        })
    }
}

fn lua_rules(spec: &EnvoyProxySpec) -> LuaRules {
    match spec.lua_validation() {
        Some(LuaValidation::InsecureSyntax) => ValidationMode::InsecureSyntax.into(),
        Some(LuaValidation::Disabled) => ValidationMode::Disabled.into(),
        None | Some(LuaValidation::Strict) => {
            let strict = spec.strict_validation().cloned().unwrap_or_default();
            let paths = strict.allowed_paths.iter().flatten();
            LuaRules {
                mode: ValidationMode::Strict,
                edition: strict.edition.map_or_else(Edition::default, Edition).min(Edition::LATEST),
                allowed_paths: paths.filter_map(|path| LuaRules::grantable_path(path).ok()).collect(),
                allowed_env_vars: strict.allowed_env_vars.unwrap_or_default(),
            }
        }
    }
}

/// What an EnvoyProxy asks of `Strict` in vain.
pub(super) fn unmet_settings(proxy: &Resource<EnvoyProxySpec>) -> Vec<Diagnostic> {
    let Some(strict) = proxy.spec.strict_validation() else { return Vec::new() };
    let place = Place::new(&proxy.meta.id, "spec.lua.strictValidation");
    let refused_path = |(index, path): (usize, &Str)| {
        let message = format!("`{path}` is not granted: {}", LuaRules::grantable_path(path).err()?);
        let help = "mount the files in a folder of their own, such as /opt/lua";
        Some(*place.item("allowedPaths", index).unsupported(message, help).diagnostic)
    };
    let Edition(latest) = Edition::LATEST;
    let unknown_edition = strict.edition.filter(|edition| *edition > latest).map(|edition| {
        let message = format!("this release does not know edition {edition}, and checks by edition {latest}");
        place.field("edition").warning(
            "unknown-edition",
            message,
            format!("set {latest}, or upgrade Portico"),
        )
    });
    strict
        .allowed_paths
        .iter()
        .flatten()
        .enumerate()
        .filter_map(refused_path)
        .chain(unknown_edition)
        .collect()
}
