//! One raw object, to the little that is kept of it.

use std::collections::BTreeMap;

use portico_api::{Diagnostic, FieldPath, Object, ObjectId};
use serde_json::Value;
use serde_json::value::RawValue;

use super::unmanaged;
use crate::api::Served;
use crate::status::Observation;

/// What has become of one object.
#[derive(Debug)]
pub(super) struct Change {
    /// `None` if it is gone, or cannot be decoded.
    pub(super) object: Option<Object>,
    pub(super) observation: Observation,
}

impl Change {
    pub(super) fn gone(id: ObjectId) -> Self {
        Self { object: None, observation: Observation::gone(id) }
    }

    pub(super) fn decode(served: &Served, id: ObjectId, raw: &RawValue, controller_name: &str) -> Self {
        let (document, decoded) = match unmanaged::parse(raw) {
            Ok(document) => {
                let decoded = Object::decode(id.kind, &document);
                (document, decoded)
            }
            Err(error) => {
                let help = "nest its values less deeply";
                let fault = Diagnostic::error("invalid-value", format!("cannot be read: {error}"), help);
                (salvage(raw, 2), Err(Box::new(fault.at(&id, FieldPath::ROOT))))
            }
        };
        let (object, fault) = match decoded {
            Ok(object) => (Some(object), None),
            Err(fault) => {
                tracing::warn!(object = %id, field = %fault.field, "cannot decode: {}", fault.message);
                (Object::refused(id.kind, &document, &fault), Some(fault))
            }
        };
        Self { object, observation: Observation::of(id, served, &document, fault, controller_name) }
    }

    pub(super) fn id(&self) -> &ObjectId {
        &self.observation.id
    }
}

/// Leaves out the fields, up to `depth` levels down, that do not parse. A guard's targets are then still known.
fn salvage(raw: &RawValue, depth: u8) -> Value {
    serde_json::from_str(raw.get()).unwrap_or_else(|_| {
        let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(raw.get());
        let fields = fields.ok().filter(|_| depth > 0).into_iter().flatten();
        fields.map(|(name, value)| (name, salvage(value, depth - 1))).collect()
    })
}

#[cfg(test)]
mod tests {
    use portico_api::Kind;
    use portico_api::policy::{PolicySettings, PolicyTargets};

    use super::*;

    fn decode(kind: Kind, spec: &str) -> Change {
        let text = format!(r#"{{"metadata": {{"name": "a", "namespace": "shop"}}, "spec": {spec}}}"#);
        let raw = RawValue::from_string(text).expect("the test's JSON is well-formed");
        Change::decode(&Served::preferred(kind), ObjectId::new(kind, "shop", "a"), &raw, "portico")
    }

    #[test]
    fn an_undecodable_object_is_left_out_and_reported() {
        let change = decode(Kind::Service, r#"{"ports": [{"port": "eighty"}]}"#);
        assert_eq!(change.object, None);
        assert!(change.observation.matters());
    }

    #[test]
    fn a_guard_that_is_nested_too_deeply_closes_its_targets() {
        let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
        let target = r#"{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": "cart"}"#;
        let spec = format!(r#"{{"targetRefs": [{target}], "lua": [{{"filterContext": {{"a": {deep}}}}}]}}"#);
        let Some(Object::Policy(policy)) = decode(Kind::EnvoyExtensionPolicy, &spec).object else {
            panic!("the guard was dropped");
        };
        assert!(matches!(policy.spec.settings, PolicySettings::Refused(_)));
        assert_ne!(policy.spec.targets, PolicyTargets::default());
    }
}
