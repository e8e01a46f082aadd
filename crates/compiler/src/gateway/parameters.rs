//! Whose Gateway it is, and the `EnvoyProxy` settings that it and its class name.

use std::sync::Arc;

use portico_api::envoy_proxy::{EnvoyProxySpec, LuaValidation};
use portico_api::gateway::{GatewaySpec, ObjectReference};
use portico_api::{Diagnostic, GROUP, Kind, Name, Resource};
use portico_incremental::Reads;
use portico_model::ValidationMode;

use super::Scope;
use crate::fault::{Fault, Place};
use crate::inputs::Inputs;

const INVALID: &str = "InvalidParameters";

type Found = Result<Option<Arc<Resource<EnvoyProxySpec>>>, Fault>;

/// A GatewayClass of Portico's.
#[derive(PartialEq)]
pub(crate) struct Class {
    pub(super) parameters: Found,
}

/// A Gateway's settings, from its class and itself.
pub(super) struct Parameters {
    pub(super) lua_mode: ValidationMode,
    pub(super) fault: Option<Fault>,
    pub(super) warnings: Vec<Diagnostic>,
}

pub(super) fn class(inputs: &Inputs, reads: &mut Reads, name: &Name) -> Option<Class> {
    let class = reads.get(&inputs.classes, name)?;
    if !inputs.settings.claims(&name.name, Some(&class.spec.controller_name)) {
        return None;
    }
    let Some(written) = &class.spec.parameters_ref else { return Some(Class { parameters: Ok(None) }) };
    let place = Place::new(&class.meta.id, "spec.parametersRef");
    let reference = ObjectReference {
        group: written.group.as_str().into(),
        kind: Some(written.kind.as_str().into()),
        name: written.name.as_str().into(),
        ..ObjectReference::default()
    };
    let parameters = match &written.namespace {
        Some(namespace) => find(inputs, reads, &place, &reference, namespace),
        None => Err(place.fault(
            INVALID,
            "invalid-parameters",
            "the EnvoyProxy's namespace is missing",
            "add `namespace`",
        )),
    };
    Some(Class { parameters })
}

impl Scope<'_> {
    /// `None` if the Gateway is another controller's.
    pub(super) fn parameters(
        &self,
        reads: &mut Reads,
        gateway: &Resource<GatewaySpec>,
    ) -> Option<Parameters> {
        let id = &gateway.meta.id;
        let class_name = Name::new("", gateway.spec.gateway_class_name.clone());
        let class = reads.get(self.classes, &class_name);
        if class.is_none()
            && (reads.get(&self.inputs.classes, &class_name).is_some()
                || !self.inputs.settings.claims(&class_name.name, None))
        {
            return None;
        }

        let inherited = class.map_or(Ok(None), |class| class.parameters.clone()).map_err(|mut fault| {
            let place = Place::new(id, "spec.gatewayClassName");
            fault.diagnostic.message = format!("in GatewayClass {class_name}: {}", fault.diagnostic.message);
            *fault.diagnostic = fault.diagnostic.at(id, place.path);
            fault
        });
        let place = Place::new(id, "spec.infrastructure.parametersRef");
        let reference = gateway.spec.infrastructure.parameters_ref.as_ref();
        let own = reference
            .map_or(Ok(None), |reference| find(self.inputs, reads, &place, reference, id.namespace()));

        Some(Parameters {
            lua_mode: lua_mode(&own).or(lua_mode(&inherited)).unwrap_or_default(),
            fault: own.err().or(inherited.err()),
            warnings: Vec::new(),
        })
    }
}

fn find(
    inputs: &Inputs,
    reads: &mut Reads,
    place: &Place,
    reference: &ObjectReference,
    namespace: &str,
) -> Found {
    if !reference.is_to(Kind::EnvoyProxy) {
        let message =
            format!("`{}` is not a kind of parameters that Portico takes", reference.kind_and_group());
        return Err(place.fault(
            INVALID,
            "invalid-parameters",
            message,
            format!("name an EnvoyProxy of group {GROUP}"),
        ));
    }
    let name = Name::new(namespace, reference.name.clone());
    match reads.get(&inputs.envoy_proxies, &name) {
        Some(proxy) => Ok(Some(proxy.clone())),
        None => Err(place.missing(&inputs.settings, INVALID, &name.of_kind(Kind::EnvoyProxy))),
    }
}

fn lua_mode(found: &Found) -> Option<ValidationMode> {
    Some(match found.as_ref().ok()?.as_ref()?.spec.lua_validation()? {
        LuaValidation::Strict => ValidationMode::Strict,
        LuaValidation::InsecureSyntax => ValidationMode::InsecureSyntax,
        LuaValidation::Disabled => ValidationMode::Disabled,
    })
}
