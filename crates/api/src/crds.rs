//! Portico's CustomResourceDefinitions, generated from the attributes on its types.
//!
//! Manifests in files are held to these same schemas. A validation rule's message reads
//! `what is wrong; what to do`, which becomes a diagnostic's message and help.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::envoy_proxy::EnvoyProxy;
use crate::ingress::IngressClassParameters;
use crate::policy::{BackendTrafficPolicy, ClientTrafficPolicy, EnvoyExtensionPolicy, SecurityPolicy};
use crate::route_filter::HttpRouteFilter;
use crate::{Kind, Lacking, Severity};

/// The description of a field that is kept only so that it can be refused.
pub const NOT_IMPLEMENTED: &str = "Not implemented. An object that sets it is refused.";

/// Where a definition has the schema of `spec`, as a JSON pointer.
pub const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

pub fn all() -> Vec<Value> {
    Kind::ALL.iter().copied().filter_map(of).collect()
}

/// `None` for a kind that is not Portico's.
pub fn of(kind: Kind) -> Option<Value> {
    let mut crd = json!(match kind {
        Kind::EnvoyProxy => EnvoyProxy::crd(),
        Kind::IngressClassParameters => IngressClassParameters::crd(),
        Kind::SecurityPolicy => SecurityPolicy::crd(),
        Kind::EnvoyExtensionPolicy => EnvoyExtensionPolicy::crd(),
        Kind::BackendTrafficPolicy => BackendTrafficPolicy::crd(),
        Kind::ClientTrafficPolicy => ClientTrafficPolicy::crd(),
        Kind::HttpRouteFilter => HttpRouteFilter::crd(),
        Kind::Backend => Backend::crd(),
        _ => return None,
    });
    let spec = crd.pointer_mut(SPEC)?;
    tidy(spec);
    for field in Lacking::all(kind).filter(|field| field.severity == Severity::Error) {
        let (parents, name) = field.path();
        let parent = parents.iter().fold(&mut *spec, |schema, step| &mut properties(schema)[step]);
        properties(parent)[name] =
            json!({"description": NOT_IMPLEMENTED, "x-kubernetes-preserve-unknown-fields": true});
    }
    Some(crd)
}

/// Of an object, or of a list's items.
fn properties(schema: &mut Value) -> &mut Value {
    let object = if schema["type"] == "array" { &mut schema["items"] } else { schema };
    &mut object["properties"]
}

/// Takes out what Rust's types say and users should not see.
fn tidy(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    if keywords.get("default").is_some_and(|value| [json!(null), json!([]), json!({})].contains(value)) {
        keywords.remove("default");
    }
    if let Some(Value::Array(words)) = keywords.get_mut("enum") {
        words.retain(|word| !word.is_null());
        // The API server refuses a null for a nullable enum, and prunes it otherwise.
        keywords.remove("nullable");
    }
    for (keyword, inner) in keywords {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(tidy),
            ("items" | "additionalProperties", inner) => tidy(inner),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{GROUP, Kind};

    #[test]
    fn each_of_porticos_kinds_has_its_definition() {
        for &kind in Kind::ALL.iter().filter(|kind| kind.group() == GROUP) {
            let spec = &super::of(kind).unwrap()["spec"];
            assert_eq!([&spec["names"]["kind"], &spec["names"]["plural"]], [kind.as_str(), kind.plural()]);
            assert_eq!(spec["versions"][0]["name"], kind.version());
        }
    }
}
